package dev.punctual.internal.engine;

import dev.punctual.internal.time.Nanos;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * The engine's threads, lent to a task that something else drives. Its work waits in the same queue as any other, takes
 * part in blame, and is waited for by a stop or a shutdown. Times are monotonic.
 */
public final class PoolAccess {

    private final PoolAccessState berths;
    private final TaskSpec spec;
    private final Attempts attempts;
    private final long madeAt;

    PoolAccess(PoolAccessState berths, TaskSpec spec) {
        this.berths = berths;
        this.spec = spec;
        this.attempts =
                spec.settings().dedicatedThread() ? berths.lanes.dedicatedTo(spec.name()) : berths.lanes.shared();
        this.madeAt = now();
    }

    public long now() {
        return berths.shared.timebase().nanoTime();
    }

    /** Returns since when the task may run here, or {@link Nanos#NEVER} while it may not. */
    public long openedAt() {
        return Math.max(madeAt, berths.openedAt(spec.awaitsReady()));
    }

    /** Queues work for the task's thread or pool, and returns its place; null once the threads have ended. */
    public @Nullable Future<?> queue(long deadline, NamedRunnable work) {
        try {
            return attempts.lane.pool().at(deadline, work);
        } catch (RejectedExecutionException ended) {
            return null;
        }
    }

    /** Does the work on this thread unless the engine is stopped or shut down, and says whether it did. */
    public boolean whileOpen(Runnable work) {
        return berths.whileOpen(work);
    }

    /** Returns an attempt, numbered from 1, for queued work to {@linkplain Attempt#make make}. */
    public Attempt prepare(Instant due, int number, Work work) {
        return attempts.prepare(spec.name(), spec.settings(), due, number, work, attempts.timebase.nanoTime());
    }

    /** Returns the tasks that have held the threads since the given time, the worst first. */
    public List<String> culprits(long since) {
        return since == Nanos.NEVER ? List.of() : attempts.lane.culprits(spec.name(), since, now());
    }

    /** Ends the task's dedicated thread, if it has one, after the run in progress. */
    public void retire() {
        berths.lanes.release(attempts.lane);
    }
}
