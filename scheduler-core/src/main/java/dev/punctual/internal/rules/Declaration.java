package dev.punctual.internal.rules;

import dev.punctual.internal.rules.TaskSettings.Dst;
import dev.punctual.internal.rules.TaskSettings.Misfire;
import dev.punctual.internal.rules.TaskSettings.OnCrash;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What is stored of a task's declaration, and what replicas must agree on: its schedule, and the settings that decide
 * which fires run. The rest (timeout, retries, thread) is up to the process that makes an attempt.
 */
public record Declaration(
        Schedule schedule,
        boolean enabled,
        @Nullable Misfire misfire,
        Duration grace,
        @Nullable Integer catchUpLimit,
        @Nullable Duration jitter,
        Dst dst,
        OnCrash onCrash) {

    public static Declaration of(Schedule schedule, TaskSettings own) {
        return new Declaration(
                schedule,
                own.enabled(),
                own.misfire(),
                own.grace(),
                own.catchUpLimit(),
                own.jitter(),
                own.dst(),
                own.onCrash());
    }

    /** Returns the settings in force in a process that has the given ones. */
    public TaskSettings over(TaskSettings own) {
        return new TaskSettings(
                enabled,
                misfire,
                grace,
                catchUpLimit,
                dst,
                own.timeout(),
                jitter,
                own.maxAttempts(),
                own.backoff(),
                own.dedicatedThread(),
                own.expectedDuration(),
                own.maxSilence(),
                own.scope(),
                onCrash,
                own.pool(),
                own.skipWhen(),
                own.sources());
    }

    /** Says whether two declarations are stored alike. */
    public boolean sameAs(Declaration other) {
        return toString().equals(other.toString());
    }
}
