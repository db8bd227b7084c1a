package dev.punctual.internal.rules;

import dev.punctual.internal.rules.LineFormat.Reader;
import dev.punctual.internal.rules.LineFormat.Writer;
import dev.punctual.internal.rules.Schedule.CronParser;
import dev.punctual.internal.rules.TaskSettings.Dst;
import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskSnapshot.Pause;
import dev.punctual.internal.rules.TaskSnapshot.Progress;
import dev.punctual.internal.rules.Timeline.Activity;
import dev.punctual.internal.rules.Timeline.Era;
import dev.punctual.internal.time.Nanos;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Collection;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Turns a {@link TaskState} into text and back, for a cluster's row and the state directory alike. Times count from the
 * state's own, and a line that would say nothing is left out.
 *
 * <p>Stored text outlives releases, so a change to these lines, the spelling of a constant included, needs a new format
 * number and a migration.
 */
public final class StateCodec {

    public static final int FORMAT = 2;

    private static final Map<String, @Nullable Object> AGREED_BY_DEFAULT = TaskSettings.DEFAULTS.agreed();

    /**
     * What the process that opens a state brings to it.
     *
     * @param own for the settings that are not stored, and a trigger that was built in code
     * @param clocks gives the moment at which the wall clock read the stored time
     */
    public record Opener(String name, Declaration own, long seed, LongFunction<Moment> clocks) {}

    /** The text is in a format of a later release. */
    public static final class NewerFormatException extends IllegalArgumentException {

        private static final long serialVersionUID = 1L;

        private final int format;

        NewerFormatException(int format) {
            super("The state is in format " + format + ", and this release of Punctual knows format " + FORMAT);
            this.format = format;
        }

        public int format() {
            return format;
        }
    }

    /** The agreed settings as text, and the settings that this process makes of that text. */
    private record Agreement(TaskSettings own, String text, TaskSettings inForce) {}

    private final CronParser crons;

    /** Nearly every state has the settings of the one before. Any thread may replace it. */
    private volatile Agreement latest = new Agreement(TaskSettings.DEFAULTS, "", TaskSettings.DEFAULTS);

    public StateCodec(CronParser crons) {
        this.crons = crons;
    }

    /** Returns a number that is equal on all replicas that declare this task alike. */
    public long digest(String task, Declaration declaration) {
        String text = write(declaration, new Writer(0).line("task").add(task)).toString();
        return UUID.nameUUIDFromBytes(text.getBytes(StandardCharsets.UTF_8)).getLeastSignificantBits();
    }

    public String write(TaskState task) {
        Moment now = task.now();
        Writer out = new Writer(now.wall()).line("state").number(FORMAT).number(now.wall());
        write(task.declared, out);
        TaskRecord record = task.record;
        if (record.rescheduled != null) {
            write(record.rescheduled, out.line("rescheduled"));
        }
        writeTimeline(task.timeline, out);
        writeCounts(record, now, out);
        writeRuns(task, now, out);
        return out.toString();
    }

    /**
     * Opens a state as it was when it was stored.
     *
     * @throws NewerFormatException for a later format, and another runtime exception for damaged text
     */
    public TaskState read(String text, Opener opener) {
        Reader in = new Reader(text);
        int format = in.line("state").smallNumber();
        if (format != FORMAT) {
            throw format > FORMAT
                    ? new NewerFormatException(format)
                    : new IllegalArgumentException("No state has the format " + format);
        }
        in.base = in.number();
        Moment now = opener.clocks().apply(in.base);
        Declaration own = opener.own();
        Schedule schedule = readSchedule(in.line("schedule"), own.schedule());
        TaskSettings settings = settingsOf(in.enters("settings") ? in.text() : "", own.settings());
        TaskRecord record = new TaskRecord(opener.name(), now);
        record.rescheduled = in.enters("rescheduled") ? readSchedule(in, own.schedule()) : null;
        TaskState task = new TaskState(record, own.with(schedule).with(settings), opener.seed(), now);
        readTimeline(in, task.timeline, own.schedule());
        readCounts(in, record, now);
        readRuns(in, task, now);
        in.end();
        if (!record.fires().addsUp() || (record.waiting != task.timeline.waiting && !record.isShared)) {
            throw new IllegalArgumentException("Its counts do not add up");
        }
        task.reopened();
        return task;
    }

