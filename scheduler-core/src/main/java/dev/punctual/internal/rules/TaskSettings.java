package dev.punctual.internal.rules;

import dev.punctual.internal.rules.Setting.AboveZero;
import dev.punctual.internal.rules.Setting.Agreed;
import dev.punctual.internal.rules.Setting.AtMost;
import dev.punctual.internal.rules.Setting.NeedsOwnQueue;
import dev.punctual.internal.rules.Setting.OrNone;
import dev.punctual.internal.time.Nanos;
import java.lang.reflect.RecordComponent;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The settings of one task, a component for each key under {@code scheduling.tasks.<name>}. They are bound, stored and
 * shown from this record alone. A null stands for "none" or "as declared", and for {@code misfire} "as suits the
 * schedule".
 *
 * @param sources by key, where each setting that is not the built-in default came from
 */
public record TaskSettings(
        @Agreed boolean enabled,
        @Nullable String cron,
        @AboveZero @Nullable Duration fixedRate,
        @AboveZero @Nullable Duration fixedDelay,
        @Nullable ZoneId zone,
        @Nullable Duration initialDelay,
        @Agreed @NeedsOwnQueue @Nullable Misfire misfire,
        @Agreed @NeedsOwnQueue @AboveZero Duration grace,
        @Agreed @NeedsOwnQueue @OrNone @Nullable Integer catchUpLimit,
        @Agreed Dst dst,
        @OrNone @AboveZero @Nullable Duration timeout,
        @Agreed @NeedsOwnQueue @OrNone @Nullable Duration jitter,
        @NeedsOwnQueue Retry retry,
        @NeedsOwnQueue boolean dedicatedThread,
        @OrNone @Nullable Duration expectedDuration,
        @OrNone @AboveZero @Nullable Duration maxSilence,
        @NeedsOwnQueue Scope scope,
        @Agreed OnCrash onCrash,
        @NeedsOwnQueue @OrNone @Nullable String pool,
        @NeedsOwnQueue @OrNone @Nullable GroupName group,
        @OrNone @Nullable SkipWhen skipWhen,
        @OrNone @AboveZero @Nullable Duration keepFinished,
        @NeedsOwnQueue @OrNone @Nullable DateBound starts,
        @NeedsOwnQueue @OrNone @Nullable DateBound ends,
        @NeedsOwnQueue @AtMost(Dates.LARGEST_EVERY) int every,
        @NeedsOwnQueue SkipTo skipTo,
        Map<String, String> sources) {

    private static final Components<TaskSettings> COMPONENTS = Components.of(TaskSettings.class);

    static final List<RecordComponent> AGREED = COMPONENTS.markedAs(Agreed.class);

    /** A component that is not named here has none by default. */
    public static final TaskSettings DEFAULTS = COMPONENTS.create(Map.of(
            "enabled",
            true,
            "grace",
            Duration.ofSeconds(1),
            "dst",
            Dst.ONCE,
            "retry",
            new Retry(1, Duration.ofSeconds(1)),
            "dedicatedThread",
            false,
            "scope",
            Scope.NODE,
            "onCrash",
            OnCrash.RERUN,
            "every",
            1,
            "skipTo",
            SkipTo.NONE,
            "sources",
            Map.of()));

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

    /** Where a cron's fire goes that the calendar skips. */
    public enum SkipTo {
        /** Nowhere: it is skipped. */
        NONE,
        /** To the same local time on the nearest earlier day that the calendar keeps. */
        PREVIOUS_DAY,
        /** The same, on a later day. */
        NEXT_DAY
    }

    /** Where a fire runs. */
    public enum Scope {
        /** On every replica. */
        NODE,
        /** On one replica. */
        CLUSTER
    }

    /** What becomes of a fire whose process died during its run. */
    public enum OnCrash {
        /** It is repeated. */
        RERUN,
        /** It is not repeated. */
        ABANDON
    }

    /** Further attempts after a failure. Attempts are numbered from 1. */
    public record Retry(@AtMost(1_000) int maxAttempts, Duration backoff) {

        public boolean isLast(int attempt) {
            return attempt >= maxAttempts;
        }

        /** Returns the nanoseconds to wait after a failed attempt: the backoff, doubled for each attempt before it. */
        long waitAfter(int attempt) {
            long first = Nanos.of(backoff);
            int doublings = attempt - 1;
            boolean overflows = first != 0 && doublings >= Long.numberOfLeadingZeros(first);
            return overflows ? Nanos.NEVER - 1 : first << doublings;
        }
    }

    /** The calendar that says which fires to skip. It never throws, and is asked under its task's lock. */
    public static final class SkipWhen {

        private final String beanName;
        private final Predicate<Instant> accepts;

        public SkipWhen(String beanName, Predicate<Instant> accepts) {
            this.beanName = beanName;
            this.accepts = accepts;
        }

        public Predicate<Instant> accepts() {
            return accepts;
        }

        @Override
        public String toString() {
            return beanName;
        }
    }

    /** A group whose runs share a limit. */
    public static final class GroupName {

        private final String name;
        private final String id;
        private final int limit;

        /** Takes a name as it is shown, and what all its spellings have in common. */
        public GroupName(String name, String id, int limit) {
            this.name = name;
            this.id = id;
            this.limit = limit;
        }

        public String id() {
            return id;
        }

        public int limit() {
            return limit;
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof GroupName group && id.equals(group.id) && limit == group.limit;
        }

        @Override
        public int hashCode() {
            return id.hashCode();
        }

        @Override
        public String toString() {
            return name;
        }
    }

    public TaskSettings {
        jitter = Duration.ZERO.equals(jitter) ? null : jitter;
    }

    /** Returns these settings with another value for the component of this name. */
    public TaskSettings with(String component, @Nullable Object value) {
        return COMPONENTS.with(this, Collections.singletonMap(component, value));
    }

    /** Returns these settings without those that need Punctual's own queue. */
    public TaskSettings onOtherScheduler() {
        return COMPONENTS.with(this, COMPONENTS.read(DEFAULTS, COMPONENTS.markedAs(NeedsOwnQueue.class)));
    }

    /** Returns the misfire policy in force under the schedule. */
    public Misfire misfireFor(Schedule schedule) {
        return misfire != null ? misfire : schedule.defaultMisfire();
    }

    boolean isTooSilent(long silence) {
        return maxSilence != null && silence > Nanos.of(maxSilence);
    }

    /** Returns the values of the settings that are {@link Agreed}, by component. */
    Map<String, @Nullable Object> agreed() {
        return COMPONENTS.read(this, AGREED);
    }

    /** Returns the settings in force in a process that has these, for a task that was stored with the given ones. */
    TaskSettings agreeingTo(Map<String, @Nullable Object> stored) {
        return stored.equals(agreed()) ? this : COMPONENTS.with(this, stored);
    }
}
