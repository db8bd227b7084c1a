package dev.punctual.spring.internal.registration;

import dev.punctual.internal.engine.Work;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.concurrent.ConcurrentTaskScheduler;
import org.springframework.util.ClassUtils;

/**
 * Gives a repeating task its span under the OpenTelemetry Java agent. The agent knows Spring's schedulers by class name:
 * it wraps the tasks that are passed to them, and their error handlers. So one of those schedulers is asked to schedule
 * the task on an executor that only keeps what it is given, and that is what runs.
 *
 * <p>The attempt goes in and the failure comes out through fields, since a task's calls never overlap.
 */
final class TracedWork implements Work {

    /** The agent puts its classes on the bootstrap class path. */
    static final boolean AGENT_IS_ATTACHED = ClassUtils.isPresent(
            "io.opentelemetry.javaagent.bootstrap.AgentInitializer", ClassLoader.getPlatformClassLoader());

    private final Runnable traced;
    private volatile @Nullable AttemptHandle attempt;
    private volatile @Nullable Throwable escaped;

    TracedWork(HandledWork work) {
        AtomicReference<@Nullable Runnable> kept = new AtomicReference<>();
        ConcurrentTaskScheduler springs = new ConcurrentTaskScheduler((ScheduledExecutorService) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {ScheduledExecutorService.class},
                (proxy, method, arguments) -> {
                    kept.set((Runnable) arguments[0]);
                    return null;
                }));
        springs.setErrorHandler(failure -> handle(work, failure));
        springs.scheduleWithFixedDelay(work.task(), Duration.ofDays(1));
        traced = Objects.requireNonNull(kept.get());
    }

    @Override
    public void run(AttemptHandle current) throws Throwable {
        attempt = current;
        escaped = null;
        traced.run();
        Throwable failure = escaped;
        if (failure != null) {
            throw failure;
        }
    }

    private void handle(HandledWork work, Throwable failure) {
        try {
            work.handle(failure, Objects.requireNonNull(attempt));
        } catch (Throwable unhandled) {
            escaped = unhandled;
        }
    }
}
