package dev.punctual.spring.internal.config;

import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSettings.Dst;
import dev.punctual.internal.rules.TaskSettings.Misfire;
import dev.punctual.internal.rules.TaskSettings.OnCrash;
import dev.punctual.internal.rules.TaskSettings.Scope;
import dev.punctual.internal.rules.TaskSettings.SkipWhen;
import dev.punctual.spring.internal.config.Value.AboveZero;
import dev.punctual.spring.internal.config.Value.AtMost;
import dev.punctual.spring.internal.config.Value.OrNone;
import dev.punctual.spring.internal.spelling.Spelling;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The settings of one task. The annotation only gives IDEs their metadata: this is no bean.
 *
 * @param enabled Whether the task runs.
 * @param cron Cron expression that replaces the declared schedule.
 * @param fixedRate Period between fires, which replaces the declared schedule.
 * @param fixedDelay Wait after the end of each run, which replaces the declared schedule.
 * @param zone Time zone of a cron schedule. Defaults to the declared zone, else the system's.
 * @param initialDelay Wait before the first fire. Defaults to the declared delay, else none.
 * @param misfire What becomes of fires that cannot start on time. Defaults to fire-once for cron and catch-up for fixed rate.
 * @param grace How late a fire may start when misfire is drop.
 * @param catchUpLimit Most fires kept waiting when misfire is catch-up. Older ones are missed. Defaults to none.
 * @param dst Whether a time that daylight saving skips or repeats runs once, or as Spring has it.
 * @param timeout How long an attempt runs before it is interrupted. Defaults to none.
 * @param jitter Longest random delay of each run. It is not lateness, and moves no later fire. Defaults to none.
 * @param dedicatedThread Whether the task gets a thread of its own, outside the pool.
 * @param expectedDuration Length of a run, for the forecast. Defaults to the measured length.
 * @param maxSilence How long without a success before health is down. Paused and disabled time does not count. Defaults to none.
 * @param scope Whether a fire runs on every replica or on one.
 * @param onCrash Whether a fire is repeated if its process died during the run.
 * @param pool Name of the pool, under scheduling.pools, that runs the task. Defaults to the main pool.
 * @param skipWhen Name of a bean, a Predicate of Instant, that says which fires to skip. Defaults to none.
 */
@ConfigurationProperties("scheduling.defaults")
public record TaskProperties(
        @DefaultValue("true") boolean enabled,
        @Nullable String cron,
        @AboveZero @Nullable Duration fixedRate,
        @AboveZero @Nullable Duration fixedDelay,
        @Nullable ZoneId zone,
        @Nullable Duration initialDelay,
        @Nullable Misfire misfire,
        @DefaultValue("1s") @AboveZero Duration grace,
        @OrNone @Nullable Integer catchUpLimit,
        @DefaultValue("once") Dst dst,
        @OrNone @AboveZero @Nullable Duration timeout,
        @OrNone @Nullable Duration jitter,
        @DefaultValue Retry retry,
        @DefaultValue("false") boolean dedicatedThread,
        @OrNone @Nullable Duration expectedDuration,
        @OrNone @AboveZero @Nullable Duration maxSilence,
        @DefaultValue("node") Scope scope,
        @DefaultValue("rerun") OnCrash onCrash,
        @OrNone @Nullable String pool,
        @OrNone @Nullable String skipWhen) {

    static final RecordBinder<TaskProperties> BINDER = new RecordBinder<>(TaskProperties.class);

    /** A task has one of these at most, and none can be a default. */
    static final List<String> SCHEDULES = List.of("cron", "fixed-rate", "fixed-delay");

    /**
     * Further attempts after a failure.
     *
     * @param maxAttempts Most attempts at one run, the first included.
     * @param backoff Wait before the second attempt. It doubles for each further one, and holds no thread.
     */
    public record Retry(
            @DefaultValue("1") @AtMost(1_000) int maxAttempts,
            @DefaultValue("1s") Duration backoff) {}

    /** Returns the key that these words narrowly miss, as it is or for want of its {@code retry.}. */
    static Optional<String> nearMiss(String words) {
        return Spelling.nearMiss(words, BINDER.keys()).or(() -> Spelling.nearMiss("retry." + words, BINDER.keys()));
    }

    TaskSettings settings(@Nullable String knownPool, @Nullable SkipWhen calendar, Map<String, String> sources) {
        return new TaskSettings(
                enabled,
                misfire,
                grace,
                catchUpLimit,
                dst,
                timeout,
                Duration.ZERO.equals(jitter) ? null : jitter,
                retry.maxAttempts(),
                retry.backoff(),
                dedicatedThread,
                expectedDuration,
                maxSilence,
                scope,
                onCrash,
                knownPool,
                calendar,
                sources);
    }
}
