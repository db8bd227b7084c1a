package dev.punctual.internal.rules;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * An attempt that is starting.
 *
 * @param number 1 for a run's first
 * @param lateness in nanoseconds, or {@link TaskEvent.Started#NO_FIRE} unless this is the first start of a fire
 * @param lastSuccessfulDue the latest fire that has succeeded
 */
public record AttemptStart(
        Instant due,
        int number,
        boolean manual,
        long lateness,
        @Nullable Instant lastSuccessfulDue) {

    public boolean startsFire() {
        return lateness != TaskEvent.Started.NO_FIRE;
    }
}
