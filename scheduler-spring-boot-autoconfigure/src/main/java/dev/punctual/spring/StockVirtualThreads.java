package dev.punctual.spring;

import java.time.Clock;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.task.TaskSchedulingProperties;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.concurrent.SimpleAsyncTaskScheduler;
import org.springframework.util.ErrorHandler;

/**
 * As {@link StockThreadPool}, for the scheduler that Boot makes where {@code spring.threads.virtual.enabled} is set, and
 * its {@code SimpleAsyncTaskSchedulerCustomizer} beans.
 */
@SuppressWarnings("serial")
final class StockVirtualThreads extends SimpleAsyncTaskScheduler {

    private final StockThreadPool common;
    private final PunctualTaskScheduler target;
    private final TaskSchedulingProperties twins;
    private final StockSetterCalls calls;

    StockVirtualThreads(PunctualTaskScheduler target, TaskSchedulingProperties twins, StockSetterCalls calls) {
        this.calls = calls;
        this.common = new StockThreadPool(target, twins, calls);
        this.target = target;
        this.twins = twins;
    }

    @Override
    public void setConcurrencyLimit(int limit) {
        if (calls.applies(
                "concurrencyLimit",
                Integer.valueOf(limit).equals(twins.getSimple().getConcurrencyLimit()))) {
            target.core().configure(options -> options.poolSize = limit > 0 ? limit : null);
        }
    }

    @Override
    public void setTaskTerminationTimeout(long millis) {
        common.setAwaitTerminationMillis(millis);
    }

    @Override
    public void setThreadNamePrefix(@Nullable String prefix) {
        common.setThreadNamePrefix(prefix);
    }

    @Override
    public void setTaskDecorator(TaskDecorator decorator) {
        common.setTaskDecorator(decorator);
    }

    @Override
    public void setErrorHandler(ErrorHandler handler) {
        common.setErrorHandler(handler);
    }

    @Override
    public void setClock(Clock clock) {
        common.setClock(clock);
    }

    @Override
    public void setPhase(int phase) {
        common.setPhase(phase);
    }

    @Override
    public void setDaemon(boolean daemon) {
        common.setDaemon(daemon);
    }

    /** Boot's builder always says true, which must not undo {@code scheduling.pool.virtual-threads=false}. */
    @Override
    public void setVirtualThreads(boolean virtual) {
        if (calls.applies("virtualThreads", virtual)) {
            target.setVirtualThreads(virtual);
        }
    }

    @Override
    public void setThreadFactory(@Nullable ThreadFactory factory) {
        StockThreadPool.cannotHonour("setThreadFactory", "Spring ignores it with virtual threads too");
    }

    @Override
    public void setTargetTaskExecutor(Executor executor) {
        StockThreadPool.cannotHonour("setTargetTaskExecutor", "it runs tasks on its own threads");
    }

    @Override
    public void setRejectTasksWhenLimitReached(boolean reject) {
        if (reject) {
            StockThreadPool.cannotHonour("setRejectTasksWhenLimitReached(true)", "due tasks wait for their turn");
        }
    }
}
