package dev.punctual.internal.rules;

import dev.punctual.internal.rules.LineFormat.Reader;
import dev.punctual.internal.rules.LineFormat.Writer;
import dev.punctual.internal.rules.TaskSnapshot.Cause;
import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskSnapshot.Miss;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.RecordedAction;
import dev.punctual.internal.rules.TaskSnapshot.Run;
import dev.punctual.internal.rules.TaskSnapshot.RunError;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns a {@link TaskLog} into text and back. Each line is a record by itself, so a stored log can grow by lines. */
public final class LogCodec {

    private LogCodec() {}

    public static String write(TaskLog log) {
        Writer out = new Writer(0);
        log.allRuns().forEach(run -> write(run, out));
        log.misses.forEach(stretch -> write(stretch, out.line("miss")));
        log.actions.forEach(action -> write(action, out));
        if (log.lastError != null) {
            write(log.lastError, out.line("error"));
        }
        return out.toString();
    }

    /** Returns the lines of those entries that a log keeps. */
    public static String write(List<LogEntry> entries) {
        Writer out = new Writer(0);
        for (LogEntry entry : entries) {
            if (entry instanceof LogEntry.Ended ended) {
                write(ended.run(), out);
            } else if (entry instanceof LogEntry.Missed missed) {
                write(missed.stretch(), out.line("miss"));
            } else if (entry instanceof LogEntry.Steered steered) {
                write(steered.action(), out);
            } else if (entry instanceof LogEntry.AttemptFailed failed) {
                write(failed.failure(), out.line("error"));
            }
        }
        return out.toString();
    }

    /** Adds lines to a log, oldest first, and returns it. Damaged text throws a runtime exception. */
    public static TaskLog read(String lines, TaskLog log) {
        Reader in = new Reader(lines);
        while (in.hasLine()) {
            if (in.enters("run")) {
                log.add(readRun(in));
            } else if (in.enters("miss")) {
                log.addStretch(readStretch(in));
            } else if (in.enters("action")) {
                log.add(new LogEntry.Steered(
                        0, new RecordedAction(in.text(), in.instant(), in.text(), in.orNone(Reader::text))));
            } else {
                log.lastError = readFailure(in.line("error"));
            }
        }
        return log;
    }

    /** Returns the run that a line tells of, or null if it is of another kind. */
    public static @Nullable Run runIn(String line) {
        Reader in = new Reader(line);
        return in.enters("run") ? readRun(in) : null;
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
                in.orNone(Reader::text),
                in.hasField() ? in.orNone(Reader::text) : null,
                in.hasField() ? in.orNone(error -> new RunError(error.text(), error.orNone(Reader::text))) : null,
                in.hasField() ? in.orNone(Reader::text) : null);
    }

    static void write(Miss stretch, Writer out) {
        out.add(stretch.first())
                .add(stretch.last())
                .number(stretch.count())
                .add(stretch.reason())
                .all(stretch.blockedBy());
    }

    static Miss readStretch(Reader in) {
        return new Miss(in.instant(), in.instant(), in.number(), in.constant(MissReason.class), in.remainingTexts());
    }

    static void write(Failure error, Writer out) {
        out.add(error.time())
                .add(error.type())
                .add(error.message())
                .number(error.causes().size());
        error.causes().forEach(cause -> out.add(cause.type()).add(cause.message()));
        out.all(error.stack());
    }

    static Failure readFailure(Reader in) {
        Instant time = in.instant();
        String type = in.text();
        String message = in.orNone(Reader::text);
        List<Cause> causes = new ArrayList<>();
        for (long left = in.number(); left > 0; left--) {
            causes.add(new Cause(in.text(), in.orNone(Reader::text)));
        }
        return new Failure(time, type, message, List.copyOf(causes), in.remainingTexts());
    }

    private static void write(Run run, Writer out) {
        out.line("run")
                .add(run.due())
                .add(Duration.between(run.due(), run.start()))
                .add(run.duration())
                .add(run.outcome());
        out.number(run.attempts()).flag(run.manual()).add(run.replica());
        RunError error = run.error();
        if (run.note() != null || error != null || run.by() != null) {
            out.add(run.note()).add(error == null ? null : error.type());
            if (error != null) {
                out.add(error.message());
            }
            out.add(run.by());
        }
    }

    private static void write(RecordedAction action, Writer out) {
        out.line("action")
                .add(action.by())
                .add(action.at())
                .add(action.action())
                .add(action.detail());
    }
}
