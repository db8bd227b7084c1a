package dev.punctual.internal.rules;

import dev.punctual.internal.rules.LineFormat.Reader;
import dev.punctual.internal.rules.LineFormat.Writer;
import dev.punctual.internal.rules.TaskSettings.Dst;
import dev.punctual.internal.rules.TaskSettings.Misfire;
import dev.punctual.internal.rules.TaskSettings.OnCrash;
import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskSnapshot.Miss;
import dev.punctual.internal.rules.TaskSnapshot.Pause;
import dev.punctual.internal.rules.Timeline.Activity;
import dev.punctual.internal.time.Nanos;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.ZoneId;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.LongFunction;

/**
 * Turns a {@link TaskState} into text and back, for a cluster's row and the state directory alike.
 *
 * <p>This is format 1. Stored text outlives releases, and two releases share it during a deploy, so a change to these
 * lines, the spelling of a constant included, needs a new format number. New data goes into {@link StateAdditions}.
 */
public final class StateCodec {

    public static final int FORMAT = 1;

    private static final List<MissReason> REASONS =
            List.of(MissReason.STARVED, MissReason.OVERRUN, MissReason.STALLED, MissReason.DOWNTIME);

    /** Gives a cron expression its fires. It is called at each read, so it should remember its answers. */
    @FunctionalInterface
    public interface CronParser {
        Schedule.Cron parse(String expression, ZoneId zone, Dst dst);
    }

    /**
     * What the process that opens a state brings to it.
     *
     * @param schedule its own, which stands in for a stored trigger that was built in code
     * @param settings its own, for all that a {@link Declaration} leaves out
     * @param clocks gives the moment at which the wall clock read the stored time
     */
    public record Opener(
            String name,
            Schedule schedule,
            TaskSettings settings,
            long seed,
            LongFunction<Moment> clocks,
            Consumer<TaskEvent> events) {}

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

    private final CronParser crons;

    public StateCodec(CronParser crons) {
        this.crons = crons;
    }

    /** Returns a number that is equal on all replicas that declare this task alike. */
    public static long digest(String task, Declaration declaration) {
        Writer out = new Writer().line("task", task);
        write(declaration, out);
        return UUID.nameUUIDFromBytes(out.toString().getBytes(StandardCharsets.UTF_8))
                .getLeastSignificantBits();
    }

    public static String write(TaskState task) {
        return write(task, "");
    }

    /** Writes a state that was read from the given text, so that as much of that text's end as can stays the same. */
    public static String write(TaskState task, String previous) {
        TaskRecord record = task.record;
        Moment now = task.now();
        Writer out = new Writer().line("format", FORMAT);
        write(task.declaration(), out);
        if (record.rescheduled != null) {
            write(record.rescheduled, out.line("rescheduled"));
        }
        out.line("state", record.pause != null, task.runs.isRunWanted(), now.wall());
        TimelinePosition position = task.timeline.position();
        out.line(
                "course",
                position.next(),
                position.oldestWaiting(),
                position.waiting(),
                position.activity(),
                position.held());
        if (position.onlyFire() != Nanos.NEVER) {
            out.addition("only-fire", position.onlyFire());
        }
        Fires fires = record.fires();
        out.line("missed");
        REASONS.forEach(reason -> out.add(fires.missed(reason)));
        out.line(
                "fires", fires.due(), fires.started(), fires.skipped(), position.waiting(), fires.missedIsLowerBound());
        OpenRun run = task.runs.open;
        if (run != null) {
            write(run, now, out.line("open"));
        }
        writePast(record, now, previous, out);
        StateAdditions.write(task, out.line("misses", record.misses.startedAtLatest));
        for (Miss miss : record.misses.stretches) {
            out.line("miss", miss.first(), miss.last(), miss.count(), miss.reason())
                    .add(miss.blockedBy().toArray());
        }
        return out.toString();
    }

    /**
     * Opens a state as it was when it was stored.
     *
     * @throws NewerFormatException for a later format, and another runtime exception for damaged text
     */
    public TaskState read(String text, Opener opener) {
        Reader in = new Reader(text);
        int format = in.one("format", Reader::smallNumber);
        if (format != FORMAT) {
            throw new NewerFormatException(format);
        }
        Declaration declaration = readDeclaration(in, opener.schedule());
        Schedule rescheduled =
                in.optional("rescheduled", line -> readSchedule(line, declaration.dst(), opener.schedule()));
        boolean paused = in.line("state").flag();
        boolean runWanted = in.flag();
        Moment now = opener.clocks().apply(in.number());

        TaskRecord record = new TaskRecord(opener.name(), opener.events(), now);
        record.rescheduled = rescheduled;
        record.pause = paused ? new Pause(null, null, null, null) : null;
        TaskState task =
                new TaskState(record, declaration.schedule(), declaration.over(opener.settings()), opener.seed(), now);
        if (runWanted) {
            task.runs.manual().runWanted = true;
        }
        task.timeline.restore(in.one("course", StateCodec::readPosition));
        record.ledger.restore(readFires(in));
        task.runs.open = in.optional("open", line -> readOpenRun(line, now));
        readPast(in, record, now);
        record.misses.startedAtLatest = in.one("misses", Reader::number);
        StateAdditions.read(in, task);
        record.misses.stretches = List.copyOf(in.any("miss", StateCodec::readMiss));
        in.end();
        task.review();
        return task;
    }

