package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSettings.Dst;
import dev.punctual.internal.rules.TaskSettings.Misfire;
import dev.punctual.internal.rules.TaskSettings.OnCrash;
import dev.punctual.spring.internal.cluster.store.ClusterSetupErrors;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What replicas must agree on for a task: its schedule, and the settings that decide which fires run. The rest (timeout,
 * retries, thread) is up to the replica that makes an attempt.
 */
record Declaration(
        Schedule schedule,
        boolean enabled,
        @Nullable Misfire misfire,
        Duration grace,
        @Nullable Integer catchUpLimit,
        @Nullable Duration jitter,
        Dst dst,
        OnCrash onCrash) {

    static Declaration of(TaskSpec spec) {
        Schedule schedule = spec.schedule();
        if (schedule instanceof Schedule.Custom || (schedule instanceof Schedule.Cron cron && cron.zone() == null)) {
            String key = "scheduling.tasks." + spec.name();
            throw ClusterSetupErrors.because(
                    "the schedule of '" + spec.name() + "' is a Trigger built in code, which cannot be stored",
                    "Give it " + key + ".cron (and zone), fixed-rate or fixed-delay, or set " + key + ".scope=node.");
        }
        TaskSettings own = spec.settings();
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

    /** Returns the settings in force on a replica that has the given ones. */
    TaskSettings over(TaskSettings own) {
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
                TaskSettings.Scope.CLUSTER,
                onCrash,
                own.pool(),
                own.skipWhen(),
                own.sources());
    }

    /** Returns what holds during downtime: a fixed rate keeps its latest fire alone, unless it was told to catch up. */
    Declaration inDowntime() {
        return misfire != null ? this : new Declaration(schedule, enabled, null, grace, 1, jitter, dst, onCrash);
    }
}
