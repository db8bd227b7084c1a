package dev.punctual.internal.rules;

import dev.punctual.internal.time.Nanos;
import java.time.Instant;

/**
 * An attempt that is starting.
 *
 * @param run to name in the events that follow
 * @param number 1 for a run's first
 * @param lateness in nanoseconds, or {@link LogEntry.Started#NO_FIRE} unless this is the first start of a fire
 * @param lastSuccessfulDue the latest fire that has succeeded, or {@link Long#MIN_VALUE}
 * @param isLast whether a failure would be final
 */
public record AttemptStart(OpenRun run, int number, long lateness, long lastSuccessfulDue, boolean isLast) {

    public Instant due() {
        return Nanos.toInstant(run.due);
    }

    public Instant nominalDue() {
        return due().plusSeconds(run.secondsToNominal);
    }

    public boolean manual() {
        return run.manual;
    }

    /** Says whether someone has asked for the run to be interrupted. Call it under the task's lock. */
    public boolean isInterruptWanted() {
        return run.interruptedBy != null;
    }

    public boolean startsFire() {
        return lateness != LogEntry.Started.NO_FIRE;
    }
}
