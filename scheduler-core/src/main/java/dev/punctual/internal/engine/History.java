package dev.punctual.internal.engine;

import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.Run;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the runs of one name have done, in bounded memory. Times are monotonic. Guarded by the name's record. */
final class History {

    private static final int RECENT_RUNS = 20;

    private final Deque<Run> runs = new ArrayDeque<>(0);
    private @Nullable Failure lastError;
    private long manualRuns;
    private long retries;
    private long blocking;
    private long lastSuccess;

    /** The time since the last success in which the task was not meant to run, the present stretch aside. */
    private long excused;

    private long excusedSince = Nanos.NEVER;

    History(long now) {
        lastSuccess = now;
    }

    void startedManually() {
        manualRuns++;
    }

    void retried() {
        retries++;
    }

    void attemptEnded(@Nullable Failure failure, long blockingNanos) {
        blocking += blockingNanos;
        if (failure != null) {
            lastError = failure;
        }
    }

    void runEnded(Run run, long now) {
        if (runs.size() == RECENT_RUNS) {
            runs.removeFirst();
        }
        runs.addLast(run);
        if (run.outcome() == Outcome.SUCCESS) {
            lastSuccess = now;
            excused = 0;
            excusedSince = excusedSince == Nanos.NEVER ? Nanos.NEVER : now;
        }
    }

    /** Says whether the task is from now on not meant to run. */
    void excuse(boolean excuse, long now) {
        excused = excusedUpTo(now);
        excusedSince = excuse ? now : Nanos.NEVER;
    }

    Duration sinceSuccess(long now) {
        return Duration.ofNanos(now - lastSuccess);
    }

    Duration unexcusedSilence(long now) {
        return Duration.ofNanos(now - lastSuccess - excusedUpTo(now));
    }

    List<Run> runs() {
        return List.copyOf(runs);
    }

    @Nullable
    Failure lastError() {
        return lastError;
    }

    long manualRuns() {
        return manualRuns;
    }

    long retries() {
        return retries;
    }

    long blocking() {
        return blocking;
    }

    private long excusedUpTo(long now) {
        return excusedSince == Nanos.NEVER ? excused : excused + now - excusedSince;
    }
}
