package dev.punctual.internal.engine;

import dev.punctual.internal.rules.AttemptStart;
import dev.punctual.internal.time.Nanos;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * The engine's threads, for a task that something else drives. Its work waits in the same queue as any other, takes part
 * in blame, and is waited for by a stop or a shutdown. Times are monotonic.
 */
public final class PoolAccess {

    private final PoolAccessState shared;
    private final TaskSpec spec;
    private final TaskPool pool;
    private final long madeAt;

    PoolAccess(PoolAccessState shared, TaskSpec spec) {
        this.shared = shared;
        this.spec = spec;
        this.pool = shared.pools.of(spec);
        this.madeAt = now();
    }

    public long now() {
        return shared.context.timebase.nanoTime();
    }

    public Placement placement() {
        return pool.placement();
    }

    /** Returns since when the task may run here, or {@link Nanos#NEVER} while it may not. */
    public long openedAt() {
        return Math.max(madeAt, shared.openedAt(spec.awaitsReady()));
    }

    /** Queues work for the task's thread or pool, and returns its place; null once the threads have ended. */
    public @Nullable Future<?> queue(long deadline, NamedRunnable work) {
        try {
            return pool.pool().at(deadline, work);
        } catch (RejectedExecutionException ended) {
            return null;
        }
    }

    /** Does the work on this thread unless the engine is stopped or shut down, and says whether it did. */
    public boolean whileOpen(Runnable work) {
        return shared.whileOpen(work);
    }

    /** Returns an attempt for queued work to {@linkplain Attempt#make make}. The name may be that of one key. */
    public Attempt prepare(String name, AttemptStart start, Work work) {
        return new Attempt(
                shared.context,
                pool,
                new TaskSpec(name, spec.schedule(), spec.initialDelay(), spec.settings(), false, work),
                start,
                now());
    }

    /** Returns the tasks that have held the threads since the given time, the worst first. */
    public List<String> culprits(long since) {
        return since == Nanos.NEVER ? List.of() : pool.culprits(spec.name(), since, now());
    }

    /** Ends the task's dedicated thread, if it has one, after the run in progress. */
    public void retire() {
        shared.pools.release(pool);
    }
}
