package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.rules.Fires;
import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings.Dst;
import dev.punctual.internal.rules.TaskSettings.Misfire;
import dev.punctual.internal.rules.TaskSettings.OnCrash;
import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskSnapshot.Miss;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.Run;
import dev.punctual.internal.rules.Timeline;
import dev.punctual.spring.internal.cluster.claim.Lines.Reader;
import dev.punctual.spring.internal.cluster.claim.Lines.Writer;
import dev.punctual.spring.internal.cluster.claim.StoredTask.OpenRun;
import dev.punctual.spring.internal.cluster.claim.StoredTask.Past;
import dev.punctual.spring.internal.cluster.store.Schema;
import dev.punctual.spring.internal.cluster.store.UnreadableRowException;
import dev.punctual.spring.internal.cron.Crons;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import org.springframework.util.ConcurrentLruCache;

/**
 * Format 1 of the text in {@code task_data}. Rows outlive releases, and two releases share them during a deploy: any
 * change to what is written here, the spelling of a constant included, needs a new format number.
 */
final class StoredFormat {

    private static final List<MissReason> REASONS =
            List.of(MissReason.STARVED, MissReason.OVERRUN, MissReason.STALLED, MissReason.DOWNTIME);

    private record CronText(String expression, String zone, Dst dst) {}

    /** A row is read at every fire, and parsing its expression would be most of the cost. */
    private static final ConcurrentLruCache<CronText, Schedule.Cron> CRONS =
            new ConcurrentLruCache<>(1024, cron -> Crons.parse(cron.expression(), ZoneId.of(cron.zone()), cron.dst()));

    private StoredFormat() {}

    /** Returns a number that is equal on all replicas that declare this task alike. */
    static long digest(String task, Declaration declaration) {
        Writer out = new Writer().line("task", task);
        write(declaration, out);
        return UUID.nameUUIDFromBytes(out.toString().getBytes(StandardCharsets.UTF_8))
                .getLeastSignificantBits();
    }

    /** Says whether two schedules are stored alike. */
    static boolean same(Schedule one, Schedule other) {
        return one.toString().equals(other.toString());
    }

    static String write(StoredTask task) {
        Writer out = new Writer().line("format", Schema.FORMAT);
        write(task.declaration(), out);
        Schedule rescheduled = task.rescheduled();
        if (rescheduled != null) {
            write(rescheduled, out.line("rescheduled"));
        }
        out.line("state", task.paused(), task.runWanted(), task.settled());
        Timeline.State course = task.course();
        out.line("course", course.next(), course.oldestWaiting(), course.waiting(), course.activity(), course.held());
        Fires fires = task.fires();
        out.line("missed");
        REASONS.forEach(reason -> out.add(fires.missed(reason)));
        out.line("fires", fires.due(), fires.started(), fires.skipped(), fires.waiting(), fires.missedIsLowerBound());
        OpenRun run = task.openRun();
        if (run != null) {
            out.line("open", run.due(), run.start(), run.attempts(), run.manual(), run.replica(), run.resumeAt());
        }
        write(task.past(), out);
        return out.toString();
    }

    static StoredTask read(String text) {
        Reader in = new Reader(text);
        int format;
        try {
            format = in.one("format", Reader::smallNumber);
            if (format == Schema.FORMAT) {
                return readTask(in);
            }
        } catch (RuntimeException damage) {
            throw new UnreadableRowException(damage);
        }
        throw new UnreadableRowException(format);
    }

    private static StoredTask readTask(Reader in) {
        Declaration declaration = readDeclaration(in);
        StoredTask task = new StoredTask(
                declaration,
                in.optional("rescheduled", line -> readSchedule(line, declaration.dst())),
                in.line("state").flag(),
                in.flag(),
                in.number(),
                in.one("course", StoredFormat::readCourse),
                readFires(in),
                in.optional("open", StoredFormat::readOpenRun),
                readPast(in));
        in.end();
        return task;
    }

