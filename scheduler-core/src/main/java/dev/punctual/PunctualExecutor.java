package dev.punctual;

import dev.punctual.internal.pool.Pool;
import dev.punctual.internal.pool.PoolSettings;
import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.time.SystemTimebase;
import dev.punctual.internal.time.Timebase;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * A {@link ScheduledExecutorService} that stays exact and cheap with millions of tasks pending.
 *
 * <pre>{@code
 * ScheduledExecutorService timer = PunctualExecutor.create(1);
 * ScheduledFuture<?> timeout = timer.schedule(connection::close, 30, TimeUnit.SECONDS);
 * timeout.cancel(false);
 * }</pre>
 *
 * <p>No task starts early. Tasks start in order of deadline, then of arrival. A cancelled task is freed at once, and an
 * interrupt meant for one task never reaches the next. Threads start as tasks arrive, and sleep while nothing is due.
 *
 * <p>As in the JDK's executor, a periodic task ends when it throws, and {@link #shutdown} cancels periodic tasks and
 * lets delayed ones run. Unlike there, the failure of a periodic task, or of one given to {@link #execute}, is logged
 * to {@code dev.punctual}.
 */
public final class PunctualExecutor implements ScheduledExecutorService {

    private final Timebase timebase;
    private final Pool pool;

    private PunctualExecutor(Timebase timebase, Pool pool) {
        this.timebase = timebase;
        this.pool = pool;
    }

    /**
     * Returns an executor with a fixed number of threads.
     *
     * @throws IllegalArgumentException if the size is less than 1
     */
    public static PunctualExecutor create(int poolSize) {
        return builder().poolSize(poolSize).build();
    }

    /** Returns a builder whose defaults give one thread. */
    public static Builder builder() {
        return new Builder();
    }

    @Override
    public ScheduledFuture<?> schedule(Runnable command, long delay, TimeUnit unit) {
        return pool.run(deadlineAfter(delay, unit), command);
    }

    @Override
    public <V extends @Nullable Object> ScheduledFuture<V> schedule(Callable<V> callable, long delay, TimeUnit unit) {
        return pool.call(deadlineAfter(delay, unit), callable);
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable command, long initialDelay, long period, TimeUnit unit) {
        return pool.atFixedRate(deadlineAfter(initialDelay, unit), positiveNanos("period", period, unit), command);
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable command, long initialDelay, long delay, TimeUnit unit) {
        return pool.withFixedDelay(deadlineAfter(initialDelay, unit), positiveNanos("delay", delay, unit), command);
    }

    @Override
    public void execute(Runnable command) {
        pool.at(timebase.nanoTime(), command);
    }

    @Override
    public Future<?> submit(Runnable task) {
        return pool.run(timebase.nanoTime(), task);
    }

    @Override
    public <T extends @Nullable Object> Future<T> submit(Runnable task, T result) {
        return submit(Executors.callable(task, result));
    }

    @Override
    public <T extends @Nullable Object> Future<T> submit(Callable<T> task) {
        return pool.call(timebase.nanoTime(), task);
    }

    @Override
    public <T extends @Nullable Object> List<Future<T>> invokeAll(Collection<? extends Callable<T>> tasks)
            throws InterruptedException {
        return invokeAll(tasks, Nanos.NEVER, TimeUnit.NANOSECONDS);
    }

    @Override
    public <T extends @Nullable Object> List<Future<T>> invokeAll(
            Collection<? extends Callable<T>> tasks, long timeout, TimeUnit unit) throws InterruptedException {
        return new BulkInvocation<T>(pool, timebase, tasks).all(deadlineAfter(timeout, unit));
    }

    @Override
    public <T extends @Nullable Object> T invokeAny(Collection<? extends Callable<T>> tasks)
            throws InterruptedException, ExecutionException {
        try {
            return invokeAny(tasks, Nanos.NEVER, TimeUnit.NANOSECONDS);
        } catch (TimeoutException impossible) {
            throw new IllegalStateException("A wait with no limit timed out", impossible);
        }
    }

    @Override
    public <T extends @Nullable Object> T invokeAny(
            Collection<? extends Callable<T>> tasks, long timeout, TimeUnit unit)
            throws InterruptedException, ExecutionException, TimeoutException {
        return new BulkInvocation<T>(pool, timebase, tasks).any(deadlineAfter(timeout, unit));
    }

    @Override
    public void shutdown() {
        pool.shutdown();
    }

    /**
     * Rejects new tasks and interrupts those that are running.
     *
     * @return the futures of the tasks that were queued, in the order in which they would have run. They are not
     *     cancelled: cancel them or run them.
     */
    @Override
    public List<Runnable> shutdownNow() {
        return pool.shutdownNow();
    }

    @Override
    public boolean isShutdown() {
        return pool.isShutdown();
    }

    @Override
    public boolean isTerminated() {
        return pool.isTerminated();
    }

    @Override
    public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
        return pool.awaitTermination(unit.toNanos(timeout));
    }

    private long deadlineAfter(long delay, TimeUnit unit) {
        return Nanos.plus(timebase.nanoTime(), Math.max(0, unit.toNanos(delay)));
    }

    private static long positiveNanos(String name, long amount, TimeUnit unit) {
        if (amount <= 0) {
            throw new IllegalArgumentException("The " + name + " must be positive, but is " + amount + " " + unit);
        }
        return unit.toNanos(amount);
    }

    /** Settings for a {@link PunctualExecutor}. {@link #build} checks them. */
    public static final class Builder {

        private int poolSize = 1;
        private @Nullable Integer maxPoolSize;
        private Duration growAfter = PoolSettings.DEFAULT_GROW_AFTER;
        private Duration keepAlive = PoolSettings.DEFAULT_KEEP_ALIVE;
        private Duration spin = Duration.ZERO;
        private String threadNamePrefix = "punctual-";
        private @Nullable ThreadFactory threadFactory;
        private @Nullable Timebase timebase;

        private Builder() {}

        /** Sets the number of threads that the executor keeps: at least 1, which is the default. */
        public Builder poolSize(int poolSize) {
            this.poolSize = poolSize;
            return this;
        }

        /** Lets the executor add threads, up to this many in all, when due tasks wait. By default it adds none. */
        public Builder maxPoolSize(int maxPoolSize) {
            this.maxPoolSize = maxPoolSize;
            return this;
        }

        /** Sets how long a due task waits for a thread before one is added. The default is 100 ms. */
        public Builder growAfter(Duration growAfter) {
            this.growAfter = Objects.requireNonNull(growAfter, "growAfter");
            return this;
        }

        /** Sets how long an added thread stays after the executor last needed it. The default is 60 s. */
        public Builder keepAlive(Duration keepAlive) {
            this.keepAlive = Objects.requireNonNull(keepAlive, "keepAlive");
            return this;
        }

        /**
         * Makes one thread busy-wait for this long before each deadline, which trades CPU for starting within
         * microseconds. It must be longer than the system oversleeps: try 200 µs on Linux. The default is zero.
         */
        public Builder spin(Duration spin) {
            this.spin = Objects.requireNonNull(spin, "spin");
            return this;
        }

        /** Names the threads this prefix and a number. The default is {@code punctual-}. */
        public Builder threadNamePrefix(String threadNamePrefix) {
            this.threadNamePrefix = Objects.requireNonNull(threadNamePrefix, "threadNamePrefix");
            return this;
        }

        /**
         * Sets what makes, and names, the threads that run tasks. By default they are not daemons. If the factory
         * throws or returns null, tasks stay queued and it is asked again, after 100 ms at first and 5 s at most.
         */
        public Builder threadFactory(ThreadFactory threadFactory) {
            this.threadFactory = Objects.requireNonNull(threadFactory, "threadFactory");
            return this;
        }

        /**
         * Runs the executor on a clock that a test advances. Its threads are then daemons.
         *
         * @param time the virtual time
         * @return this builder
         */
        public Builder virtualTime(VirtualTime time) {
            return timebase(time.timebase());
        }

        Builder timebase(Timebase timebase) {
            this.timebase = timebase;
            return this;
        }

        /**
         * Returns a new executor, which has no thread until it gets a task.
         *
         * @throws IllegalArgumentException if the pool size is less than 1 or more than the maximum, or a duration is
         *     negative
         */
        public PunctualExecutor build() {
            Timebase time = timebase != null ? timebase : new SystemTimebase();
            ThreadFactory workers = threadFactory != null ? threadFactory : threadsNamed(threadNamePrefix, false);
            int maxSize = maxPoolSize != null ? maxPoolSize : poolSize;
            PoolSettings settings = new PoolSettings(poolSize, maxSize, growAfter, keepAlive, spin, false, workers);
            ThreadFactory watchdog = threadsNamed(threadNamePrefix + "watchdog-", true);
            return new PunctualExecutor(time, Pool.withOwnWatchdog(settings, time, watchdog));
        }

        private static ThreadFactory threadsNamed(String prefix, boolean daemon) {
            AtomicInteger made = new AtomicInteger();
            return body -> {
                Thread thread = new Thread(body, prefix + made.incrementAndGet());
                thread.setDaemon(daemon);
                return thread;
            };
        }
    }
}
