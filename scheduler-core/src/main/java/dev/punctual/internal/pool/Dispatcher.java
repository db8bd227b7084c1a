package dev.punctual.internal.pool;

import dev.punctual.internal.queue.DeadlineQueue;
import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.time.Timebase;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Every decision of a pool, under its one lock. Nothing here blocks or calls foreign code while
 * holding it, and a worker takes it once a run, to hand in one outcome and get the next job.
 *
 * <p>An interrupt can block, because it closes the channel that the thread is reading. So it is promised under the
 * lock and sent outside it. A worker takes no other job until the interrupts promised to it have been sent, and then
 * clears its flag. So an interrupt cannot reach the wrong task.
 *
 * <p>The paths that run for every task, or must work with no memory left, take the lock without a lambda.
 *
 * <p>A lock-free inbox in front of the queue was turned down: a cancelled task would stay until a worker came by.
 */
final class Dispatcher {

    final PoolReader reader;

    private final Timebase timebase;
    private final Runnable onTermination;
    private final BackoffLock lock = new BackoffLock();

    // Guarded by the lock.
    private final DeadlineQueue<Job<?>> queue;
    private final WorkerSet workers;
    private final Saturation saturation;
    private final PoolAlarm alarm;
    private final JobOutcomes outcomes;

    // Written under the lock. Anyone may read them.
    private volatile boolean needsThread;
    private volatile boolean shutdown;

    Dispatcher(
            PoolSettings settings,
            Timebase timebase,
            @Nullable Pool watchdog,
            Runnable onAlarm,
            Runnable onTermination) {
        this.timebase = timebase;
        this.onTermination = onTermination;
        this.queue = new DeadlineQueue<>(timebase.nanoTime());
        this.outcomes = new JobOutcomes(queue);
        this.workers = new WorkerSet(settings, timebase);
        this.saturation = new Saturation(queue);
        this.alarm = new PoolAlarm(watchdog, onAlarm, workers, saturation, Nanos.of(settings.growAfter()));
        this.reader = new PoolReader(timebase, lock, queue, workers, saturation, outcomes);
    }

    /** Takes the caller's latest reading of the clock, or {@link Nanos#NEVER}. It serves if the job was not due by then. */
    void add(Job<?> job, long deadline, long now) {
        lock.lock();
        try {
            if (shutdown) {
                throw new RejectedExecutionException("The executor has been shut down");
            }
            countWaitingBefore(deadline, now);
            enqueue(job, deadline);
        } finally {
            lock.unlock();
        }
    }

    void move(Wakeup wakeup, long deadline, long now) {
        lock.lock();
        try {
            if (wakeup.takenBy != null) {
                wakeup.nextDeadline = deadline;
            } else if (deadline != (wakeup.isQueued() ? wakeup.deadline() : Nanos.NEVER)) {
                countWaitingBefore(wakeup.isQueued() ? Math.min(deadline, wakeup.deadline()) : deadline, now);
                queue.remove(wakeup);
                if (deadline == Nanos.NEVER || shutdown) {
                    finishIfDrained();
                } else {
                    noteWaiting(wakeup, deadline, now);
                    enqueue(wakeup, deadline);
                }
            }
        } finally {
            lock.unlock();
        }
    }

    boolean cancel(Job<?> job, boolean interrupt) {
        JobRun interrupted;
        lock.lock();
        try {
            if (job.isDone()) {
                return false;
            }
            countWaiting();
            interrupted = interrupt ? job.currentRun() : null;
            outcomes.cancel(job);
            finishIfDrained();
            if (interrupted != null) {
                interrupted.expectInterrupt();
            }
        } finally {
            lock.unlock();
        }
        if (interrupted != null) {
            interrupted.interrupt(timebase);
        }
        return true;
    }

    int cancelIf(Predicate<Job<?>> matches) {
        return lock.get(() -> {
            countWaiting();
            int cancelled = outcomes.cancelIf(matches);
            reconcile();
            return cancelled;
        });
    }

    boolean replace(Thread stuck, BooleanSupplier stillRunning) {
        return lock.get(() -> {
            long now = timebase.nanoTime();
            saturation.countUntil(now);
            if (!stillRunning.getAsBoolean() || !workers.replace(stuck, now)) {
                return false;
            }
            saturation.endUnlessDue(now);
            reconcile();
            return true;
        });
    }

