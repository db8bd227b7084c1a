package dev.punctual.internal.pool;

import dev.punctual.internal.queue.DeadlineQueue;
import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.time.Timebase;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * Every decision of a pool, under its one lock: this object's monitor. Nothing here blocks or calls foreign code while
 * holding it, and a worker takes it once a run, to hand in one outcome and get the next job.
 *
 * <p>Interrupts are sent under the lock, to the thread that a job names as its runner, and a worker clears its flag
 * under the lock before it takes another job. So an interrupt cannot reach the wrong task.
 *
 * <p>A lock-free inbox in front of the queue was turned down: a cancelled task would stay until a worker came by.
 */
final class Dispatcher {

    private final Timebase timebase;
    private final Runnable onTermination;

    // Guarded by this.
    private final DeadlineQueue<Job<?>> queue;
    private final Crew crew;
    private final Backlog backlog;
    private final Watch watch;
    private final Waiters waiters = new Waiters();
    private long completed;

    // Written under the lock. Anyone may read them.
    private volatile boolean owesThread;
    private volatile boolean shutdown;

    Dispatcher(
            PoolSettings settings, Timebase timebase, @Nullable Pool watchdog, Runnable ring, Runnable onTermination) {
        this.timebase = timebase;
        this.onTermination = onTermination;
        this.queue = new DeadlineQueue<>(timebase.nanoTime());
        this.crew = new Crew(settings, timebase);
        this.backlog = new Backlog(queue);
        this.watch = new Watch(watchdog, ring, crew, backlog, Nanos.of(settings.growAfter()));
    }

    synchronized void add(Job<?> job, long deadline) {
        if (shutdown) {
            throw new RejectedExecutionException("The executor has been shut down");
        }
        countBacklog();
        crew.wakeLeaderBy(queue.add(job, deadline));
        crew.expectTask();
        reconcile();
    }

    synchronized boolean cancel(Job<?> job, boolean interrupt) {
        if (job.isDone()) {
            return false;
        }
        countBacklog();
        Thread runner = job.runner();
        discard(job);
        if (interrupt && runner != null) {
            timebase.interrupt(runner);
        }
        finishIfDrained();
        return true;
    }

    /** Takes in the worker's last outcome, and gives it a job or a time to wake. Returns false if it is to exit. */
    synchronized boolean direct(Worker worker) {
        if (worker.dismissed) {
            return false;
        }
        if (worker.thread == null) {
            worker.thread = Thread.currentThread();
            watch.startSucceeded();
        }
        Thread.interrupted();
        long now = timebase.nanoTime();
        backlog.countUntil(now);
        if (worker.run.job != null) {
            settle(worker.run, now);
            crew.endRun(now);
        }
        if (!worker.following) {
            assign(worker, now);
        }
        if (crew.isSaturated()) {
            backlog.saturate(now);
        }
        reconcile();
        return !worker.dismissed;
    }

    /** Takes a waiting job out of turn, for a thread that is no worker. */
    synchronized boolean claim(Job<?> job, Run run) {
        if (!job.isWaiting()) {
            return false;
        }
        countBacklog();
        queue.remove(job);
        run.begin(job);
        finishIfDrained();
        return true;
    }

    synchronized void release(Run run) {
        countBacklog();
        settle(run, timebase.nanoTime());
        reconcile();
    }

    boolean await(Job<?> job, long nanos) throws InterruptedException {
        CountDownLatch latch;
        synchronized (this) {
            latch = waiters.latchFor(job);
        }
        return timebase.await(latch, nanos);
    }

    synchronized long delayOf(Job<?> job) {
        return Nanos.minus(job.deadline(), timebase.nanoTime());
    }

    synchronized int compare(Job<?> left, Job<?> right) {
        return Boolean.compare(right.precedes(left), left.precedes(right));
    }

    boolean owesThread() {
        return owesThread;
    }

    /** Counts a worker in before its thread is started, unless another caller has met the need. */
    synchronized boolean hire(Worker worker) {
        if (!owesThread) {
            return false;
        }
        crew.hire(worker);
        reconcile();
        return true;
    }

    /** Counts a worker out again, and says whether this failure is the first in a row. */
    synchronized boolean startFailed(@Nullable Worker worker) {
        if (worker != null && worker.thread == null) {
            crew.dismiss(worker);
        }
        boolean first = watch.startFailed(timebase.nanoTime());
        reconcile();
        return first;
    }

    synchronized void onStarvation(long threshold, Runnable warning) {
        watch.warnAfter(threshold, warning);
        reconcile();
    }

