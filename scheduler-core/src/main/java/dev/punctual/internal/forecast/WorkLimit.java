package dev.punctual.internal.forecast;

import dev.punctual.internal.log.Log;
import java.time.Duration;
import java.util.Locale;
import java.util.function.LongSupplier;

/** Bounds the work of some simulations, so that a forecast is answered or refused within seconds. */
final class WorkLimit {

    /** The most fires that are simulated one by one. Those of skipped stretches do not count. */
    static final long MOST_FIRES = 5_000_000;

    // What things cost, in steps along a cron's fires.
    private static final int FIRE = 8;
    private static final int TASK = 8 * FIRE;

    /** For what counting cannot bound: a slow skip-when bean, or crons whose every fire must be asked of Spring. */
    private static final Duration LONGEST_TIME = Duration.ofSeconds(15);

    private static final int STEPS_BETWEEN_CLOCK_READINGS = 256;

    private final LongSupplier realTime;
    private final long began;
    private long left;

    WorkLimit(long mostFires) {
        this(mostFires, System::nanoTime);
    }

    WorkLimit(long mostFires, LongSupplier realTime) {
        this.left = mostFires * FIRE;
        this.realTime = realTime;
        this.began = realTime.getAsLong();
    }

    static ForecastTooLargeException tooManyFires(String busiest) {
        return new ForecastTooLargeException(String.format(
                Locale.ROOT,
                "The forecast would have to simulate more than %,d fires one by one (task '%s' has the most)",
                MOST_FIRES,
                busiest));
    }

    void countTask() {
        left -= TASK;
    }

    /** Says whether the fire is within the limit. */
    boolean countFire() {
        requireTimeLeft();
        left -= FIRE;
        return left >= 0;
    }

    /** Says whether the step is within the limit. */
    boolean countCronStep() {
        if (left % STEPS_BETWEEN_CLOCK_READINGS == 0) {
            requireTimeLeft();
        }
        return --left >= 0;
    }

    private void requireTimeLeft() {
        if (realTime.getAsLong() - began > LONGEST_TIME.toNanos()) {
            throw new ForecastTooLargeException("The forecast was not done after " + Log.brief(LONGEST_TIME)
                    + ", because of its size or a slow skip-when bean");
        }
    }
}
