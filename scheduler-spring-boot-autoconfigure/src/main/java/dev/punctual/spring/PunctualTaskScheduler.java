package dev.punctual.spring;

import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.spring.internal.registration.SchedulerCore;
import dev.punctual.spring.internal.registration.SchedulerLifecycle;
import dev.punctual.spring.internal.registration.TaskNames;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanNameAware;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationContextAware;
import org.springframework.context.SmartLifecycle;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.concurrent.ExecutorConfigurationSupport;
import org.springframework.util.Assert;
import org.springframework.util.ErrorHandler;

/**
 * A {@link TaskScheduler} that accounts for every fire. It keeps the contract of Spring's
 * {@code ThreadPoolTaskScheduler}, but is no {@code Executor}: as one, it would be handed {@code @Async} work.
 *
 * <p>It needs no initialisation, and starts threads on demand. Set its threads and its clock before it is first used,
 * as a {@link PunctualTaskSchedulerCustomizer} does; later, those setters throw {@link IllegalStateException}. Outside
 * a context, end it with {@link #destroy()}.
 */
public class PunctualTaskScheduler
        implements TaskScheduler, SmartLifecycle, BeanNameAware, ApplicationContextAware, DisposableBean {

    private static final int MOST_THREADS = 10_000;

    private final SchedulerCore core = new SchedulerCore();
    private final SchedulerLifecycle lifecycle = new SchedulerLifecycle(core);
    private final TaskScheduler anonymous = core.schedulerFor(TaskSpec.ANONYMOUS);
    private volatile int phase = ExecutorConfigurationSupport.DEFAULT_PHASE;
    private volatile String beanName = "";

    /** Makes a scheduler with one thread. */
    public PunctualTaskScheduler() {}

    /**
     * Returns a view that gives its tasks a name. They then have their own ledger and meters, take the settings under
     * {@code scheduling.tasks.<name>} and {@code scheduling.defaults}, and answer to {@link TaskControl}.
     *
     * <pre>{@code
     * scheduler.named("cache-refresh").scheduleWithFixedDelay(cache::refresh, Duration.ofMinutes(5));
     * }</pre>
     *
     * @param name as for {@link TaskName}; tasks that share one are counted and steered together
     * @return a scheduler on the threads of this one
     * @throws IllegalArgumentException if the name is not valid
     */
    public TaskScheduler named(String name) {
        return core.schedulerFor(TaskNames.check(name));
    }

    @Override
    public @Nullable ScheduledFuture<?> schedule(Runnable task, Trigger trigger) {
        return anonymous.schedule(task, trigger);
    }

    @Override
    public ScheduledFuture<?> schedule(Runnable task, Instant startTime) {
        return anonymous.schedule(task, startTime);
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Instant startTime, Duration period) {
        return anonymous.scheduleAtFixedRate(task, startTime, period);
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Duration period) {
        return anonymous.scheduleAtFixedRate(task, period);
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, Instant startTime, Duration delay) {
        return anonymous.scheduleWithFixedDelay(task, startTime, delay);
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, Duration delay) {
        return anonymous.scheduleWithFixedDelay(task, delay);
    }

    @Override
    public Clock getClock() {
        return core.clock();
    }

    /**
     * Sets the number of threads, or with virtual threads the most runs at once.
     *
     * @param poolSize 1 to 10,000; by default 1, or no limit with virtual threads
     */
    public void setPoolSize(int poolSize) {
        checkThreads(poolSize, "pool size");
        core.configure(options -> options.poolSize = poolSize);
    }

    /**
     * Lets the pool grow while due tasks wait.
     *
     * @param maxPoolSize 1 to 10,000; at or below the pool size, as by default, it does not grow
     */
    public void setMaxPoolSize(int maxPoolSize) {
        checkThreads(maxPoolSize, "maximum pool size");
        core.configure(options -> options.maxPoolSize = maxPoolSize);
    }

    /**
     * Sets how long a due task waits before the pool grows.
     *
     * @param growAfter 100 ms by default
     */
    public void setGrowAfter(Duration growAfter) {
        checkNotNegative(growAfter, "grow-after time");
        core.configure(options -> options.growAfter = growAfter);
    }

    /**
     * Sets how long a thread beyond the pool size is idle before it retires.
     *
     * @param keepAlive 60 s by default
     */
    public void setKeepAlive(Duration keepAlive) {
        checkNotNegative(keepAlive, "keep-alive time");
        core.configure(options -> options.keepAlive = keepAlive);
    }

    /**
     * Gives each run a virtual thread. A task still never overlaps itself.
     *
     * @param virtualThreads true needs Java 21 or later
     */
    public void setVirtualThreads(boolean virtualThreads) {
        Assert.isTrue(!virtualThreads || Runtime.version().feature() >= 21, "Virtual threads need Java 21 or later");
        core.configure(options -> options.virtualThreads = virtualThreads);
    }

    /**
     * Sets how the names of threads begin.
     *
     * @param prefix {@code scheduling-} by default
     */
    public void setThreadNamePrefix(String prefix) {
        core.configure(options -> options.threads.setThreadNamePrefix(prefix));
    }

    /**
     * Sets whether runs in progress are left to finish when the scheduler is destroyed. By default they get the stop
     * phase of the closing context, and are then interrupted.
     *
     * @param awaitTermination true never to interrupt them
     */
    public void setAwaitTermination(boolean awaitTermination) {
        lifecycle.awaitTermination = awaitTermination;
    }

    /**
     * Sets how long destruction waits for runs in progress.
     *
     * @param period zero, as by default, not to wait
     */
    public void setAwaitTerminationPeriod(Duration period) {
        checkNotNegative(period, "await-termination period");
        lifecycle.awaitTerminationPeriod = period;
    }

    /**
     * Sets what wraps each task that is scheduled from now on, together with its error handling.
     *
     * @param decorator null for none
     */
    public void setTaskDecorator(@Nullable TaskDecorator decorator) {
        core.decorateWith(decorator);
    }

    /**
     * Sets what is told when a task that is scheduled from now on fails and has no retry left.
     *
     * @param handler null to log the failure, and to fail a one-time task's future
     */
    public void setErrorHandler(@Nullable ErrorHandler handler) {
        core.handleErrorsWith(handler);
    }

    /**
     * Sets what makes the threads that run tasks, in place of virtual or numbered ones.
     *
     * @param factory called on demand
     */
    public void setThreadFactory(ThreadFactory factory) {
        Assert.notNull(factory, "The thread factory must not be null");
        core.configure(options -> {
            options.threadFactory = factory;
            options.virtualThreads = false;
        });
    }

    /**
     * Sets the wall clock, whose zone applies to a cron task that is given none.
     *
     * @param clock the system's by default
     */
    public void setClock(Clock clock) {
        Assert.notNull(clock, "The clock must not be null");
        core.configure(options -> options.clock = clock);
    }

    /**
     * Sets the lifecycle phase.
     *
     * @param phase {@code Integer.MAX_VALUE / 2} by default, as for Spring's schedulers
     */
    public void setPhase(int phase) {
        this.phase = phase;
    }

    @Override
    public int getPhase() {
        return phase;
    }

    @Override
    public void setBeanName(String beanName) {
        this.beanName = beanName;
    }

    @Override
    public void setApplicationContext(ApplicationContext context) {
        core.join(context, beanName);
        lifecycle.closeWith(context);
    }

    @Override
    public void start() {
        lifecycle.start();
    }

    /** Pauses until {@link #start()}. Runs in progress go on, and a one-time task that falls due waits. */
    @Override
    public void stop() {
        lifecycle.stop(() -> {});
    }

    @Override
    public void stop(Runnable callback) {
        lifecycle.stop(callback);
    }

    @Override
    public boolean isRunning() {
        return lifecycle.isRunning();
    }

    /** Ends the scheduler for good. Tasks that are not running are cancelled, and new ones are rejected. */
    @Override
    public void destroy() {
        lifecycle.destroy();
    }

    SchedulerCore core() {
        return core;
    }

    SchedulerLifecycle lifecycle() {
        return lifecycle;
    }

    private static void checkThreads(int count, String what) {
        Assert.isTrue(
                count >= 1 && count <= MOST_THREADS, () -> "The " + what + " must be 1 to 10,000, but is " + count);
    }

    private static void checkNotNegative(Duration duration, String what) {
        Assert.isTrue(!duration.isNegative(), () -> "The " + what + " must not be negative, but is " + duration);
    }
}
