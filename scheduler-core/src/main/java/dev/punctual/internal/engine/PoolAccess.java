package dev.punctual.internal.engine;

import dev.punctual.internal.pool.PoolStats;
import dev.punctual.internal.rules.AttemptStart;
import dev.punctual.internal.time.Nanos;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.BooleanSupplier;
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
        this(shared, spec, shared.pools.of(spec));
    }

    private PoolAccess(PoolAccessState shared, TaskSpec spec, TaskPool pool) {
        this.shared = shared;
        this.spec = spec;
        this.pool = pool;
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

    /** Returns an attempt for queued work to {@linkplain Attempt#make make}. */
    public Attempt prepare(TaskSpec task, AttemptStart start) {
        return new Attempt(shared.context, pool, task, shared.context.groupOf(task.name()), start, now());
    }

    /** Returns the tasks that have held the threads since the given time, the worst first. */
    public List<String> culprits(long since) {
        return since == Nanos.NEVER ? List.of() : pool.culprits(spec.name(), since, now());
    }

    /** Returns how many more runs could start now, which is below zero if some wait. */
    public int freeThreads() {
        PoolStats stats = pool.pool().stats();
        return placement().threads() - (stats.active() - stats.replaced()) - stats.overdue();
    }

    /** Gets a thread in the place of a worker that has to wait, if the condition says that it still has to. */
    public void replace(Thread worker, BooleanSupplier stillWaits) {
        pool.replace(worker, stillWaits);
    }

    /** Returns what tasks that share their threads have in common. */
    public Object pool() {
        return pool;
    }

    /** Returns the same threads, open as soon as the scheduler is. */
    public PoolAccess forAnyTask() {
        return new PoolAccess(shared, new TaskSpec(spec.name(), spec.declaration(), false, spec.work()), pool);
    }

    /** Says whether a shutdown has interrupted every run. */
    public boolean isShutDown() {
        return shared.pools.main().pool().isShutdown();
    }

    /** Says whether the last of the threads has ended, for good. */
    public boolean hasEnded() {
        return pool.pool().isTerminated();
    }

    /** Ends the task's dedicated thread, if it has one, after the run in progress. */
    public void retire() {
        shared.pools.release(pool);
    }
}
