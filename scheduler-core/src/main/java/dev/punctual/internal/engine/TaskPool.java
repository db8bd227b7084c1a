package dev.punctual.internal.engine;

import dev.punctual.internal.pool.Pool;
import dev.punctual.internal.rules.Blame;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Threads that tasks compete for (the shared pool, or one task's own thread), and who holds them. Its lock is a leaf. */
final class TaskPool {

    private final Pool pool;

    /** Guarded by this. */
    private final Blame<Attempt> blame = new Blame<>();

    TaskPool(Pool pool) {
        this.pool = pool;
    }

    Pool pool() {
        return pool;
    }

    synchronized Blame.Hold<Attempt> take(Attempt attempt, long now) {
        return blame.take(attempt.taskName(), attempt, now);
    }

    synchronized void release(Blame.Hold<Attempt> hold, long now) {
        blame.release(hold, now);
    }

    synchronized @Nullable Attempt longestHolder() {
        return blame.longestHolder();
    }

    synchronized List<String> culprits(String victim, long from, long to) {
        return blame.culprits(victim, from, to);
    }
}
