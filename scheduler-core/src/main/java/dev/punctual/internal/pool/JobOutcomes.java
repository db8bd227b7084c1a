package dev.punctual.internal.pool;

import dev.punctual.internal.queue.DeadlineQueue;
import dev.punctual.internal.time.Nanos;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Moves a pool's jobs into and out of its queue, records their outcomes and wakes their waiters. Guarded by the dispatcher. */
final class JobOutcomes {

    private final DeadlineQueue<Job<?>> queue;

    /** For the unfinished jobs on which {@code get} was called, which are too few to earn a field in every job. */
    private final IdentityHashMap<Job<?>, CountDownLatch> latches = new IdentityHashMap<>(2);

    private long completed;

    /** Set once, before the first job that needs it is queued. */
    private volatile @Nullable JobRunner<?> runner;

    private int queuedForRunner;

    JobOutcomes(DeadlineQueue<Job<?>> queue) {
        this.queue = queue;
    }

    long completed() {
        return completed;
    }

    JobRunner<?> runner() {
        return Objects.requireNonNull(runner);
    }

    /** May be called without the lock. */
    @SuppressWarnings("ReferenceEquality")
    boolean hasRunner(JobRunner<?> candidate) {
        return runner == candidate;
    }

    void setRunner(JobRunner<?> first) {
        if (runner != null && !hasRunner(first)) {
            throw new IllegalArgumentException("A pool takes one JobRunner, and has another already");
        }
        runner = first;
    }

    int queuedFor(JobRunner<?> candidate) {
        return hasRunner(candidate) ? queuedForRunner : 0;
    }

    /** Queues a new job. Returns a time by which the queue now needs the leader. */
    long add(Job<?> job, long deadline) {
        long wakeTime = queue.add(job, deadline);
        if (job instanceof Job.OfRunner) {
            queuedForRunner++;
        }
        return wakeTime;
    }

    void begin(Job<?> job, JobRun run) {
        remove(job);
        run.begin(job);
    }

    /** Records the end of a run. Returns a time by which the queue now needs the leader. */
    long settle(JobRun run, long now, boolean mayRepeat) {
        Job<?> job = Objects.requireNonNull(run.job);
        long wakeTime = Nanos.NEVER;
        if (job instanceof Wakeup wakeup) {
            if (mayRepeat && wakeup.nextDeadline != Nanos.NEVER) {
                wakeTime = queue.add(wakeup, wakeup.nextDeadline);
            }
            wakeup.takenBy = null;
        } else if (!job.isCancelled()) {
            if (run.failed || !(job instanceof Job.Periodic periodic)) {
                job.complete(run.outcome, run.failed);
                releaseWaiters(job);
            } else if (mayRepeat) {
                wakeTime = queue.add(job, periodic.nextDeadline(now));
                job.waitAgain(Objects.requireNonNull(run.work));
            } else {
                cancel(job);
            }
        }
        run.clear();
        completed++;
        return wakeTime;
    }

    void cancel(Job<?> job) {
        remove(job);
        job.markCancelled();
        releaseWaiters(job);
    }

    /** Cancels the queued jobs that match, and returns how many. */
    int cancelIf(Predicate<Job<?>> matches) {
        List<Job<?>> matching = queue.toList().stream().filter(matches).toList();
        matching.forEach(this::cancel);
        return matching.size();
    }

    /** Empties the queue, and returns its jobs in order. */
    List<Runnable> drain() {
        List<Job<?>> jobs = queue.toList();
        jobs.sort(Job::compareOrder);
        List<Runnable> drained = new ArrayList<>(jobs);
        jobs.forEach(this::remove);
        return drained;
    }

    CountDownLatch latchFor(Job<?> job) {
        if (job.isDone()) {
            return new CountDownLatch(0);
        }
        job.awaited = true;
        return latches.computeIfAbsent(job, unused -> new CountDownLatch(1));
    }

    private void remove(Job<?> job) {
        if (queue.remove(job) && job instanceof Job.OfRunner) {
            queuedForRunner--;
        }
    }

    private void releaseWaiters(Job<?> job) {
        CountDownLatch latch = job.awaited ? latches.remove(job) : null;
        if (latch != null) {
            latch.countDown();
        }
    }
}
