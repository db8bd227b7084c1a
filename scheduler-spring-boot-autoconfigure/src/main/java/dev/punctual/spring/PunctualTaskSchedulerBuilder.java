package dev.punctual.spring;

import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.TaskDecorator;
import org.springframework.util.ErrorHandler;

/**
 * Builds a {@link PunctualTaskScheduler}. It is immutable: each method returns a new builder. The auto-configured bean
 * holds the application's properties, decorator and customizers. Values are checked when a scheduler is built.
 */
public final class PunctualTaskSchedulerBuilder {

    private final List<PunctualTaskSchedulerCustomizer> settings;
    private final List<PunctualTaskSchedulerCustomizer> customizers;

    /** Makes a builder with every default. */
    public PunctualTaskSchedulerBuilder() {
        this(List.of(), List.of());
    }

    private PunctualTaskSchedulerBuilder(
            List<PunctualTaskSchedulerCustomizer> settings, List<PunctualTaskSchedulerCustomizer> customizers) {
        this.settings = settings;
        this.customizers = customizers;
    }

    /**
     * Sets the number of threads, or with virtual threads the most runs at once.
     *
     * @param poolSize 1 to 10,000; by default 1, or no limit with virtual threads
     * @return a new builder
     */
    public PunctualTaskSchedulerBuilder poolSize(int poolSize) {
        return with(scheduler -> scheduler.setPoolSize(poolSize));
    }

    /**
     * Lets the pool grow while due tasks wait.
     *
     * @param maxPoolSize 1 to 10,000; at or below the pool size, as by default, it does not grow
     * @return a new builder
     */
    public PunctualTaskSchedulerBuilder maxPoolSize(int maxPoolSize) {
        return with(scheduler -> scheduler.setMaxPoolSize(maxPoolSize));
    }

    /**
     * Sets how long a due task waits before the pool grows.
     *
     * @param growAfter 100 ms by default
     * @return a new builder
     */
    public PunctualTaskSchedulerBuilder growAfter(Duration growAfter) {
        return with(scheduler -> scheduler.setGrowAfter(growAfter));
    }

    /**
     * Sets how long a thread beyond the pool size is idle before it retires.
     *
     * @param keepAlive 60 s by default
     * @return a new builder
     */
    public PunctualTaskSchedulerBuilder keepAlive(Duration keepAlive) {
        return with(scheduler -> scheduler.setKeepAlive(keepAlive));
    }

    /**
     * Gives each run a virtual thread.
     *
     * @param virtualThreads true needs Java 21 or later
     * @return a new builder
     */
    public PunctualTaskSchedulerBuilder virtualThreads(boolean virtualThreads) {
        return with(scheduler -> scheduler.setVirtualThreads(virtualThreads));
    }

    /**
     * Sets how the names of threads begin.
     *
     * @param prefix {@code scheduling-} by default
     * @return a new builder
     */
    public PunctualTaskSchedulerBuilder threadNamePrefix(String prefix) {
        return with(scheduler -> scheduler.setThreadNamePrefix(prefix));
    }

    /**
     * Sets whether runs in progress are left to finish when the scheduler is destroyed.
     *
     * @param awaitTermination true never to interrupt them
     * @return a new builder
     */
    public PunctualTaskSchedulerBuilder awaitTermination(boolean awaitTermination) {
        return with(scheduler -> scheduler.setAwaitTermination(awaitTermination));
    }

    /**
     * Sets how long destruction waits for runs in progress.
     *
     * @param period zero, as by default, not to wait
     * @return a new builder
     */
    public PunctualTaskSchedulerBuilder awaitTerminationPeriod(Duration period) {
        return with(scheduler -> scheduler.setAwaitTerminationPeriod(period));
    }

    /**
     * Sets what makes the threads that run tasks, in place of virtual or numbered ones.
     *
     * @param factory called on demand
     * @return a new builder
     */
    public PunctualTaskSchedulerBuilder threadFactory(ThreadFactory factory) {
        return with(scheduler -> scheduler.setThreadFactory(factory));
    }

    /**
     * Sets the wall clock, whose zone applies to a cron task that is given none.
     *
     * @param clock the system's by default
     * @return a new builder
     */
    public PunctualTaskSchedulerBuilder clock(Clock clock) {
        return with(scheduler -> scheduler.setClock(clock));
    }

    /**
     * Sets the lifecycle phase.
     *
     * @param phase {@code Integer.MAX_VALUE / 2} by default, as for Spring's schedulers
     * @return a new builder
     */
    public PunctualTaskSchedulerBuilder phase(int phase) {
        return with(scheduler -> scheduler.setPhase(phase));
    }

    /**
     * Sets what wraps each task, together with its error handling.
     *
     * @param decorator null for none
     * @return a new builder
     */
    public PunctualTaskSchedulerBuilder taskDecorator(@Nullable TaskDecorator decorator) {
        return with(scheduler -> scheduler.setTaskDecorator(decorator));
    }

    /**
     * Sets what is told when a task fails and has no retry left.
     *
     * @param handler null to log the failure, and to fail a one-time task's future
     * @return a new builder
     */
    public PunctualTaskSchedulerBuilder errorHandler(@Nullable ErrorHandler handler) {
        return with(scheduler -> scheduler.setErrorHandler(handler));
    }

    /**
     * Replaces the customizers.
     *
     * @param customizers applied in this order, after everything else
     * @return a new builder
     */
    public PunctualTaskSchedulerBuilder customizers(PunctualTaskSchedulerCustomizer... customizers) {
        return customizers(List.of(customizers));
    }

    /**
     * Replaces the customizers.
     *
     * @param customizers applied in this order, after everything else
     * @return a new builder
     */
    public PunctualTaskSchedulerBuilder customizers(Iterable<? extends PunctualTaskSchedulerCustomizer> customizers) {
        return new PunctualTaskSchedulerBuilder(settings, append(List.of(), customizers));
    }

    /**
     * Adds customizers.
     *
     * @param customizers applied in this order, after everything else
     * @return a new builder
     */
    public PunctualTaskSchedulerBuilder additionalCustomizers(PunctualTaskSchedulerCustomizer... customizers) {
        return customizers(append(this.customizers, List.of(customizers)));
    }

    /**
     * Builds a scheduler.
     *
     * @return a new one, with no task and no thread yet
     * @throws IllegalArgumentException if a value is out of range
     */
    public PunctualTaskScheduler build() {
        return configure(new PunctualTaskScheduler());
    }

    /**
     * Applies this builder to a scheduler.
     *
     * @param <T> its type
     * @param scheduler one that has not been used
     * @return that scheduler
     * @throws IllegalArgumentException if a value is out of range
     */
    public <T extends PunctualTaskScheduler> T configure(T scheduler) {
        append(settings, customizers).forEach(step -> step.customize(scheduler));
        return scheduler;
    }

    PunctualTaskSchedulerBuilder with(PunctualTaskSchedulerCustomizer setting) {
        return new PunctualTaskSchedulerBuilder(append(settings, List.of(setting)), customizers);
    }

    private static List<PunctualTaskSchedulerCustomizer> append(
            List<PunctualTaskSchedulerCustomizer> first, Iterable<? extends PunctualTaskSchedulerCustomizer> then) {
        List<PunctualTaskSchedulerCustomizer> all = new ArrayList<>(first);
        then.forEach(all::add);
        return List.copyOf(all);
    }
}
