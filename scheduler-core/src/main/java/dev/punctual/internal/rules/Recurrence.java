package dev.punctual.internal.rules;

import dev.punctual.internal.rules.CronFires.Span;
import dev.punctual.internal.rules.TaskSettings.Dst;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The kinds of schedule. Only {@link Schedule}, its dates and the codec know them. Times are nanoseconds since the epoch. */
sealed interface Recurrence {

    /** Returns the first fire of a task that begins at the time. It may have passed. */
    default long first(long now, long delay) {
        return Moment.reachable(Nanos.plus(now, delay));
    }

    /** Returns the first fire strictly after the time, given any one fire, if fires are named in advance. */
    default long after(long anyFire, long time) {
        return Nanos.NEVER;
    }

    default Span span(long first, long until, long max) {
        return new Span(1, first);
    }

    /** Has no zone where a trigger that was built in code hides it. */
    record Cron(String expression, @Nullable ZoneId zone, Dst dst, CronFires fires) implements Recurrence {

        @Override
        public long first(long now, long delay) {
            return fires.after(Nanos.plus(now, delay));
        }

        @Override
        public long after(long anyFire, long time) {
            return fires.after(time);
        }

        @Override
        public Span span(long first, long until, long max) {
            return fires.span(first, until, max);
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Cron cron
                    && expression.equals(cron.expression)
                    && Objects.equals(zone, cron.zone)
                    && dst == cron.dst;
        }

        @Override
        public int hashCode() {
            return Objects.hash(expression, zone, dst);
        }

        @Override
        public String toString() {
            return "cron " + expression + (zone == null ? "" : " " + zone);
        }
    }

    record FixedRate(long period) implements Recurrence {

        @Override
        public long after(long anyFire, long time) {
            return Nanos.plus(
                    time, anyFire == time ? period : period - Math.floorMod(Nanos.minus(time, anyFire), period));
        }

        @Override
        public Span span(long first, long until, long max) {
            long further = Math.min(Nanos.minus(until, first) / period, max - 1);
            return new Span(further + 1, first + further * period);
        }

        @Override
        public String toString() {
            return "fixed-rate " + Duration.ofNanos(period);
        }
    }

    record FixedDelay(long delay) implements Recurrence {

        @Override
        public String toString() {
            return "fixed-delay " + Duration.ofNanos(delay);
        }
    }

    /** With no instant, the fire follows the initial delay. */
    record Once(@Nullable Instant at) implements Recurrence {

        @Override
        public long first(long now, long delay) {
            return at == null ? Recurrence.super.first(now, delay) : Moment.reachable(Nanos.sinceEpoch(at));
        }

        @Override
        public String toString() {
            return at == null ? "once" : "once at " + at;
        }
    }

    /** Triggers of one class count as equal, since nothing else of one can be stored or compared. */
    record Custom(String description, Instant firstFire, Schedule.Trigger trigger) implements Recurrence {

        @Override
        public long first(long now, long delay) {
            return Moment.reachable(Nanos.sinceEpoch(firstFire));
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Custom custom && description.equals(custom.description);
        }

        @Override
        public int hashCode() {
            return description.hashCode();
        }

        @Override
        public String toString() {
            return "trigger " + description;
        }
    }

    record None() implements Recurrence {

        @Override
        public long first(long now, long delay) {
            return Nanos.NEVER;
        }

        @Override
        public String toString() {
            return "none";
        }
    }
}