    /** Returns a schedule as one line, for {@link #readSchedule(String)}. */
    public static String write(Schedule schedule) {
        return write(schedule, new Writer(0).line("schedule")).toString();
    }

    /** Returns the line of a state's text that has its declared schedule. */
    public static String scheduleIn(String state) {
        return state.lines()
                .filter(line -> line.startsWith("schedule "))
                .findFirst()
                .orElse("");
    }

    /** Returns where the lines end that follow the first of a state's text and say what is declared. */
    public static int endOfDeclaration(String state) {
        return state.indexOf("\nnext ");
    }

    public Schedule readSchedule(String line) {
        return readSchedule(new Reader(line).line("schedule"), Schedule.NONE);
    }

    private Writer write(Declaration declared, Writer out) {
        write(declared.schedule(), out.line("schedule"));
        String settings = textOf(declared.settings());
        return settings.isEmpty() ? out : out.line("settings").add(settings);
    }

    @SuppressWarnings("ReferenceEquality")
    private String textOf(TaskSettings settings) {
        Agreement known = latest;
        if (known.inForce() != settings) {
            Writer out = new Writer(0);
            settings.agreed().forEach((name, value) -> {
                if (!Objects.equals(value, AGREED_BY_DEFAULT.get(name))) {
                    out.add(name).add(value);
                }
            });
            known = new Agreement(settings, out.toString().strip(), settings);
            latest = known;
        }
        return known.text();
    }

    @SuppressWarnings("ReferenceEquality")
    private TaskSettings settingsOf(String text, TaskSettings own) {
        Agreement known = latest;
        if (known.own() != own || !known.text().equals(text)) {
            Map<String, @Nullable Object> stored = new LinkedHashMap<>(AGREED_BY_DEFAULT);
            Reader in = new Reader(("settings " + text).strip()).line("settings");
            while (in.hasField()) {
                String name = in.text();
                stored.put(
                        name,
                        readSetting(
                                in,
                                TaskSettings.AGREED.stream()
                                        .filter(component -> component.getName().equals(name))
                                        .findFirst()
                                        .orElseThrow(() -> new IllegalArgumentException("There is no setting " + name))
                                        .getType()));
            }
            known = new Agreement(own, text, own.agreeingTo(stored));
            latest = known;
        }
        return known.inForce();
    }

    private static Object readSetting(Reader in, Class<?> type) {
        if (type.isEnum()) {
            return in.constant(type);
        } else if (type == boolean.class) {
            return Boolean.parseBoolean(in.text());
        }
        return type == Duration.class ? in.duration() : in.smallNumber();
    }

    /** Dates close the line: the schedule's own, and then those of its task's settings. */
    private static Writer write(Schedule schedule, Writer out) {
        writeRecurrence(schedule, out);
        DatedFires dated = schedule.dated;
        for (Dates dates :
                dated == null || !schedule.isStorable() ? List.<Dates>of() : List.of(dated.own, dated.inherited)) {
            out.add(dates.starts())
                    .add(dates.ends())
                    .add(dates.every())
                    .add(dates.skipTo())
                    .add(dates.zone());
        }
        return out;
    }

