package dev.punctual.internal.engine;

import dev.punctual.internal.pool.PoolSettings;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ThreadFactory;
import java.util.function.Function;

/**
 * What an engine is made with.
 *
 * @param dedicatedThreads gives the factory for a task's own thread, by the task's name
 * @param starvationWarning zero for no warning
 * @param clockCheckInterval zero for no check
 */
public record EngineSettings(
        PoolSettings pool,
        Map<String, PoolSettings> namedPools,
        ThreadFactory watchdogThreads,
        Function<String, ThreadFactory> dedicatedThreads,
        Duration starvationWarning,
        Duration clockCheckInterval) {}
