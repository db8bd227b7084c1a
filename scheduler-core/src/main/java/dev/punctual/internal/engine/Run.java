package dev.punctual.internal.engine;

import dev.punctual.internal.log.Log;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A run in progress: on a thread, or waiting to retry. Guarded by its task's record. */
final class Run {

    /** The lateness of a run that belongs to no fire. */
    static final long MANUAL = -1;

    final Instant due;
    final Instant start;
    final long startNanos;
    final long lateness;

    int attempts;

    /** The attempt that is on a thread. */
    @Nullable
    Attempt attempt;

    /** How the latest attempt ended. */
    Attempt.@Nullable Result result;

    long retryAt = Nanos.NEVER;

    Run(Instant due, long lateness, Moment now) {
        this.due = due;
        this.lateness = lateness;
        this.start = Nanos.toInstant(now.wall());
        this.startNanos = now.nanos();
    }

    boolean isManual() {
        return lateness == MANUAL;
    }

    TaskSnapshot.Running running() {
        return new TaskSnapshot.Running(due, start, attempts, null);
    }

    TaskSnapshot.Run ended(Moment now) {
        Duration duration = Duration.ofNanos(now.nanos() - startNanos);
        return new TaskSnapshot.Run(due, start, duration, lastResult().outcome(), attempts, isManual(), null);
    }

    /** Returns what the last attempt threw, if nobody has dealt with it. */
    @Nullable
    Throwable escaped() {
        return lastResult().escaped() ? lastResult().failure() : null;
    }

    /** Makes the run's end known. Call outside the lock. */
    void report(String name, boolean failsFuture, Moment end, EngineListener listener) {
        Attempt.Result last = lastResult();
        listener.ended(name, last.outcome(), end.nanos() - startNanos, last.failure());
        Throwable failure = last.failure();
        if (failure != null && retryAt != Nanos.NEVER) {
            Log.error("Task '" + name + "' failed, and ended before its retry.", failure);
        } else if (failure != null && last.escaped() && !failsFuture) {
            Log.error("Task '" + name + "' failed.", failure);
        }
    }

    private Attempt.Result lastResult() {
        return Objects.requireNonNull(result);
    }
}