    static void write(OpenRun run, Moment now, Writer out) {
        out.add(run.due, run.start, run.attempts, run.manual, run.replica, now.wallAt(run.resumeAt));
    }

    static OpenRun readOpenRun(Reader in, Moment now) {
        Instant due = in.instant();
        long start = in.number();
        int attempts = in.smallNumber();
        OpenRun run = new OpenRun(due, in.flag());
        run.start = start;
        run.startNanos = now.nanosAt(start);
        run.attempts = attempts;
        run.replica = in.orNone(Reader::text);
        run.resumeAt = now.nanosAt(in.number());
        return run;
    }

    private static void write(Declaration declared, Writer out) {
        write(declared.schedule(), out.line("declared", declared.dst()));
        out.line("settings", declared.enabled(), declared.misfire(), declared.grace(), declared.catchUpLimit())
                .add(declared.jitter(), declared.onCrash());
    }

    private Declaration readDeclaration(Reader in, Schedule own) {
        Dst dst = in.line("declared").constant(Dst.class);
        return new Declaration(
                readSchedule(in, dst, own),
                in.line("settings").flag(),
                in.orNone(field -> field.constant(Misfire.class)),
                in.duration(),
                in.orNone(Reader::smallNumber),
                in.orNone(Reader::duration),
                dst,
                in.constant(OnCrash.class));
    }

    private static void write(Schedule schedule, Writer out) {
        if (schedule instanceof Schedule.Cron cron && cron.zone() != null) {
            out.add("cron", cron.expression(), cron.zone().getId());
        } else if (schedule instanceof Schedule.Cron || schedule instanceof Schedule.Custom) {
            out.add("trigger", schedule.toString()); // Never in a cluster's row.
        } else if (schedule instanceof Schedule.FixedRate || schedule instanceof Schedule.FixedDelay) {
            out.add(schedule instanceof Schedule.FixedRate ? "fixed-rate" : "fixed-delay", schedule.interval());
        } else if (schedule instanceof Schedule.Once once && once.at() != null) {
            out.add("once-at", once.at());
        } else {
            out.add(schedule instanceof Schedule.Once ? "once" : "none");
        }
    }

    private Schedule readSchedule(Reader in, Dst dst, Schedule own) {
        String kind = in.text();
        return switch (kind) {
            case "cron" -> crons.parse(in.text(), ZoneId.of(in.text()), dst);
            case "fixed-rate" -> new Schedule.FixedRate(in.duration());
            case "fixed-delay" -> new Schedule.FixedDelay(in.duration());
            case "trigger" -> in.text().equals(own.toString()) ? own : new Schedule.None();
            case "once" -> new Schedule.Once();
            case "once-at" -> new Schedule.Once(in.instant());
            case "none" -> new Schedule.None();
            default -> throw new IllegalArgumentException("No schedule is of the kind " + kind);
        };
    }

    private static TimelinePosition readPosition(Reader in) {
        long onlyFire = Objects.requireNonNullElse(in.addition("only-fire", Reader::number), Nanos.NEVER);
        return new TimelinePosition(
                in.number(), in.number(), in.number(), in.constant(Activity.class), in.flag(), onlyFire);
    }

    private static Fires readFires(Reader in) {
        Map<MissReason, Long> missed = new EnumMap<>(MissReason.class);
        in.line("missed");
        REASONS.forEach(reason -> missed.put(reason, in.number()));
        Fires fires = new Fires(in.line("fires").number(), in.number(), missed, in.number(), in.number(), in.flag());
        // Of a name with several tasks one is stored, and the fires that waited for the others count as skipped.
        long skipped = fires.due() - fires.started() - fires.missed() - fires.waiting();
        return new Fires(fires.due(), fires.started(), missed, skipped, fires.waiting(), fires.missedIsLowerBound());
    }

    private static void writePast(TaskRecord record, Moment now, String previous, Writer out) {
        out.line(
                "past",
                record.manualRuns,
                record.retries,
                now.wallAt(record.silence.lastSuccess),
                record.silence.at(now.nanos()));
        if (record.attachment != null) {
            out.addition("attachment", record.attachment);
        }
        String runs = StoredRuns.write(record.runs, Nanos.toInstant(now.wall()), previous, out);
        Failure error = record.lastError;
        if (error != null) {
            out.line("error", error.time(), error.type(), error.message());
        }
        if (!runs.isEmpty()) {
            out.line(runs);
        }
    }

    private static void readPast(Reader in, TaskRecord record, Moment now) {
        record.manualRuns = in.line("past").number();
        record.retries = in.number();
        record.silence.lastSuccess = now.nanosAt(in.number());
        record.silence.counted = in.number();
        record.attachment = in.addition("attachment", Reader::text);
        List<Reader> additions = in.additions();
        record.lastError =
                in.optional("error", line -> new Failure(line.instant(), line.text(), line.orNone(Reader::text)));
        record.runs.addAll(StoredRuns.read(in, additions));
    }

    private static Miss readMiss(Reader in) {
        return new Miss(in.instant(), in.instant(), in.number(), in.constant(MissReason.class), in.remainingTexts());
    }
}
