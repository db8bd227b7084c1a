package dev.punctual.internal.pool;

import dev.punctual.internal.log.Log;
import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.time.SystemTimebase;
import dev.punctual.internal.time.Timebase;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs work at deadlines on a {@link Timebase}: never early, in order of deadline, then of arrival. A deadline may be in
 * the past, and keeps its place in that order.
 *
 * <p>{@link Dispatcher} makes the decisions, under one lock. This class does what must happen outside it: starting
 * threads, logging and waiting. No thread exists before the first task, and none wakes while nothing is due.
 */
public final class Pool {

    /** A field, so that it exists before memory runs out. */
    private static final String START_FAILED =
            "Could not start a thread. Tasks stay queued, and it will be tried again";

    private final PoolSettings settings;
    private final Timebase timebase;
    private final Timebase.ThreadRole role;
    private final @Nullable Pool watchdog;
    private final boolean ownsWatchdog;
    private final Dispatcher dispatcher;
    private final CountDownLatch terminated = new CountDownLatch(1);

    /**
     * Makes a pool.
     *
     * @param watchdog a pool that runs no long task, which the caller shuts down. Without one this pool neither grows
     *     nor warns, and after a failure it tries to start a thread again only at the next {@link #ensureWorkers}.
     */
    public Pool(PoolSettings settings, Timebase timebase, Timebase.ThreadRole role, @Nullable Pool watchdog) {
        this(settings, timebase, role, watchdog, false);
    }

    private Pool(
            PoolSettings settings,
            Timebase timebase,
            Timebase.ThreadRole role,
            @Nullable Pool watchdog,
            boolean ownsWatchdog) {
        this.settings = settings;
        this.timebase = timebase;
        this.role = role;
        this.watchdog = watchdog;
        this.ownsWatchdog = ownsWatchdog;
        this.dispatcher = new Dispatcher(settings, timebase, watchdog, this::onAlarm, this::terminate);
        Log.prepare();
    }

    /** Makes a pool with a watchdog of its own, which starts only if it is needed and ends with the pool. */
    public static Pool withOwnWatchdog(PoolSettings settings, Timebase timebase, ThreadFactory watchdogThreads) {
        Pool watchdog = new Pool(PoolSettings.fixed(1, watchdogThreads), timebase, Timebase.ThreadRole.WATCHDOG, null);
        return new Pool(settings, timebase, Timebase.ThreadRole.WORKER, watchdog, true);
    }

    /**
     * Runs the work at the deadline, and logs what it throws.
     *
     * @throws RejectedExecutionException after shutdown
     */
    public ScheduledFuture<?> at(long deadline, Runnable work) {
        return start(new Job.Unobserved(dispatcher, work), deadline);
    }

    /**
     * Is {@link #at} for a caller that holds a lock: it calls no foreign code. Call {@link #ensureWorkers} afterwards,
     * outside the lock.
     */
    public ScheduledFuture<?> enqueue(long deadline, Runnable work) {
        Job<?> job = new Job.Unobserved(dispatcher, work);
        dispatcher.add(job, deadline, Nanos.NEVER);
        return job;
    }

    /** Returns a place for work that is queued again and again. It is not in the queue yet. */
    public Wakeup wakeup(Wakeup.Handler action) {
        return new Wakeup(dispatcher, action);
    }

    /** Runs the work at the deadline. What it throws goes to the future alone. */
    public ScheduledFuture<?> run(long deadline, Runnable work) {
        return start(new Job.OfRunnable(dispatcher, work), deadline);
    }

    /**
     * Has the runner run the work at the deadline. What it throws goes to the future alone.
     *
     * @throws IllegalArgumentException if this pool has been given another runner before
     */
    public <W> ScheduledFuture<?> run(long deadline, W work, JobRunner<W> runner) {
        dispatcher.useRunner(runner);
        return start(new Job.OfRunner(dispatcher, work), deadline);
    }

    /** Returns how many of the runner's jobs are queued, due or not, in constant time. */
    public int queuedFor(JobRunner<?> runner) {
        return dispatcher.reader.queuedFor(runner);
    }

    /** Cancels the runner's queued jobs whose deadline is later than the given time, and returns how many. */
    public int cancelAll(JobRunner<?> runner, long dueAfter) {
        return queuedFor(runner) == 0
                ? 0
                : dispatcher.cancelIf(job -> job instanceof Job.OfRunner && job.deadline() > dueAfter);
    }

    /**
     * Stops counting a stuck run against this pool, which starts a thread in its place. The stuck thread ends when its
     * run returns, and termination waits for that. Call it outside every lock.
     *
     * @param stillRunning says whether the run that is meant is still on that thread. It is asked under the pool's lock,
     *     where the thread cannot take its next job, so it must only read a field.
     * @return false if nothing was done: the run has ended, was replaced before, or is on no thread of this pool
     */
    public boolean replace(Thread stuck, BooleanSupplier stillRunning) {
        boolean replaced = dispatcher.replace(stuck, stillRunning);
        ensureWorkers();
        return replaced;
    }

    /** Calls the work at the deadline. What it returns or throws goes to the future alone. */
    public <V extends @Nullable Object> ScheduledFuture<V> call(long deadline, Callable<V> work) {
        return start(new Job.OfCallable<>(dispatcher, work), deadline);
    }

