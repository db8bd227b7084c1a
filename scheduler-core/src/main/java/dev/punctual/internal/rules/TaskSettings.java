package dev.punctual.internal.rules;

import dev.punctual.internal.rules.TaskSettings.SkipWhen;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The settings in force for one task, its schedule aside. A null stands for "none", or for {@code misfire}, "as suits
 * the schedule".
 *
 * @param pool null for the main pool
 * @param sources by key, where each setting that is not the built-in default came from
 */
public record TaskSettings(
        boolean enabled,
        @Nullable Misfire misfire,
        Duration grace,
        @Nullable Integer catchUpLimit,
        Dst dst,
        @Nullable Duration timeout,
        @Nullable Duration jitter,
        int maxAttempts,
        Duration backoff,
        boolean dedicatedThread,
        @Nullable Duration expectedDuration,
        @Nullable Duration maxSilence,
        Scope scope,
        OnCrash onCrash,
        @Nullable String pool,
        @Nullable SkipWhen skipWhen,
        Map<String, String> sources) {

    public static final TaskSettings DEFAULTS = new TaskSettings(
            true,
            null,
            Duration.ofSeconds(1),
            null,
            Dst.ONCE,
            null,
            null,
            1,
            Duration.ofSeconds(1),
            false,
            null,
            null,
            Scope.NODE,
            OnCrash.RERUN,
            null,
            null,
            Map.of());

    /** What becomes of fires that cannot start on time. */
    public enum Misfire {
        /** One late run; fires that pass meanwhile, or during the run, are missed. */
        FIRE_ONCE,
        /** Every fire runs, in order, up to the catch-up limit. */
        CATCH_UP,
        /** A fire that cannot start within the grace is missed. */
        DROP
    }

    /** How a cron expression meets daylight saving. */
    public enum Dst {
        /** A time that is skipped or repeated runs once. */
        ONCE,
        /** Spring's answers. */
        SPRING
    }

    /** Where a fire runs. */
    public enum Scope {
        /** On every replica. */
        NODE,
        /** On one replica. */
        CLUSTER
    }

    /** What becomes of a fire whose replica died during its run. */
    public enum OnCrash {
        /** Another replica repeats it. */
        RERUN,
        /** It is not repeated. */
        ABANDON
    }

    /** Returns the misfire policy in force under the schedule. */
    public Misfire misfireFor(Schedule schedule) {
        if (misfire != null) {
            return misfire;
        }
        return schedule instanceof Schedule.FixedRate ? Misfire.CATCH_UP : Misfire.FIRE_ONCE;
    }

    public boolean isTooSilent(Duration silence) {
        return maxSilence != null && silence.compareTo(maxSilence) > 0;
    }

    /**
     * The calendar that says which fires to skip.
     *
     * @param accepts never throws, but is foreign code: call it outside every lock
     */
    public record SkipWhen(String beanName, Predicate<Instant> accepts) {}

    /** Returns these settings without those that need Punctual's own queue. */
    public TaskSettings onOtherScheduler() {
        return new TaskSettings(
                enabled,
                null,
                DEFAULTS.grace,
                null,
                dst,
                timeout,
                null,
                1,
                DEFAULTS.backoff,
                false,
                expectedDuration,
                maxSilence,
                Scope.NODE,
                onCrash,
                null,
                skipWhen,
                sources);
    }
}
