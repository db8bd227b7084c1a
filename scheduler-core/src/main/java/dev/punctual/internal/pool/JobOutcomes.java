package dev.punctual.internal.pool;

import dev.punctual.internal.queue.DeadlineQueue;
import dev.punctual.internal.time.Nanos;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;

/** What becomes of a pool's jobs, and who is waiting to hear of it. Guarded by the dispatcher. */
final class JobOutcomes {

    private final DeadlineQueue<Job<?>> queue;

    /** For the unfinished jobs on which {@code get} was called, which are too few to earn a field in every job. */
    private final IdentityHashMap<Job<?>, CountDownLatch> latches = new IdentityHashMap<>(2);

    private long completed;

    JobOutcomes(DeadlineQueue<Job<?>> queue) {
        this.queue = queue;
    }

    long completed() {
        return completed;
    }

    /** Records the end of a run. Returns a time by which the queue now needs the leader. */
    long settle(JobRun run, long now, boolean mayRepeat) {
        Job<?> job = Objects.requireNonNull(run.job);
        long wakeTime = Nanos.NEVER;
        if (!job.isCancelled()) {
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
        queue.remove(job);
        job.markCancelled();
        releaseWaiters(job);
    }

    void cancelPeriodic() {
        queue.toList().stream().filter(Job::isPeriodic).forEach(this::cancel);
    }

    /** Empties the queue, and returns its jobs in order. */
    List<Runnable> drain() {
        List<Job<?>> jobs = queue.toList();
        jobs.sort(Job::compareOrder);
        List<Runnable> drained = new ArrayList<>(jobs);
        jobs.forEach(queue::remove);
        return drained;
    }

    CountDownLatch latchFor(Job<?> job) {
        if (job.isDone()) {
            return new CountDownLatch(0);
        }
        job.awaited = true;
        return latches.computeIfAbsent(job, unused -> new CountDownLatch(1));
    }

    private void releaseWaiters(Job<?> job) {
        CountDownLatch latch = job.awaited ? latches.remove(job) : null;
        if (latch != null) {
            latch.countDown();
        }
    }
}