    /** Takes in the worker's last outcome, and gives it a job or a time to wake. Returns false if it is to exit. */
    boolean nextStep(Worker worker) {
        lock.lockPromptly();
        try {
            if (worker.removed) {
                reconcile();
                return false;
            }
            if (worker.thread == null) {
                worker.thread = Thread.currentThread();
                alarm.startSucceeded();
            }
            boolean interruptPending = worker.run.isInterruptPending();
            Thread.interrupted();
            if (interruptPending) {
                worker.wakeTime = Nanos.NEVER;
                return true;
            }
            long now = timebase.nanoTime();
            saturation.countUntil(now);
            if (worker.run.job instanceof Wakeup wakeup && wakeup.nextDeadline != Nanos.NEVER) {
                noteWaiting(wakeup, wakeup.nextDeadline, now);
                workers.expectTask();
            }
            if (worker.run.job != null) {
                workers.wakeLeaderBy(outcomes.settle(worker.run, now, !shutdown));
                workers.endRun(worker, now);
            }
            if (worker.replaced) {
                workers.remove(worker);
            } else if (!worker.following) {
                assign(worker, now);
            }
            if (workers.isSaturated()) {
                saturation.begin(now);
            }
            reconcile();
            return !worker.removed;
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
            countWaiting();
            outcomes.begin(job, run);
            finishIfDrained();
            return true;
        });
    }

    void release(JobRun run) {
        lock.run(() -> {
            countWaiting();
            workers.wakeLeaderBy(outcomes.settle(run, timebase.nanoTime(), !shutdown));
            reconcile();
        });
    }

    boolean await(Job<?> job, long nanos) throws InterruptedException {
        return timebase.await(lock.get(() -> outcomes.latchFor(job)), nanos);
    }

    boolean needsThread() {
        return needsThread;
    }

    /** Counts a worker in before its thread is started, unless another caller has met the need. */
    boolean addWorker(Worker worker) {
        return lock.get(() -> {
            if (!needsThread) {
                return false;
            }
            workers.add(worker);
            reconcile();
            return true;
        });
    }

    /** Counts a worker out again, and says whether this failure is the first in a row. */
    boolean startFailed(@Nullable Worker worker) {
        lock.lock();
        try {
            if (worker != null && worker.thread == null) {
                workers.remove(worker);
            }
            boolean first = alarm.startFailed(timebase.nanoTime());
            reconcile();
            return first;
        } finally {
            lock.unlock();
        }
    }

    void onStarvation(long threshold, Runnable warning) {
        lock.run(() -> {
            alarm.warnAfter(threshold, warning);
            reconcile();
        });
    }

    /** Answers the watchdog's alarm. Returns the starvation warning if it is to run. */
    @Nullable
    Runnable handleAlarm() {
        lock.lock();
        try {
            alarm.clear();
            long now = timebase.nanoTime();
            saturation.countUntil(now);
            Runnable warning = alarm.handle(now);
            reconcile();
            return warning;
        } finally {
            lock.unlock();
        }
    }

    boolean isShutdown() {
        return shutdown;
    }

    void shutdown() {
        lock.run(() -> {
            countWaiting();
            outcomes.cancelIf(Job::isPeriodic);
            shutdown = true;
            reconcile();
        });
    }

    List<Runnable> shutdownNow() {
        return lock.get(() -> {
            countWaiting();
            List<Runnable> neverBegun = outcomes.drain();
            shutdown = true;

            reconcile();
            return neverBegun;
        });
    }

    /** Interrupts each run in progress on the given executor. Call it after {@link #shutdownNow}, when none can begin. */
    void interruptAll(Executor sender) {
        for (JobRun run : lock.get(workers::runsInProgress)) {
            if (lock.get(run::expectInterruptIfRunning)) {
                sender.execute(() -> run.interrupt(timebase));
            }
        }
    }

    void useRunner(JobRunner<?> runner) {
        if (!outcomes.hasRunner(runner)) {
            lock.run(() -> outcomes.setRunner(runner));
        }
    }

    JobRunner<?> runner() {
        return outcomes.runner();
    }

    private void assign(Worker worker, long now) {
        if (workers.hasHadItsRun(worker)) {

            saturation.endUnlessDue(now);
            workers.remove(worker);
            return;
        }
        Job<?> job = queue.peekDue(now);
        if (job != null) {
            outcomes.begin(job, worker.run);
            worker.run.beganAt = now;
            workers.beginRun(worker);
            return;
        }
        saturation.end();
        if (isDrained() || workers.retire(now)) {
            workers.remove(worker);
        } else if (workers.leadOrFollow(worker)) {
            queue.tidy();
            long wakeTime = Math.min(queue.wakeTime(), workers.retirementTime());
            worker.wakeTime = wakeTime <= now ? Worker.AT_ONCE : wakeTime;
        }
    }

    private void enqueue(Job<?> job, long deadline) {
        workers.wakeLeaderBy(outcomes.add(job, deadline));
        workers.expectTask();
        reconcile();
    }

    private void noteWaiting(Wakeup wakeup, long deadline, long now) {
        if (deadline > now) {
            wakeup.waitedWhenQueued = saturation.waited();
        }
    }

    /** The caller's reading of the clock serves if the job was not due by then. */
    private void countWaitingBefore(long deadline, long now) {
        if (deadline > now) {
            saturation.countUntil(now);
        } else {
            countWaiting();
        }
    }

    private void countWaiting() {
        if (saturation.isSaturated()) {
            saturation.countUntil(timebase.nanoTime());
        }
    }

    /** Brings the alarm, the need for threads and termination into line with whatever has just changed. */
    private void reconcile() {
        if (finishIfDrained()) {
            return;
        }
        if (alarm.isStartFailing() && !workers.hasIdle()) {
            saturation.begin(timebase.nanoTime());
        }
        alarm.review();
        boolean needed = workers.needsThread(!queue.isEmpty()) && !alarm.isBackingOff();
        if (needed != needsThread) {
            needsThread = needed;
        }
    }

    private boolean finishIfDrained() {
        if (!isDrained()) {
            return false;
        }
        needsThread = false;
        alarm.clear();
        workers.wakeLeaderBy(Worker.AT_ONCE);
        if (workers.size() + workers.replaced() == 0) {
            onTermination.run();
        }
        return true;
    }

    private boolean isDrained() {
        return shutdown && queue.isEmpty();
    }
}
