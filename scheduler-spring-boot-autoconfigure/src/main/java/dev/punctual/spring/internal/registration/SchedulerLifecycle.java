package dev.punctual.spring.internal.registration;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.log.Log;
import java.time.Duration;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.event.ContextClosedEvent;

/**
 * Stop, start, close and destruction, in the steps of Spring's {@code ExecutorConfigurationSupport}. Spring calls these
 * from several threads, one after another, so each field is volatile and no lock is needed.
 */
public final class SchedulerLifecycle {

    /** Idle threads end within moments of being told to; this only bounds the wait for that. */
    private static final Duration IDLE_THREADS_END = Duration.ofSeconds(1);

    public volatile boolean awaitTermination;
    public volatile Duration awaitTerminationPeriod = Duration.ZERO;
    public volatile boolean acceptTasksAfterContextClose;
    public volatile boolean runDelayedAfterShutdown;
    public volatile boolean continuePeriodicAfterShutdown;

    private final EngineAccess access;
    private volatile boolean running = true;
    private volatile boolean shutsDownLate;

    public SchedulerLifecycle(EngineAccess access) {
        this.access = access;
    }

    public boolean isRunning() {
        return running;
    }

    public void start() {
        access.engine().start();
        running = true;
    }

    public void stop(Runnable whenNoRunIsLeft) {
        if (shutsDownLate) {
            whenNoRunIsLeft.run();
            return;
        }
        running = false;
        access.engine().stop(whenNoRunIsLeft);
    }

    /** Listens for the close of this context alone, though that of a child is published here too. */
    public void closeWith(ApplicationContext context) {
        if (context instanceof ConfigurableApplicationContext configurable) {
            configurable.addApplicationListener(new ApplicationListener<ContextClosedEvent>() {
                @Override
                public void onApplicationEvent(ContextClosedEvent event) {
                    if (context.equals(event.getApplicationContext())) {
                        contextClosed();
                    }
                }
            });
        }
    }

    /** The stop that follows waits for the runs in progress. */
    private void contextClosed() {
        if (awaitTermination || acceptTasksAfterContextClose) {
            shutsDownLate = true;
        } else {
            access.engine().shutdown(runDelayedAfterShutdown, continuePeriodicAfterShutdown);
        }
    }

    public void destroy() {
        running = false;
        Engine engine = access.engine();
        if (awaitTermination) {
            engine.shutdown(runDelayedAfterShutdown, continuePeriodicAfterShutdown);
        } else {
            engine.shutdownNow();
        }
        try {
            awaitThreads(engine);
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
        }
    }

    private void awaitThreads(Engine engine) throws InterruptedException {
        Duration period = awaitTerminationPeriod;
        if (period.compareTo(Duration.ZERO) > 0) {
            if (!engine.awaitTermination(period)) {
                Log.warn("Tasks are still running after the await-termination-period of " + Log.brief(period)
                        + ". Shutdown goes on without them.");
            }
        } else if (!engine.hasRunOnThread() && engine.stats().depth() == 0) {
            engine.awaitTermination(IDLE_THREADS_END);
        }
    }
}
