package dev.punctual.internal.pool;

import dev.punctual.internal.queue.DeadlineQueue;
import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.time.Timebase;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Answers questions about a pool, under the dispatcher's lock. No answer takes a pass over the queued jobs. */
final class PoolReader {

    private final Timebase timebase;
    private final BackoffLock lock;
    private final DeadlineQueue<Job<?>> queue;
    private final WorkerSet workers;
    private final Saturation saturation;
    private final JobOutcomes outcomes;

    PoolReader(
            Timebase timebase,
            BackoffLock lock,
            DeadlineQueue<Job<?>> queue,
            WorkerSet workers,
            Saturation saturation,
            JobOutcomes outcomes) {
        this.timebase = timebase;
        this.lock = lock;
        this.queue = queue;
        this.workers = workers;
        this.saturation = saturation;
        this.outcomes = outcomes;
    }

    <T extends @Nullable Object> T locked(Supplier<T> reading) {
        return lock.get(reading);
    }

    long delayOf(Job<?> job) {
        return lock.get(() -> Nanos.minus(job.deadline(), timebase.nanoTime()));
    }

    int compare(Job<?> left, Job<?> right) {
        return lock.get(() -> left.compareOrder(right));
    }

    int queuedFor(JobRunner<?> runner) {
        return lock.get(() -> outcomes.queuedFor(runner));
    }

    long lastIdle() {
        // The clock is read first, so that the answer is never later than the start of a saturation.
        return Math.min(timebase.nanoTime(), saturation.saturatedSince());
    }

    long waitedBy(long now) {
        lock.lock();
        try {
            saturation.countUntil(now);
            return saturation.waited();
        } finally {
            lock.unlock();
        }
    }

    long waitedAsCounted() {
        return saturation.waited();
    }

    List<Runnable> overdue(int limit) {
        return lock.get(() -> queue.firstDue(timebase.nanoTime(), limit).stream()
                .map(Job::work)
                .toList());
    }

    PoolStats stats() {
        return lock.get(() -> {
            long now = timebase.nanoTime();
            Job<?> oldest = queue.peekDue(now);
            int overdue = oldest == null ? 0 : queue.countDue(now);
            Duration lag = Duration.ofNanos(oldest == null ? 0 : Nanos.minus(now, oldest.deadline()));
            int replaced = workers.replaced();
            return new PoolStats(
                    workers.size() + replaced,
                    workers.active() + replaced,
                    queue.size(),
                    overdue,
                    lag,
                    outcomes.completed(),
                    replaced);
        });
    }

    List<Thread> leavingThreads() {
        return lock.get(workers::leaving);
    }
}
