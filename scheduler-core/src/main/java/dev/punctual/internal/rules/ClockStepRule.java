package dev.punctual.internal.rules;

import dev.punctual.internal.time.Nanos;
import java.time.Duration;

/** Says when a cron plans anew after the wall clock was set back. It may then repeat fires, but does not fall silent. */
final class ClockStepRule {

    private static final long LONG_STEP_BACK = Nanos.of(Duration.ofHours(3));
    private static final long SHORTEST_POLLER_STEP_BACK = Nanos.of(Duration.ofMinutes(1));

    private ClockStepRule() {}

    static boolean plansAnew(long step, FireSeries fires, long wall) {
        if (step >= LONG_STEP_BACK) {
            return true;
        }
        if (!fires.isPoller() || step <= SHORTEST_POLLER_STEP_BACK) {
            return false;
        }
        // The shorter of two gaps, since a poller that keeps to some hours has one long gap a day.
        long first = fires.after(wall);
        long second = fires.after(first);
        return step > Math.min(Nanos.minus(second, first), Nanos.minus(fires.after(second), second));
    }
}
