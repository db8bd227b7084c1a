package dev.punctual.spring.internal.config;

import dev.punctual.internal.rules.TaskSettings.Dst;
import dev.punctual.internal.rules.TaskSettings.Misfire;
import dev.punctual.internal.rules.TaskSettings.OnCrash;
import dev.punctual.internal.rules.TaskSettings.Scope;
import java.time.Duration;
import java.time.ZoneId;

/**
 * The shape of {@code scheduling.tasks.<name>}, for IDEs. Configuration metadata cannot describe keys below a name of
 * the user's choice, except by pointing to a type; nothing is bound to this one.
 *
 * @param enabled Whether the task runs.
 * @param cron Cron expression that replaces the declared schedule.
 * @param fixedRate Period between fires, which replaces the declared schedule.
 * @param fixedDelay Wait after the end of each run, which replaces the declared schedule.
 * @param zone Time zone of a cron schedule. Defaults to the declared zone, else the system's.
 * @param initialDelay Wait before the first fire. Defaults to the declared delay, else none.
 * @param misfire What becomes of fires that cannot start on time. Defaults to fire-once for cron and catch-up for fixed rate.
 * @param grace How late a fire may start when misfire is drop.
 * @param catchUpLimit Most fires kept waiting when misfire is catch-up. Older ones are missed.
 * @param dst Whether a time that daylight saving skips or repeats runs once, or as Spring has it.
 * @param timeout How long an attempt runs before it is interrupted.
 * @param jitter Longest random delay of each run. It is not lateness, and moves no later fire.
 * @param dedicatedThread Whether the task gets a thread of its own, outside the pool.
 * @param expectedDuration Length of a run, for the forecast. Defaults to the measured length.
 * @param maxSilence How long without a success before health is down. Paused and disabled time does not count.
 * @param scope Whether a fire runs on every replica or on one.
 * @param onCrash Whether another replica repeats a fire whose replica died during the run.
 * @param retry Further attempts after a failure.
 */
public record TaskProperties(
        Boolean enabled,
        String cron,
        Duration fixedRate,
        Duration fixedDelay,
        ZoneId zone,
        Duration initialDelay,
        Misfire misfire,
        Duration grace,
        Integer catchUpLimit,
        Dst dst,
        Duration timeout,
        Duration jitter,
        Boolean dedicatedThread,
        Duration expectedDuration,
        Duration maxSilence,
        Scope scope,
        OnCrash onCrash,
        Retry retry) {

    /**
     * Further attempts after a failure.
     *
     * @param maxAttempts Most attempts at one run, the first included.
     * @param backoff Wait before the second attempt. It doubles for each further one, and holds no thread.
     */
    public record Retry(Integer maxAttempts, Duration backoff) {}
}