    private static Writer writeRecurrence(Schedule schedule, Writer out) {
        Recurrence recurrence = schedule.recurrence;
        if (!schedule.isStorable()) {
            return out.add("trigger").add(schedule.toString());
        } else if (recurrence instanceof Recurrence.Cron cron) {
            return out.add("cron").add(cron.expression()).add(cron.zone()).add(cron.dst());
        } else if (recurrence instanceof Recurrence.Once once) {
            return once.at() == null ? out.add("once") : out.add("once-at").number(Nanos.sinceEpoch(once.at()));
        } else if (recurrence instanceof Recurrence.None) {
            return out.add("none");
        }
        return out.add(schedule.namesFires() ? "fixed-rate" : "fixed-delay").number(schedule.interval());
    }

    private Schedule readSchedule(Reader in, Schedule own) {
        Schedule plain = readRecurrence(in, own);
        return in.hasField() ? plain.with(readDates(in)).inheriting(readDates(in)) : plain;
    }

    private static Dates readDates(Reader in) {
        return new Dates(
                in.orNone(field -> DateBound.parse("starts", field.text())),
                in.orNone(field -> DateBound.parse("ends", field.text())),
                in.orNone(Reader::smallNumber),
                in.orNone(field -> field.constant(TaskSettings.SkipTo.class)),
                in.orNone(field -> ZoneId.of(field.text())));
    }

    private Schedule readRecurrence(Reader in, Schedule own) {
        String kind = in.text();
        return switch (kind) {
            case "cron" -> crons.parse(in.text(), ZoneId.of(in.text()), in.constant(Dst.class));
            case "fixed-rate" -> Schedule.fixedRate(in.duration());
            case "fixed-delay" -> Schedule.fixedDelay(in.duration());
            case "trigger" -> in.text().equals(own.toString()) ? own : Schedule.NONE;
            case "once" -> Schedule.ONCE;
            case "once-at" -> Schedule.onceAt(Nanos.toInstant(in.number()));
            case "none" -> Schedule.NONE;
            default -> throw new IllegalArgumentException("No schedule is of the kind " + kind);
        };
    }

    private static void writeTimeline(Timeline timeline, Writer out) {
        out.line("next").time(timeline.next).time(timeline.since);
        Era earlier = timeline.earlier;
        if (earlier != null) {
            write(
                    earlier.schedule(),
                    out.line("earlier")
                            .time(earlier.since())
                            .time(earlier.until())
                            .time(earlier.anyFire()));
        }
        if (timeline.waiting > 0) {
            out.line("waiting").number(timeline.waiting).time(timeline.oldest);
            Objects.requireNonNullElse(timeline.carried, List.<Long>of()).forEach(out::time);
        }
        if (timeline.onlyFire != Nanos.NEVER && timeline.schedule.repeats()) {
            out.line("only-fire").time(timeline.onlyFire);
        }
        if (timeline.held) {
            out.line("held");
        }
        if (!timeline.begun) {
            out.line("unbegun");
        }
    }

    private void readTimeline(Reader in, Timeline timeline, Schedule own) {

        timeline.next = in.line("next").time();
        timeline.since = in.timeOr(Long.MIN_VALUE);
        if (in.enters("earlier")) {
            long since = in.timeOr(Long.MIN_VALUE);
            long until = in.time();
            long anyFire = in.time();
            timeline.earlier = new Era(readSchedule(in, own), since, until, anyFire);
        }
        if (in.enters("waiting")) {
            timeline.waiting = in.number();
            timeline.oldest = in.time();
            timeline.carried = in.hasField() ? remainingTimes(in) : null;
        }
        long onlyFire = in.enters("only-fire") ? in.time() : Nanos.NEVER;
        timeline.onlyFire = timeline.schedule.repeats() ? onlyFire : timeline.first();
        timeline.named = timeline.first();
        timeline.held = in.enters("held");
        timeline.begun = !in.enters("unbegun");
    }

