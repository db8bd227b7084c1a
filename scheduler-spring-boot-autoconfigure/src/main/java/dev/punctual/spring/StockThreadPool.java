package dev.punctual.spring;

import dev.punctual.internal.log.Log;
import java.time.Clock;
import java.time.Duration;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.task.TaskSchedulingProperties;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.util.ErrorHandler;

/**
 * What Boot's builder and {@code ThreadPoolTaskSchedulerCustomizer} beans configure in place of Spring's scheduler. It
 * runs nothing, and passes each setting on to ours.
 */
@SuppressWarnings("serial")
final class StockThreadPool extends ThreadPoolTaskScheduler {

    private final PunctualTaskScheduler target;
    private final TaskSchedulingProperties twins;
    private final StockSetterCalls calls;

    StockThreadPool(PunctualTaskScheduler target, TaskSchedulingProperties twins, StockSetterCalls calls) {
        this.calls = calls;
        this.target = target;
        this.twins = twins;
    }

    static void cannotHonour(String call, String reason) {
        Log.warn("A customizer of Spring's scheduler calls " + call + ", which has no effect on Punctual's: " + reason
                + ".");
    }

    @Override
    public void setPoolSize(int size) {
        super.setPoolSize(size);
        if (calls.applies("poolSize", size == twins.getPool().getSize())) {
            target.setPoolSize(size);
        }
    }

    @Override
    public void setThreadNamePrefix(@Nullable String prefix) {
        super.setThreadNamePrefix(prefix);
        if (calls.applies("threadNamePrefix", getThreadNamePrefix().equals(twins.getThreadNamePrefix()))) {
            target.setThreadNamePrefix(getThreadNamePrefix());
        }
    }

    @Override
    public void setWaitForTasksToCompleteOnShutdown(boolean wait) {
        if (calls.applies("awaitTermination", wait == twins.getShutdown().isAwaitTermination())) {
            target.setAwaitTermination(wait);
        }
    }

    @Override
    public void setAwaitTerminationSeconds(int seconds) {
        setAwaitTerminationMillis(seconds * 1000L);
    }

    @Override
    public void setAwaitTerminationMillis(long millis) {
        Duration twin = twins.getShutdown().getAwaitTerminationPeriod();
        if (calls.applies("awaitTerminationPeriod", twin != null && twin.toMillis() == millis)) {
            target.setAwaitTerminationPeriod(Duration.ofMillis(Math.max(0, millis)));
        }
    }

    @Override
    public void setTaskDecorator(TaskDecorator decorator) {
        target.setTaskDecorator(decorator);
    }

    @Override
    public void setErrorHandler(ErrorHandler handler) {
        target.setErrorHandler(handler);
    }

    @Override
    public void setClock(Clock clock) {
        super.setClock(clock);
        target.setClock(clock);
    }

    @Override
    public void setPhase(int phase) {
        super.setPhase(phase);
        target.setPhase(phase);
    }

    /** Spring keeps to the pool's size with virtual threads too. */
    @Override
    public void setVirtualThreads(boolean virtual) {
        target.core().configure(options -> options.poolSize = options.poolSizeInForce());
        target.setVirtualThreads(virtual);
    }

    @Override
    public void setThreadFactory(@Nullable ThreadFactory factory) {
        if (factory != null) {
            target.setThreadFactory(factory);
        }
    }

    @Override
    public void setDaemon(boolean daemon) {
        super.setDaemon(daemon);
        target.core().configure(options -> options.threads.setDaemon(daemon));
    }

    @Override
    public void setThreadPriority(int priority) {
        super.setThreadPriority(priority);
        target.core().configure(options -> options.threads.setThreadPriority(priority));
    }

    @Override
    public void setThreadGroupName(String name) {
        setThreadGroup(new ThreadGroup(name));
    }

    @Override
    public void setThreadGroup(@Nullable ThreadGroup group) {
        super.setThreadGroup(group);
        target.core().configure(options -> options.threads.setThreadGroup(group));
    }

    @Override
    public void setAcceptTasksAfterContextClose(boolean accept) {
        target.lifecycle().acceptTasksAfterContextClose = accept;
    }

    @Override
    public void setExecuteExistingDelayedTasksAfterShutdownPolicy(boolean run) {
        target.lifecycle().runDelayedAfterShutdown = run;
    }

    @Override
    public void setContinueExistingPeriodicTasksAfterShutdownPolicy(boolean run) {
        target.lifecycle().continuePeriodicAfterShutdown = run;
    }

    @Override
    public void setRemoveOnCancelPolicy(boolean remove) {
        if (!remove) {
            cannotHonour("setRemoveOnCancelPolicy(false)", "a cancelled task is always freed at once");
        }
    }

    @Override
    public void setRejectedExecutionHandler(@Nullable RejectedExecutionHandler handler) {
        cannotHonour("setRejectedExecutionHandler", "after shutdown it always throws TaskRejectedException");
    }

    @Override
    public void initialize() {
        cannotHonour("initialize()", "the JDK executor that it makes is given no task");
        super.initialize();
    }
}
