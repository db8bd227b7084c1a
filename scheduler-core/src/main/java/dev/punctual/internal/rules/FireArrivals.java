package dev.punctual.internal.rules;

import dev.punctual.internal.rules.FireSeries.Span;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * When fires arrive: at their instant, plus their jitter. Jitter is a function of the seed and the fire, so a forecast
 * sees what will happen, and is less than the gap to the next fire, so fires arrive in order.
 *
 * @param series null if the schedule has one fire at a time
 * @param toWall turns a fire into an instant, so that jitter does not depend on where the monotonic clock began
 */
record FireArrivals(@Nullable FireSeries series, long jitter, long seed, long toWall) {

    static FireArrivals of(Schedule schedule, long first, @Nullable Duration jitter, long seed, long toWall) {
        FireSeries series = null;
        if (schedule instanceof Schedule.Cron cron) {
            series = cron.fires();
        } else if (schedule instanceof Schedule.FixedRate) {
            series = new FixedRateSeries(first, schedule.interval());
        }
        return new FireArrivals(series, jitter == null ? 0 : Nanos.of(jitter), seed, toWall);
    }

    /** Returns the fire that follows, if the schedule names it in advance. */
    long after(long time) {
        return series == null ? Nanos.NEVER : series.after(time);
    }

    long of(long fire) {
        if (jitter == 0 || fire == Nanos.NEVER) {
            return fire;
        }
        long room = Math.min(jitter, Nanos.minus(after(fire), fire));
        return Nanos.plus(fire, new SplittableRandom(seed ^ (fire + toWall)).nextLong(room));
    }

    /** Returns the fires from {@code first} on that have arrived by the time, at most {@code max}; null for none. */
    @Nullable
    Span by(long first, long time, long max) {
        if (first > time || of(first) > time) {
            return null;
        }
        if (series == null || max == 1) {
            return new Span(1, first);
        }
        Span due = series.span(first, time, max);
        return of(due.last()) <= time ? due : series.span(first, due.last() - 1, max);
    }

    /** Returns this many fires from {@code first} on. */
    Span take(long first, long count) {
        return series == null || count == 1 ? new Span(1, first) : series.span(first, Nanos.NEVER - 1, count);
    }
}