    private static void writeCounts(TaskRecord record, Moment now, Writer out) {
        out.line("fires")
                .counts(record.due, record.started, record.skipped, record.waiting, record.missedIsLowerBound ? 1 : 0);
        if (record.missed != null) {
            out.line("missed").counts(record.missed);
        }
        if (record.stretch != null) {
            LogCodec.write(record.stretch, out.line("stretch"));
        }
        if (record.manualRuns + record.retries + record.lockedOut > 0) {
            out.line("apart").counts(record.manualRuns, record.retries, record.lockedOut);
        }
        if (record.lastSuccessfulDue != Long.MIN_VALUE) {
            out.line("success").time(record.lastSuccessfulDue).time(record.lastSuccessfulEnd);
        }
        if (record.lastRunFailed) {
            out.line("failing");
        }
        Setbacks setbacks = record.setbacks;
        if (setbacks.latest() != 0) {
            out.line("setbacks")
                    .counts(
                            setbacks.missed(),
                            setbacks.failed(),
                            setbacks.stuckFrom(),
                            setbacks.stuckUntil(),
                            setbacks.silentFrom(),
                            setbacks.silentUntil());
        }
        long[] silence = {
            now.nanos() - record.silentSince,
            record.silenceAt(now.nanos()),
            record.silenceAtLastRun,
            record.silenceWasAnnounced ? 1 : 0,
            Math.max(0, Nanos.minus(record.silenceCountedUntil, now.nanos()))
        };
        if (!Arrays.equals(silence, new long[silence.length])) {
            out.line("silence").counts(silence);
        }
        if (record.pause != null) {
            write(record.pause, out.line("pause"));
        }
        if (record.sharedPause != null) {
            write(record.sharedPause, out.line("shared-pause"));
        }
        if (record.isShared) {
            out.line("shared");
        }
    }

    private static void readCounts(Reader in, TaskRecord record, Moment now) {
        record.due = in.line("fires").count();
        record.started = in.count();
        record.skipped = in.count();
        record.waiting = in.count();
        record.missedIsLowerBound = in.count() != 0;
        if (in.enters("missed")) {
            for (MissReason reason : MissReason.values()) {
                record.countMissed(reason, in.count());
            }
        }
        record.stretch = in.enters("stretch") ? LogCodec.readStretch(in) : null;
        if (in.enters("apart")) {
            record.manualRuns = in.count();
            record.retries = in.count();
            record.lockedOut = in.count();
        }
        if (in.enters("success")) {
            record.lastSuccessfulDue = in.time();
            record.lastSuccessfulEnd = in.time();
        }
        record.lastRunFailed = in.enters("failing");
        if (in.enters("setbacks")) {
            record.setbacks = new Setbacks(in.count(), in.count(), in.count(), in.count(), in.count(), in.count());
        }
        if (in.enters("silence")) {
            record.silentSince = now.nanos() - in.count();
            record.silence = in.count();
            record.silenceAtLastRun = in.count();
            record.silenceWasAnnounced = in.count() != 0;
            record.silenceCountedUntil = Nanos.plus(now.nanos(), in.count());
        }
        record.pause = in.enters("pause") ? readPause(in) : null;
        record.sharedPause = in.enters("shared-pause") ? readPause(in) : null;
        record.isShared = in.enters("shared");
    }

    static void write(Pause pause, Writer out) {
        out.add(pause.by())
                .add(pause.at())
                .add(pause.reason())
                .add(pause.until())
                .add(pause.fires())
                .add(pause.scope());
    }

    static Pause readPause(Reader in) {
        return new Pause(
                in.orNone(Reader::text),
                in.orNone(Reader::instant),
                in.orNone(Reader::text),
                in.orNone(Reader::instant),
                in.constant(TaskSnapshot.PausedFires.class),
                in.orNone(Reader::text));
    }

    private static void writeRuns(TaskState task, Moment now, Writer out) {
        Runs runs = task.runs;
        if (runs.open != null) {
            write(runs.open, now, out.line("open").add(task.timeline.activity));
        }
        task.record.detached.forEach(run -> write(run, now, out.line("detached")));
        if (runs.askedAt != Nanos.NEVER) {
            out.line("asked").time(now.wallAt(runs.askedAt)).flag(runs.runWanted);
            Collection<Runs.Replay> replays = Objects.requireNonNullElse(runs.replays, List.of());
            replays.forEach(replay -> out.time(replay.due()));
            writeAskers(runs.runWanted ? runs.runWantedBy : null, replays, out);
        }
    }

