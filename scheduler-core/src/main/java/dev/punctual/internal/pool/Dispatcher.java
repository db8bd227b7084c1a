package dev.punctual.internal.pool;

import dev.punctual.internal.queue.DeadlineQueue;
import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.time.Timebase;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * Every decision of a pool, under its one lock. Nothing here blocks or calls foreign code while
 * holding it, and a worker takes it once a run, to hand in one outcome and get the next job.
 *
 * <p>Interrupts are sent under the lock, to the thread that a job names as its runner, and a worker clears its flag
 * under the lock before it takes another job. So an interrupt cannot reach the wrong task.
 *
 * <p>The paths that run for every task, or must work with no memory left, take the lock without a lambda.
 *
 * <p>A lock-free inbox in front of the queue was turned down: a cancelled task would stay until a worker came by.
 */
final class Dispatcher {

    private final Timebase timebase;
    private final Runnable onTermination;
    private final BackoffLock lock = new BackoffLock();

    // Guarded by the lock.
    private final DeadlineQueue<Job<?>> queue;
    private final WorkerSet crew;
    private final Saturation backlog;
    private final PoolAlarm watch;
    private final JobOutcomes agenda;

    // Written under the lock. Anyone may read them.
    private volatile boolean owesThread;
    private volatile boolean shutdown;

    Dispatcher(
            PoolSettings settings, Timebase timebase, @Nullable Pool watchdog, Runnable ring, Runnable onTermination) {
        this.timebase = timebase;
        this.onTermination = onTermination;
        this.queue = new DeadlineQueue<>(timebase.nanoTime());
        this.agenda = new JobOutcomes(queue);
        this.crew = new WorkerSet(settings, timebase);
        this.backlog = new Saturation(queue);
        this.watch = new PoolAlarm(watchdog, ring, crew, backlog, Nanos.of(settings.growAfter()));
    }

    void add(Job<?> job, long deadline) {
        lock.lock();
        try {
            if (shutdown) {
                throw new RejectedExecutionException("The executor has been shut down");
            }
            countBacklog();
            crew.wakeLeaderBy(queue.add(job, deadline));
            crew.expectTask();
            reconcile();
        } finally {
            lock.unlock();
        }
    }

    boolean cancel(Job<?> job, boolean interrupt) {
        lock.lock();
        try {
            if (job.isDone()) {
                return false;
            }
            countBacklog();
            Thread runner = job.runner();
            agenda.cancel(job);
            if (interrupt && runner != null) {
                timebase.interrupt(runner);
            }
            finishIfDrained();
            return true;
        } finally {
            lock.unlock();
        }
    }

    /** Takes in the worker's last outcome, and gives it a job or a time to wake. Returns false if it is to exit. */
    boolean direct(Worker worker) {
        lock.lockPromptly();
        try {
            if (worker.dismissed) {
                reconcile();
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
                crew.wakeLeaderBy(agenda.settle(worker.run, now, !shutdown));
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
        } finally {
            lock.unlock();
        }
    }

    /** Takes a waiting job out of turn, for a thread that is no worker. */
    boolean claim(Job<?> job, JobRun run) {
        return lock.get(() -> {
            if (!job.isWaiting()) {
                return false;
            }
            countBacklog();
            queue.remove(job);
            run.begin(job);
            finishIfDrained();
            return true;
        });
    }

    void release(JobRun run) {
        lock.run(() -> {
            countBacklog();
            crew.wakeLeaderBy(agenda.settle(run, timebase.nanoTime(), !shutdown));
            reconcile();
        });
    }

    boolean await(Job<?> job, long nanos) throws InterruptedException {
        return timebase.await(lock.get(() -> agenda.latchFor(job)), nanos);
    }

    long delayOf(Job<?> job) {
        return lock.get(() -> Nanos.minus(job.deadline(), timebase.nanoTime()));
    }

    int compare(Job<?> left, Job<?> right) {
        return lock.get(() -> left.compareOrder(right));
    }

    boolean owesThread() {
        return owesThread;
    }

    /** Counts a worker in before its thread is started, unless another caller has met the need. */
    boolean hire(Worker worker) {
        return lock.get(() -> {
            if (!owesThread) {
                return false;
            }
            crew.hire(worker);
            reconcile();
            return true;
        });
    }

    /** Counts a worker out again, and says whether this failure is the first in a row. */
    boolean startFailed(@Nullable Worker worker) {
        lock.lock();
        try {
            if (worker != null && worker.thread == null) {
                crew.dismiss(worker);
            }
            boolean first = watch.startFailed(timebase.nanoTime());
            reconcile();
            return first;
        } finally {
            lock.unlock();
        }
    }

    void onStarvation(long threshold, Runnable warning) {
        lock.run(() -> {
            watch.warnAfter(threshold, warning);
            reconcile();
        });
    }

    /** Answers the watchdog's alarm. Returns the starvation warning if it is to run. */
    @Nullable
    Runnable ring() {
        lock.lock();
        try {
            watch.clear();
            long now = timebase.nanoTime();
            backlog.countUntil(now);
            Runnable warning = watch.ring(now);
            reconcile();
            return warning;
        } finally {
            lock.unlock();
        }
    }

    long lastIdle() {
        // The clock is read first, so that the answer is never later than the start of a saturation.
        return Math.min(timebase.nanoTime(), backlog.saturatedSince());
    }

    long waitedNanos() {
        return lock.get(() -> {
            countBacklog();
            return backlog.waited();
        });
    }

    long waitedAsCounted() {
        return backlog.waited();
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
            return new PoolStats(crew.size(), crew.active(), queue.size(), overdue, lag, agenda.completed());
        });
    }

    void retireAddedThreads() {
        lock.run(() -> {
            crew.forgetGrowth();
            reconcile();
        });
    }

    boolean isShutdown() {
        return shutdown;
    }

    void shutdown() {
        lock.run(() -> {
            countBacklog();
            agenda.cancelPeriodic();
            shutdown = true;
            reconcile();
        });
    }

    List<Runnable> shutdownNow() {
        return lock.get(() -> {
            countBacklog();
            List<Runnable> neverBegun = agenda.drain();
            shutdown = true;
            crew.interruptAll();
            reconcile();
            return neverBegun;
        });
    }

    List<Thread> leavingThreads() {
        return lock.get(() -> crew.leaving());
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
