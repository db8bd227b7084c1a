package dev.punctual.internal.rules;

import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import org.jspecify.annotations.Nullable;

/** When a task is due. {@code toString} gives the description that views show. */
public sealed interface Schedule {

    /**
     * Fires on the wall clock.
     *
     * @param zone null where the schedule hides it
     * @param fires in nanoseconds since the epoch
     */
    record Cron(String expression, @Nullable ZoneId zone, FireSeries fires) implements Schedule {
        @Override
        public String toString() {
            return "cron " + expression + (zone == null ? "" : " " + zone);
        }
    }

    /** Fires a period apart on the monotonic clock. */
    record FixedRate(Duration period) implements Schedule {
        public FixedRate {
            requirePositive(period, "fixed rate");
        }

        @Override
        public String toString() {
            return "fixed-rate " + period;
        }
    }

    /** A fire this long after the end of each run. */
    record FixedDelay(Duration delay) implements Schedule {
        public FixedDelay {
            requirePositive(delay, "fixed delay");
        }

        @Override
        public String toString() {
            return "fixed-delay " + delay;
        }
    }

    /** One fire: at the instant, or with none after the initial delay. Only a key has an instant, so no released replica reads one. */
    record Once(@Nullable Instant at) implements Schedule {
        public Once() {
            this(null);
        }

        @Override
        public String toString() {
            return at == null ? "once" : "once at " + at;
        }
    }

    /** A fire at {@code first}, and after each run wherever the trigger says. */
    record Custom(String description, Instant first, Trigger trigger) implements Schedule {
        @Override
        public String toString() {
            return "trigger " + description;
        }
    }

    /** No fire: the task is declared, but has been given no schedule. */
    record None() implements Schedule {
        @Override
        public String toString() {
            return "none";
        }
    }

    /** Foreign code that may hold state, so it is asked once a run, and never to count or preview. */
    @FunctionalInterface
    interface Trigger {
        /** Returns the fire that follows the given run, or null to end the task. */
        @Nullable
        Instant next(Instant due, Instant start, Instant end);
    }

    /** Returns the nanoseconds of a fixed rate or delay, and zero for any other schedule. */
    default long interval() {
        if (this instanceof FixedRate rate) {
            return Nanos.of(rate.period());
        }
        return this instanceof FixedDelay delay ? Nanos.of(delay.delay()) : 0;
    }

    private static void requirePositive(Duration duration, String kind) {
        if (duration.isNegative() || duration.isZero()) {
            throw new IllegalArgumentException("A " + kind + " must be above zero, but is " + duration);
        }
    }
}
