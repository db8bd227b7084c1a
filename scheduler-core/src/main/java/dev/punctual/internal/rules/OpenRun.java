package dev.punctual.internal.rules;

import dev.punctual.internal.rules.TaskSnapshot.Cause;
import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.Progress;
import dev.punctual.internal.time.Nanos;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A run that has not ended: on a thread, going on elsewhere, or waiting for its next attempt. */
public final class OpenRun {

    final long due;
    final boolean manual;

    /** When the first attempt started, on the wall clock and on the monotonic one. */
    long start;

    long startNanos;

    /** When the latest attempt started, on the monotonic clock. It is stored only while a retry is going. */
    long attemptNanos = Nanos.NEVER;

    /** How many have started; none while a crashed run waits to be repeated. */
    int attempts;

    int crashes;

    /** The seconds from {@link #due} to the instant that the cron named. It is found anew for each attempt. */
    int secondsToNominal;

    /** The monotonic time from which the next attempt may start, or {@link Nanos#NEVER} while one is going. */
    long resumeAt = Nanos.NEVER;

    /** Whether it is going on, and no timeline waits for it. */
    boolean isDetached;

    @Nullable
    String replica;

    /** Who has asked for it to be interrupted. */
    @Nullable
    String interruptedBy;

    /** What its latest failed attempt threw. */
    @Nullable
    Failure failure;

    /** Who asked for a manual run. */
    @Nullable
    String by;

    /** What its latest attempt says. Null until the work asks for it, which it does with no lock of its task. */
    private volatile @Nullable RunReport report;

    OpenRun(long due, boolean manual) {
        this.due = due;
        this.manual = manual;
    }

    /** Returns where the attempt in progress makes its report. */
    public synchronized RunReport openReport() {
        RunReport open = report;
        if (open == null) {
            open = new RunReport();
            report = open;
        }
        return open;
    }

    public @Nullable String note() {
        RunReport said = report;
        return said == null ? null : said.note();
    }

    public @Nullable Progress progress() {
        RunReport said = report;
        return said == null ? null : said.progress();
    }

    public boolean hasUnfinishedPart() {
        RunReport said = report;
        return said != null && said.hasUnfinishedPart();
    }

    public @Nullable Throwable reportedFailure() {
        RunReport said = report;
        return said == null ? null : said.failure();
    }

    /** Takes the report of the same run in another copy of the state. */
    public void copyReportOf(OpenRun working) {
        if (working.due == due && working.start == start && isInAttempt()) {
            setReport(working.note(), working.progress());
        }
    }

    /** Begins a new report. What a thread of an earlier attempt says from now on is not heard. */
    void setReport(@Nullable String note, @Nullable Progress progress) {
        if (report != null || note != null || progress != null) {
            report = new RunReport(note, progress);
        }
    }

    boolean isInAttempt() {
        return resumeAt == Nanos.NEVER;
    }

    /** Returns the result that counts: a run that was interrupted fails, whatever its work made of the interrupt. */
    AttemptResult resultOf(AttemptResult result, long wall) {
        if (interruptedBy == null) {
            return result;
        }
        Failure thrown = result.failure();
        return AttemptResult.failed(
                Outcome.FAILURE,
                new Failure(
                        Nanos.toInstant(wall),
                        "interrupted",
                        "Interrupted, as asked by " + interruptedBy,
                        thrown == null ? List.of() : List.of(new Cause(thrown.type(), thrown.message())),
                        thrown == null ? List.of() : thrown.stack()));
    }

    /** Returns a copy for a monotonic clock that is this far ahead. */
    OpenRun copy(long ahead) {
        OpenRun copy = new OpenRun(due, manual);
        copy.start = start;
        copy.startNanos = Nanos.plus(startNanos, ahead);
        copy.attempts = attempts;
        copy.resumeAt = isInAttempt() ? Nanos.NEVER : Moment.reachable(Nanos.plus(resumeAt, ahead));
        return copy;
    }
}
