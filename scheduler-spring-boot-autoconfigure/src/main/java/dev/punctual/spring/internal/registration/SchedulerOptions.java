package dev.punctual.spring.internal.registration;

import dev.punctual.internal.engine.EngineSettings;
import dev.punctual.internal.pool.PoolSettings;
import dev.punctual.internal.time.SystemTimebase;
import dev.punctual.internal.time.Timebase;
import dev.punctual.spring.internal.config.PunctualProperties;
import java.time.Clock;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.VirtualThreadTaskExecutor;
import org.springframework.util.ClassUtils;
import org.springframework.util.CustomizableThreadCreator;

/** What an engine is made from. One thread fills it in; it is read when the engine is made, and never again. */
public final class SchedulerOptions {

    /** The name prefix, priority, group and daemon flag of platform threads. */
    public final CustomizableThreadCreator threads = new CustomizableThreadCreator("scheduling-");

    /** Null for one platform thread, or no limit on virtual ones. */
    public @Nullable Integer poolSize;

    public int maxPoolSize = 1;
    public Duration growAfter = Duration.ofMillis(100);
    public Duration keepAlive = Duration.ofSeconds(60);
    public boolean virtualThreads;
    public @Nullable ThreadFactory threadFactory;
    public @Nullable ClassLoader classLoader = ClassUtils.getDefaultClassLoader();
    public Map<String, PunctualProperties.Pool> namedPools = Map.of();

    public Duration starvationWarning = Duration.ofSeconds(2);
    public Duration clockCheckInterval = Duration.ofSeconds(1);
    public Clock clock = Clock.systemDefaultZone();

    /** Virtual time, which takes the place of the clock. */
    public @Nullable Timebase timebase;

    public int poolSizeInForce() {
        return Objects.requireNonNullElse(poolSize, virtualThreads ? Integer.MAX_VALUE : 1);
    }

    Clock clockInForce() {
        return timebase == null ? clock : timebase.clock();
    }

    Timebase timebaseInForce() {
        return timebase == null ? new SystemTimebase(clock) : timebase;
    }

    EngineSettings toEngineSettings() {
        int size = poolSizeInForce();
        int maxSize = virtualThreads ? size : Math.max(size, maxPoolSize);
        PoolSettings pool = new PoolSettings(
                size, maxSize, growAfter, keepAlive, Duration.ZERO, virtualThreads, withClassLoader(workers()));
        Function<String, ThreadFactory> dedicated =
                task -> withClassLoader(threadFactory == null ? named(task, threads.isDaemon()) : threadFactory);
        // Virtual threads are daemons, so with them it falls to the watchdog to keep the process alive.
        ThreadFactory watchdog = withClassLoader(named("watchdog", threads.isDaemon() || !virtualThreads));
        Map<String, PoolSettings> named = new LinkedHashMap<>();
        namedPools.forEach((name, settings) -> named.put(name, namedPool(name, settings)));
        return new EngineSettings(pool, named, watchdog, dedicated, starvationWarning, clockCheckInterval);
    }

    private PoolSettings namedPool(String name, PunctualProperties.Pool pool) {
        AtomicInteger made = new AtomicInteger();
        ThreadFactory platform = threadFactory == null
                ? body -> named(name + "-" + made.incrementAndGet(), threads.isDaemon())
                        .newThread(body)
                : threadFactory;
        ThreadFactory factory = pool.virtualThreads()
                ? new VirtualThreadTaskExecutor(threads.getThreadNamePrefix() + name + "-").getVirtualThreadFactory()
                : platform;
        return new PoolSettings(
                pool.size(),
                pool.maxSize(),
                pool.growAfter(),
                pool.keepAlive(),
                Duration.ZERO,
                pool.virtualThreads(),
                withClassLoader(factory));
    }

    private ThreadFactory workers() {
        if (virtualThreads) {
            return new VirtualThreadTaskExecutor(threads.getThreadNamePrefix()).getVirtualThreadFactory();
        }
        return threadFactory == null ? threads::createThread : threadFactory;
    }

    private ThreadFactory named(String suffix, boolean daemon) {
        return body -> {
            Thread thread = new Thread(threads.getThreadGroup(), body, threads.getThreadNamePrefix() + suffix);
            thread.setDaemon(daemon);
            thread.setPriority(threads.getThreadPriority());
            return thread;
        };
    }

    /** A thread would inherit the loader of whoever happens to start it. One that a factory chose is kept. */
    private ThreadFactory withClassLoader(ThreadFactory factory) {
        ClassLoader loader = classLoader;
        return body -> {
            Thread thread = factory.newThread(body);
            if (thread != null && inheritedItsLoader(thread)) {
                thread.setContextClassLoader(loader);
            }
            return thread;
        };
    }

    @SuppressWarnings("ReferenceEquality")
    private static boolean inheritedItsLoader(Thread thread) {
        return thread.getContextClassLoader() == Thread.currentThread().getContextClassLoader();
    }
}