    /** One request can name a thousand fires, so a name is written only at the place where it changes. */
    private static void writeAskers(@Nullable String ofRun, Collection<Runs.Replay> replays, Writer out) {
        if (ofRun == null && replays.stream().allMatch(replay -> replay.by() == null)) {
            return;
        }
        out.line("askers").add(ofRun);
        String by = null;
        int place = 0;
        for (Runs.Replay replay : replays) {
            if (!Objects.equals(by, replay.by())) {
                by = replay.by();
                out.number(place).add(by);
            }
            place++;
        }
    }

    private static void readRequests(Reader in, Runs runs) {
        runs.runWanted = in.flag();
        Deque<Long> fires = remainingTimes(in);
        boolean hasAskers = in.enters("askers");
        runs.runWantedBy = hasAskers ? in.orNone(Reader::text) : null;
        Deque<Runs.Replay> replays = new ArrayDeque<>();
        String by = null;
        while (!fires.isEmpty()) {
            long until = in.hasField() ? in.number() : Long.MAX_VALUE;
            while (!fires.isEmpty() && replays.size() < until) {
                replays.add(new Runs.Replay(fires.remove(), by));
            }
            by = in.hasField() ? in.orNone(Reader::text) : null;
        }
        runs.replays = replays.isEmpty() ? null : replays;
    }

    private static void readRuns(Reader in, TaskState task, Moment now) {
        if (in.enters("open")) {
            task.timeline.activity = in.constant(Activity.class);
            task.runs.open = readRun(in, now);
        }
        while (in.enters("detached")) {
            task.record.detach(readRun(in, now));
        }
        if (in.enters("asked")) {
            task.runs.askedAt = now.nanosAt(in.time());
            readRequests(in, task.runs);
        }
    }

    private static void write(OpenRun run, Moment now, Writer out) {
        out.time(run.due).flag(run.manual).time(run.start).number(run.attempts).add(run.replica);
        out.time(now.wallAt(run.resumeAt)).number(run.crashes).add(run.interruptedBy);
        Failure failure = run.failure;
        if (failure != null) {
            LogCodec.write(new Failure(failure.time(), failure.type(), failure.message()), out);
        }
        if (run.attempts > 1 && run.isInAttempt() && run.attemptNanos != Nanos.NEVER) {
            out.line("retry").time(now.wallAt(run.attemptNanos));
        }
        String note = run.note();
        Progress progress = run.progress();
        if (run.by != null || note != null || progress != null) {
            out.line("report").add(run.by).add(note);
            if (progress != null) {
                out.number(progress.done()).number(progress.total());
            }
        }
    }

    private static OpenRun readRun(Reader in, Moment now) {
        OpenRun run = new OpenRun(in.time(), in.flag());
        run.start = in.time();
        run.startNanos = now.nanosAt(run.start);
        run.attempts = in.smallNumber();
        run.replica = in.orNone(Reader::text);
        run.resumeAt = now.nanosAt(in.time());
        run.crashes = in.smallNumber();
        run.interruptedBy = in.orNone(Reader::text);
        run.failure = in.hasField() ? LogCodec.readFailure(in) : null;
        run.attemptNanos = in.enters("retry") ? now.nanosAt(in.time()) : Nanos.NEVER;
        if (in.enters("report")) {
            run.by = in.orNone(Reader::text);
            run.setReport(in.orNone(Reader::text), in.hasField() ? new Progress(in.number(), in.number()) : null);
        }
        return run;
    }

    private static Deque<Long> remainingTimes(Reader in) {
        Deque<Long> times = new ArrayDeque<>();
        while (in.hasField()) {
            times.add(in.time());
        }
        return times;
    }
}
