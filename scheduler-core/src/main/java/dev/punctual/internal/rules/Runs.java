package dev.punctual.internal.rules;

import dev.punctual.internal.rules.TaskSettings.OnCrash;
import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskSnapshot.LastSuccess;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.time.Nanos;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A task's runs, one at a time: those of fires and manual ones, with their retries, interrupts and crashes. */
final class Runs {

    /** A fire that kills its process is given up after this many tries. */
    static final int MOST_CRASHES = 3;

    @Nullable
    OpenRun open;

    private final TaskRecord record;
    private final Timeline timeline;

    /** Made at the first request, since most tasks never get one. */
    private @Nullable ManualRuns manual;

    Runs(TaskRecord record, Timeline timeline) {
        this.record = record;
        this.timeline = timeline;
    }

    ManualRuns manual() {
        if (manual == null) {
            manual = new ManualRuns();
        }
        return manual;
    }

    boolean isRunWanted() {
        return manual != null && manual.runWanted;
    }

    Collection<Instant> replays() {
        return manual == null ? List.of() : manual.replays;
    }

    boolean isInAttempt() {
        return open != null && open.isInAttempt();
    }

    /** Returns the monotonic time from which an attempt may start, or {@link Nanos#NEVER}. */
    long deadline() {
        if (open == null) {
            return Math.min(timeline.deadline(), manualAskedAt());
        }
        if (isRepeatHeld(open)) {
            return isRunWanted() ? manualAskedAt() : Nanos.NEVER;
        }
        return open.resumeAt;
    }

    /** Fires and requests are served in the order in which they came. */
    boolean isFireNext() {
        return open == null && timeline.hasDueFire() && timeline.deadline() <= manualAskedAt();
    }

    @Nullable
    AttemptStart start(@Nullable String replica) {
        if (open != null) {
            return deadline() <= timeline.now().nanos() ? resume(open, replica) : null;
        }
        return isFireNext() ? startFire(replica) : startManual(replica);
    }

    AttemptStart startFire(@Nullable String replica) {
        OpenRun run = new OpenRun(Nanos.toInstant(timeline.due()), false);
        long lateness = Math.max(0, timeline.lateness());
        timeline.startFire();
        return startAttempt(run, replica, lateness);
    }

    @Nullable
    AttemptStart startManual(@Nullable String replica) {
        if (open != null || manualAskedAt() == Nanos.NEVER) {
            return null;
        }
        OpenRun run = manual().take(timeline.now());
        timeline.startManual();
        record.manualRuns++;
        return startAttempt(run, replica, TaskEvent.Started.NO_FIRE);
    }

    void postpone() {
        OpenRun run = Objects.requireNonNull(open);
        record.retries -= --run.attempts > 0 ? 1 : 0;
        run.resumeAt = 0;
    }

    void endAttempt(AttemptResult given, boolean mayRetry) {
        OpenRun run = Objects.requireNonNull(open);
        AttemptResult result = run.resultOf(given, timeline.now());
        TaskSettings settings = timeline.settings();
        if (result.outcome() != Outcome.SUCCESS
                && mayRetry
                && run.interruptedBy == null
                && !Retries.isLast(settings, run.attempts)) {
            record.lastError = result.failure() != null ? result.failure() : record.lastError;
            run.resumeAt =
                    Moment.reachable(Nanos.plus(timeline.now().nanos(), Retries.backoffAfter(settings, run.attempts)));
        } else {
            record.ended(close(), result);
        }
    }

    OpenRun detach() {
        record.detach(Objects.requireNonNull(open));
        return close();
    }

    /** Ends a run that is between attempts. A crashed one that waits to be repeated has been recorded already. */
    void dropWaitingRun() {
        if (open != null && !open.isInAttempt()) {
            OpenRun run = close();
            if (run.attempts > 0) {
                record.ended(run, run.resultOf(AttemptResult.failed(Outcome.FAILURE, null), timeline.now()));
            }
        }
    }

    /** Marks every run in progress, for the driver to interrupt, and drops the replays that wait. */
    void interrupt(String by) {
        record.detached.forEach(run -> run.interruptedBy = by);
        if (open != null) {
            open.interruptedBy = by;
            dropWaitingRun();
        }
        manual().replays.clear();
    }

    /** Of several runs that overlapped, the oldest is repeated as the open run, and the others as replays. */
    @Nullable
    Crash crash(String cause, boolean countsAsTry) {
        Crash crash = open != null && open.isInAttempt() ? crash(open, cause, countsAsTry) : null;
        if (crash != null && !crash.repeated()) {
            close();
        }
        for (OpenRun run : List.copyOf(record.detached)) {
            record.detached.remove(run);
            boolean repeated = crash(run, cause, countsAsTry).repeated();
            if (repeated && open == null) {
                open = run;
                timeline.startManual();
            } else if (repeated) {
                manual().askForReplays(List.of(run.due), timeline.now());
            }
        }
        return crash;
    }

    boolean isRepeatHeld() {
        return open != null && isRepeatHeld(open);
    }

    private Crash crash(OpenRun run, String cause, boolean countsAsTry) {
        run.crashes += countsAsTry ? 1 : 0;
        boolean givenUp = isRepeated(run) && run.crashes >= MOST_CRASHES;
        record.ended(
                run,
                crashed(
                        givenUp
                                ? cause + ". The fire has crashed " + MOST_CRASHES + " times, and is given up"
                                : cause));
        run.attempts = 0;
        run.resumeAt = 0;
        return new Crash(record.runs.getLast(), isRepeated(run) && !givenUp, givenUp);
    }

    private boolean isRepeated(OpenRun run) {
        return timeline.settings().onCrash() == OnCrash.RERUN && run.interruptedBy == null;
    }

    private AttemptResult crashed(String cause) {
        return AttemptResult.failed(
                Outcome.CRASHED, new Failure(Nanos.toInstant(timeline.now().wall()), "crashed", cause));
    }

    long manualAskedAt() {
        return manual == null ? Nanos.NEVER : manual.wakeAt();
    }

    /** A pause holds the repeat of a crashed run back, which is how an operator stops a fire that kills its process. */
    private boolean isRepeatHeld(OpenRun run) {
        return run.attempts == 0 && !run.isInAttempt() && timeline.isHeld();
    }

    private AttemptStart resume(OpenRun run, @Nullable String replica) {
        if (isRepeatHeld(run)) {
            manual().runWanted = false; // The repeat is the run that was asked for.
        }
        record.retries += run.attempts > 0 ? 1 : 0;
        return startAttempt(run, replica, TaskEvent.Started.NO_FIRE);
    }

    private AttemptStart startAttempt(OpenRun run, @Nullable String replica, long lateness) {
        open = run;
        run.startAttempt(replica, timeline.now());
        if (run.attempts == 1) {
            record.started(run, lateness);
        }
        LastSuccess success = record.lastSuccess;
        return new AttemptStart(run.due, run.attempts, run.manual, lateness, success == null ? null : success.due());
    }

    private OpenRun close() {
        OpenRun run = Objects.requireNonNull(open);
        timeline.finishRun();
        open = null;
        return run;
    }
}