    private static void write(Declaration declared, Writer out) {
        write(declared.schedule(), out.line("declared", declared.dst()));
        out.line("settings", declared.enabled(), declared.misfire(), declared.grace(), declared.catchUpLimit())
                .add(declared.jitter(), declared.onCrash());
    }

    private static Declaration readDeclaration(Reader in) {
        Dst dst = in.line("declared").constant(Dst.class);
        return new Declaration(
                readSchedule(in, dst),
                in.line("settings").flag(),
                in.orNone(field -> field.constant(Misfire.class)),
                in.duration(),
                in.orNone(Reader::smallNumber),
                in.orNone(Reader::duration),
                dst,
                in.constant(OnCrash.class));
    }

    private static void write(Schedule schedule, Writer out) {
        if (schedule instanceof Schedule.Cron cron) {
            out.add(
                    "cron",
                    cron.expression(),
                    Objects.requireNonNull(cron.zone()).getId());
        } else if (schedule instanceof Schedule.FixedRate rate) {
            out.add("fixed-rate", rate.period());
        } else if (schedule instanceof Schedule.FixedDelay delay) {
            out.add("fixed-delay", delay.delay());
        } else {
            out.add(schedule instanceof Schedule.Once ? "once" : "none");
        }
    }

    private static Schedule readSchedule(Reader in, Dst dst) {
        String kind = in.text();
        return switch (kind) {
            case "cron" -> CRONS.get(new CronText(in.text(), in.text(), dst));
            case "fixed-rate" -> new Schedule.FixedRate(in.duration());
            case "fixed-delay" -> new Schedule.FixedDelay(in.duration());
            case "once" -> new Schedule.Once();
            case "none" -> new Schedule.None();
            default -> throw new IllegalArgumentException("No schedule is of the kind " + kind);
        };
    }

    private static Timeline.State readCourse(Reader in) {
        return new Timeline.State(
                in.number(), in.number(), in.number(), in.constant(Timeline.Activity.class), in.flag());
    }

    private static Fires readFires(Reader in) {
        Map<MissReason, Long> missed = new EnumMap<>(MissReason.class);
        in.line("missed");
        REASONS.forEach(reason -> missed.put(reason, in.number()));
        return new Fires(in.line("fires").number(), in.number(), missed, in.number(), in.number(), in.flag());
    }

    private static OpenRun readOpenRun(Reader in) {
        return new OpenRun(in.number(), in.number(), in.smallNumber(), in.flag(), in.text(), in.number());
    }

    private static void write(Past past, Writer out) {
        out.line("past", past.manualRuns(), past.retries(), past.lastSuccess(), past.silence());
        Failure error = past.lastError();
        if (error != null) {
            out.line("error", error.time(), error.type(), error.message());
        }
        for (Run run : past.runs()) {
            out.line("run", run.due(), Duration.between(run.due(), run.start()), run.duration(), run.outcome())
                    .add(run.attempts(), run.manual(), run.replica());
        }
        out.line("misses", past.startedAtLatestMiss());
        for (Miss miss : past.misses()) {
            out.line("miss", miss.first(), miss.last(), miss.count(), miss.reason())
                    .add(miss.blockedBy().toArray());
        }
    }

    private static Past readPast(Reader in) {
        return new Past(
                in.line("past").number(),
                in.number(),
                in.number(),
                in.number(),
                in.optional("error", line -> new Failure(line.instant(), line.text(), line.orNone(Reader::text))),
                in.any("run", StoredFormat::readRun),
                in.one("misses", Reader::number),
                in.any("miss", StoredFormat::readMiss));
    }

    private static Run readRun(Reader in) {
        Instant due = in.instant();
        return new Run(
                due,
                due.plus(in.duration()),
                in.duration(),
                in.constant(Outcome.class),
                in.smallNumber(),
                in.flag(),
                in.text());
    }

    private static Miss readMiss(Reader in) {
        return new Miss(in.instant(), in.instant(), in.number(), in.constant(MissReason.class), in.remainingTexts());
    }
}
