package dev.punctual.internal.pool;

import java.time.Duration;

/**
 * A pool at one instant.
 *
 * @param size live threads
 * @param active threads that are running a task
 * @param depth queued tasks, due or not
 * @param overdue queued tasks that are due
 * @param lag how long ago the oldest of those was due
 * @param completed runs that have ended, in any way
 * @param replaced threads whose run is stuck, and that the pool has replaced; they are among the live and the active
 */
public record PoolStats(int size, int active, int depth, int overdue, Duration lag, long completed, int replaced) {

    /** Returns this pool's threads, with the queues of both. */
    public PoolStats plusQueueOf(PoolStats other) {
        Duration longer = other.lag.compareTo(lag) > 0 ? other.lag : lag;
        return new PoolStats(size, active, depth + other.depth, overdue + other.overdue, longer, completed, replaced);
    }
}
