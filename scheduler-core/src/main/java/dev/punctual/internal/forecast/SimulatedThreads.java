package dev.punctual.internal.forecast;

import dev.punctual.internal.engine.Placement;
import dev.punctual.internal.queue.DeadlineQueue;
import dev.punctual.internal.rules.Blame;
import dev.punctual.internal.time.Nanos;
import org.jspecify.annotations.Nullable;

/** One pool in a {@link Simulation}, or one dedicated thread. */
final class SimulatedThreads {

    final Placement placement;
    final int size;
    final DeadlineQueue<SimulatedTask> queue;
    final Blame<SimulatedTask> blame = new Blame<>();

    int busy;

    /** Any pool of at least this size would have done the same. */
    int mostUsed;

    /** Whether a fire was lost for want of one of these threads, rather than of a place in a group. */
    boolean hasStarved;

    SimulatedThreads(Simulation.Share share, long now) {
        this.placement = share.placement();
        this.size = share.threads();
        this.queue = new DeadlineQueue<>(now);
    }

    /** Returns when a task next gets a thread, unless a run ends first. */
    long nextStart() {
        SimulatedTask due = busy < size ? queue.peek() : null;
        return due == null ? Nanos.NEVER : due.deadline();
    }

    @Nullable
    SimulatedTask pollDue(long now) {
        return busy < size ? queue.pollDue(now) : null;
    }
}
