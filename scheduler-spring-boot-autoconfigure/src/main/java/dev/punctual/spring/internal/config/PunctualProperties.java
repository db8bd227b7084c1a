package dev.punctual.spring.internal.config;

import dev.punctual.internal.rules.Setting.AtMost;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.core.env.Environment;

/**
 * The settings that belong to no task, checked, and with Boot's own keys and the defaults filled in. {@link #bind} makes
 * them; the annotation gives IDEs their metadata and lists them in {@code /actuator/configprops}.
 *
 * @param enabled Whether @Scheduled methods and SchedulingConfigurer tasks run. Direct calls on the scheduler run either way.
 * @param pools Pools beside the main one, by name, each with the keys of pool. Defaults to none.
 * @param threadNamePrefix Prefix of the names of the threads.
 * @param startOn When @Scheduled methods begin: once the context is refreshed, or once the application is ready.
 * @param starvationWarning How long a due task waits for a thread before a warning names the blocker. With 0 there is no warning.
 * @param clockCheckInterval How often the wall clock is checked for steps while a cron task exists. With 0 it is never checked.
 * @param watchOtherSchedulers Whether tasks on other schedulers are counted and can be steered.
 */
@ConfigurationProperties(prefix = "scheduling", ignoreInvalidFields = true)
public record PunctualProperties(
        @DefaultValue("true") boolean enabled,
        Pool pool,
        @DefaultValue Map<String, Pool> pools,
        @DefaultValue("scheduling-") String threadNamePrefix,
        @DefaultValue Shutdown shutdown,
        @DefaultValue("refresh") StartOn startOn,
        @DefaultValue("2s") Duration starvationWarning,
        @DefaultValue("1s") Duration clockCheckInterval,
        @DefaultValue("true") boolean watchOtherSchedulers,
        @DefaultValue State state,
        @DefaultValue Cluster cluster,
        @DefaultValue RunLogSettings runLog) {

    /**
     * A pool's threads. Once bound, the maximum is at least the size, and threads are virtual only on a JVM that has them.
     *
     * @param size Number of threads. With virtual threads, the most runs at once, which in the main pool is unlimited if this is not set.
     * @param maxSize Most threads that the pool grows to while due tasks wait. Defaults to the pool size.
     * @param growAfter How long a due task waits before the pool adds a thread.
     * @param keepAlive How long an added thread stays idle before it retires.
     * @param virtualThreads Whether each run gets a virtual thread. Needs Java 21 or later.
     */
    public record Pool(
            @DefaultValue("1") @AtMost(MOST_THREADS) int size,
            @DefaultValue("1") @AtMost(MOST_THREADS) int maxSize,
            @DefaultValue("100ms") Duration growAfter,
            @DefaultValue("60s") Duration keepAlive,
            @DefaultValue("false") boolean virtualThreads) {

        public static final int UNBOUNDED = Integer.MAX_VALUE;

        static final int MOST_THREADS = 10_000;
    }

    /**
     * As Boot's {@code spring.task.scheduling.shutdown}.
     *
     * @param awaitTermination Whether closing waits for tasks for the await-termination-period. Otherwise running tasks get spring.lifecycle.timeout-per-shutdown-phase.
     * @param awaitTerminationPeriod Longest wait for remaining tasks on closing. Defaults to none.
     */
    public record Shutdown(
            @DefaultValue("false") boolean awaitTermination,
            @Nullable Duration awaitTerminationPeriod) {}

    /**
     * What node tasks remember.
     *
     * @param directory Directory in which node tasks keep their state from one start to the next. Defaults to none.
     */
    public record State(@Nullable String directory) {}

    /**
     * Cluster scope.
     *
     * @param name Name shared by the replicas that share their tasks. Cluster scope needs it. Defaults to spring.application.name.
     * @param initializeSchema In which databases the tables for cluster scope are created.
     * @param dataSource Name of the DataSource bean for cluster scope. Defaults to the primary one.
     * @param tablePrefix How the names of the tables begin, perhaps with a schema, as in jobs.punctual_.
     */
    public record Cluster(
            @Nullable String name,
            @DefaultValue("embedded") InitializeSchema initializeSchema,
            @Nullable String dataSource,
            @DefaultValue("punctual_") String tablePrefix) {}

    /**
     * The runs that can be looked up.
     *
     * @param retention How long cluster scope keeps a run. It keeps at most the last 1,000 scheduled successes of a task, and
     *     its last 1,000 other runs.
     */
    public record RunLogSettings(@DefaultValue("30d") Duration retention) {}

    /** When {@code @Scheduled} methods begin. The application is ready after its runners. */
    public enum StartOn {
        REFRESH,
        READY
    }

    /** In which databases the cluster's tables are created. */
    public enum InitializeSchema {
        EMBEDDED,
        ALWAYS,
        NEVER
    }

    /** Reads the settings, or throws {@link InvalidSettingException}. It may log warnings, so call it once for a context. */
    public static PunctualProperties bind(Environment environment) {
        return new GlobalSettings(new Keys(environment)).read();
    }
}
