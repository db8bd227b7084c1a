package dev.punctual.internal.engine;

import dev.punctual.internal.pool.Pool;
import dev.punctual.internal.rules.Blame;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Threads that tasks compete for, and who holds them. Its lock is a leaf. */
final class TaskPool {

    /** Null for the threads of another scheduler. */
    private final @Nullable Pool pool;

    private final Supplier<Placement> placement;

    /** Guarded by this. */
    private final Blame<Attempt> blame = new Blame<>();

    TaskPool(@Nullable Pool pool, Supplier<Placement> placement) {
        this.pool = pool;
        this.placement = placement;
    }

    Pool pool() {
        return Objects.requireNonNull(pool);
    }

    Placement placement() {
        return placement.get();
    }

    long waitedBy(long now) {
        return pool == null ? 0 : pool.waitedBy(now);
    }

    long waitedAsCounted() {
        return pool == null ? 0 : pool.waitedAsCounted();
    }

    /** Gets a thread in the place of one that is stuck, and says whether it did. */
    boolean replace(Thread stuck, BooleanSupplier stillRunning) {
        return pool != null && pool.replace(stuck, stillRunning);
    }

    synchronized Blame.Hold<Attempt> take(Attempt attempt, long now) {
        return blame.take(attempt.group, attempt, now);
    }

    synchronized void release(Blame.Hold<Attempt> hold, long now) {
        blame.release(hold, now);
    }

    synchronized @Nullable Attempt longestHolder() {
        return blame.longestHolder();
    }

    synchronized @Nullable String lastBriefHolder() {
        return blame.lastBriefHolder();
    }

    synchronized List<String> culprits(String victim, long from, long to) {
        return blame.culprits(victim, from, to);
    }
}