    /** Runs the work a period after each deadline, until it throws, is cancelled or the pool shuts down. */
    public ScheduledFuture<?> atFixedRate(long firstDeadline, long period, Runnable work) {
        return start(new Job.Periodic(dispatcher, work, period, true), firstDeadline);
    }

    /** Runs the work a delay after the end of each run, until it throws, is cancelled or the pool shuts down. */
    public ScheduledFuture<?> withFixedDelay(long firstDeadline, long delay, Runnable work) {
        return start(new Job.Periodic(dispatcher, work, delay, false), firstDeadline);
    }

    /** Starts any thread that this pool or its watchdog is short of, and says whether it tried to. It does not throw. */
    public boolean ensureWorkers() {
        boolean wasShort = dispatcher.needsThread();
        boolean started = wasShort;
        while (started && dispatcher.needsThread()) {
            started = startWorker();
        }
        return (watchdog != null && watchdog.ensureWorkers()) || wasShort;
    }

    /** Returns the configured size. */
    public int size() {
        return settings.size();
    }

    public PoolStats stats() {
        return dispatcher.reader.stats();
    }

    /**
     * Returns the latest time at which the pool had a thread to spare, which is now if it has one. A thread that it was
     * still free to start within its size counts, unless the last start failed. One added by growth does not, nor does a worker that goes straight
     * from one due task to the next. Takes no lock.
     */
    public long lastIdle() {
        return dispatcher.reader.lastIdle();
    }

    /** Returns the total time in which some due task was waiting while every thread was busy, by a recent time. */
    public long waitedBy(long now) {
        return dispatcher.reader.waitedBy(now);
    }

    /**
     * Is {@link #waitedBy} as of the latest change to the queue, for a caller that has just queued work or been given
     * a thread. Takes no lock and reads no clock.
     */
    public long waitedAsCounted() {
        return dispatcher.reader.waitedAsCounted();
    }

    /**
     * Runs the alarm on the watchdog once the oldest due task has waited this long with every thread busy, and again at
     * that interval while it lasts.
     */
    public void onStarvation(Duration threshold, Runnable alarm) {
        if (threshold.isNegative() || threshold.isZero()) {
            throw new IllegalArgumentException("The starvation threshold must be positive, but is " + threshold);
        }
        dispatcher.onStarvation(Nanos.of(threshold), alarm);
        ensureWorkers();
    }

    /** Returns the work of the oldest tasks that are due and waiting, oldest first. */
    public List<Runnable> overdue(int max) {
        return dispatcher.reader.overdue(max);
    }

    /** Rejects new work and cancels periodic work. The rest runs at its deadline. */
    public void shutdown() {
        dispatcher.shutdown();
        ensureWorkers();
    }

    /** Rejects new work, interrupts what runs, and returns the futures of what was queued, in order, not cancelled. */
    public List<Runnable> shutdownNow() {
        List<Runnable> neverBegun = dispatcher.shutdownNow();
        dispatcher.interruptAll(Runnable::run);
        return neverBegun;
    }

    /** Is {@link #shutdownNow} for a caller that must not wait for an interrupt that blocks. */
    public List<Runnable> shutdownNowAside() {
        List<Runnable> neverBegun = dispatcher.shutdownNow();
        dispatcher.interruptAll(timebase::runAside);
        return neverBegun;
    }

    public boolean isShutdown() {
        return dispatcher.isShutdown();
    }

    public boolean isTerminated() {
        return terminated.getCount() == 0;
    }

    /** Waits for the last run to end after a shutdown, and then for the threads themselves. */
    public boolean awaitTermination(long nanos) throws InterruptedException {
        if (!isTerminated() && !timebase.await(terminated, nanos)) {
            return false;
        }
        // A removed worker has only to return, but a thread factory may have wrapped it in anything.
        long patience = Math.max(0, Math.min(nanos, Nanos.SECOND));
        long began = System.nanoTime();
        for (Thread thread : dispatcher.reader.leavingThreads()) {
            TimeUnit.NANOSECONDS.timedJoin(thread, patience - (System.nanoTime() - began));
        }
        if (ownsWatchdog && watchdog != null) {
            watchdog.awaitTermination(patience);
        }
        return true;
    }

    private <J extends Job<?>> J start(J job, long deadline) {
        dispatcher.add(job, deadline, Nanos.NEVER);
        ensureWorkers();
        return job;
    }

    private boolean startWorker() {
        Worker worker = null;
        try {
            long spin = timebase instanceof SystemTimebase ? Nanos.of(settings.spin()) : 0;
            worker = new Worker(this, dispatcher, timebase, spin);
            if (dispatcher.addWorker(worker)) {
                timebase.start(settings.threads(), worker, role);
            }
            return true;
        } catch (Throwable failure) {
            if (dispatcher.startFailed(worker)) {
                Log.error(START_FAILED, failure);
            }
            return false;
        }
    }

    private void onAlarm() {
        Runnable warning = dispatcher.handleAlarm();
        ensureWorkers();
        if (warning != null) {
            warning.run();
        }
    }

    /** Runs under the dispatcher's lock, perhaps more than once. */
    private void terminate() {
        if (ownsWatchdog && watchdog != null) {
            watchdog.dispatcher.shutdown();
        }
        terminated.countDown();
    }
}
