package dev.punctual.spring.internal.config;

import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.core.env.Environment;

/**
 * The settings that belong to no task, checked, and with Boot's twins and the defaults filled in.
 *
 * @param enabled whether {@code @Scheduled} methods and {@code SchedulingConfigurer} tasks run
 * @param pools the pools beside the main one, by name
 * @param clockCheckInterval zero if the wall clock is not checked
 */
public record PunctualProperties(
        boolean enabled,
        Pool pool,
        Map<String, Pool> pools,
        String threadNamePrefix,
        Shutdown shutdown,
        StartOn startOn,
        Duration starvationWarning,
        Duration clockCheckInterval,
        boolean watchOtherSchedulers,
        State state,
        Cluster cluster) {

    /**
     * The threads.
     *
     * @param size with virtual threads, the most runs at once, which is {@link #UNBOUNDED} unless a limit is set
     * @param maxSize at least {@code size}; with virtual threads, equal to it
     * @param virtualThreads true only on a JVM that has them
     */
    public record Pool(int size, int maxSize, Duration growAfter, Duration keepAlive, boolean virtualThreads) {

        public static final int UNBOUNDED = Integer.MAX_VALUE;
    }

    /** As Boot's {@code spring.task.scheduling.shutdown}. */
    public record Shutdown(
            boolean awaitTermination, @Nullable Duration awaitTerminationPeriod) {}

    /**
     * What node tasks remember from one start to the next.
     *
     * @param directory null if they remember nothing
     */
    public record State(@Nullable String directory) {}

    /**
     * Cluster scope.
     *
     * @param name null if the application has no name either
     * @param dataSource the name of a bean; null for the primary one
     */
    public record Cluster(
            @Nullable String name,
            InitializeSchema initializeSchema,
            @Nullable String dataSource) {}

    /** When {@code @Scheduled} methods begin. */
    public enum StartOn {
        /** When the context has been refreshed, as in Spring. */
        REFRESH,
        /** When the application is ready, which is after its runners. */
        READY
    }

    /** In which databases the cluster's tables are created. */
    public enum InitializeSchema {
        /** In an embedded database alone. */
        EMBEDDED,
        /** In any. */
        ALWAYS,
        /** In none. */
        NEVER
    }

    /**
     * Reads the settings. It may log a warning, so call it once for a context.
     *
     * @throws InvalidSettingException if one is bad
     */
    public static PunctualProperties bind(Environment environment) {
        return new GlobalSettings(new Keys(environment)).read();
    }
}