    /** Answers the watchdog's alarm. Returns the starvation warning if it is to run. */
    synchronized @Nullable Runnable ring() {
        try {
            long now = timebase.nanoTime();
            backlog.countUntil(now);
            return watch.ring(now);
        } finally {
            reconcile();
        }
    }

    long lastIdle() {
        // The clock is read first, so that the answer is never later than the start of a saturation.
        return Math.min(timebase.nanoTime(), backlog.saturatedSince());
    }

    synchronized long waitedNanos() {
        countBacklog();
        return backlog.waited();
    }

    synchronized List<Runnable> overdue(int limit) {
        return queue.firstDue(timebase.nanoTime(), limit).stream()
                .map(Job::work)
                .toList();
    }

    synchronized PoolStats stats() {
        long now = timebase.nanoTime();
        Job<?> oldest = queue.peekDue(now);
        int overdue = oldest == null ? 0 : queue.countDue(now);
        Duration lag = Duration.ofNanos(oldest == null ? 0 : Nanos.minus(now, oldest.deadline()));
        return new PoolStats(crew.size(), crew.active(), queue.size(), overdue, lag, completed);
    }

    boolean isShutdown() {
        return shutdown;
    }

    synchronized void shutdown() {
        countBacklog();
        for (Job<?> job : queue.toList()) {
            if (job.isPeriodic()) {
                discard(job);
            }
        }
        shutdown = true;
        reconcile();
    }

    synchronized List<Runnable> shutdownNow() {
        countBacklog();
        List<Runnable> neverBegun = new ArrayList<>(queue.size());
        for (Job<?> job = queue.pollDue(Nanos.NEVER); job != null; job = queue.pollDue(Nanos.NEVER)) {
            neverBegun.add(job);
        }
        shutdown = true;
        crew.interruptAll();
        reconcile();
        return neverBegun;
    }

    synchronized List<Thread> leavingThreads() {
        return crew.leaving();
    }

    private void assign(Worker worker, long now) {
        if (crew.isSpent(worker)) {
            // If a task is due, a new thread takes this one's place and the pool was never idle.
            if (queue.peekDue(now) == null) {
                backlog.relieve();
            }
            crew.dismiss(worker);
            return;
        }
        Job<?> job = queue.pollDue(now);
        if (job != null) {
            worker.run.begin(job);
            crew.beginRun(worker);
            return;
        }
        backlog.relieve();
        if (isDrained() || crew.retire(now)) {
            crew.dismiss(worker);
        } else if (crew.leadOrFollow(worker)) {
            queue.tidy();
            long wakeTime = Math.min(queue.wakeTime(), crew.retirementTime());
            worker.wakeTime = wakeTime <= now ? Worker.AT_ONCE : wakeTime;
        }
    }

    private void settle(Run run, long now) {
        Job<?> job = Objects.requireNonNull(run.job);
        if (!job.isCancelled()) {
            if (job instanceof Job.Periodic periodic && !run.failed) {
                repeat(periodic, Objects.requireNonNull(run.work), now);
            } else {
                job.complete(run.outcome, run.failed);
                waiters.release(job);
            }
        }
        run.clear();
        completed++;
    }

    private void repeat(Job.Periodic job, Object work, long now) {
        if (shutdown) {
            discard(job);
            return;
        }
        long wakeTime = queue.add(job, job.nextDeadline(now));
        job.waitAgain(work);
        crew.wakeLeaderBy(wakeTime);
    }

    private void discard(Job<?> job) {
        queue.remove(job);
        job.markCancelled();
        waiters.release(job);
    }

    private void countBacklog() {
        if (backlog.isSaturated()) {
            backlog.countUntil(timebase.nanoTime());
        }
    }

    /** Brings the alarm, the need for threads and termination into line with whatever has just changed. */
    private void reconcile() {
        if (finishIfDrained()) {
            return;
        }
        watch.review();
        boolean owes = crew.isShortHanded(!queue.isEmpty()) && !watch.isBackingOff();
        if (owes != owesThread) {
            owesThread = owes;
        }
    }

    private boolean finishIfDrained() {
        if (!isDrained()) {
            return false;
        }
        owesThread = false;
        watch.clear();
        crew.wakeLeaderBy(Worker.AT_ONCE);
        if (crew.size() == 0) {
            onTermination.run();
        }
        return true;
    }

    private boolean isDrained() {
        return shutdown && queue.isEmpty();
    }
}
