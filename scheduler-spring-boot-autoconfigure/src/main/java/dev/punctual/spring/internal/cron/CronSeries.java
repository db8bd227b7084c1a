package dev.punctual.spring.internal.cron;

import dev.punctual.internal.rules.FireSeries;
import dev.punctual.internal.time.Nanos;

/** The fires of a cron expression. They fall on whole seconds, and are counted a stretch at a time, not one by one. */
abstract class CronSeries implements FireSeries {

    /** Nanoseconds since the epoch reach no further than this, in 2262. */
    static final long LAST_SECOND = Nanos.NEVER / Nanos.SECOND;

    final CronPattern pattern;

    CronSeries(CronPattern pattern) {
        this.pattern = pattern;
    }

    /** Returns the first fire strictly after the second, or anything above {@link #LAST_SECOND} if there is none. */
    abstract long afterSecond(long second);

    /** As {@link #span}, but in seconds, and free to stop early wherever counting would stop being arithmetic. */
    abstract Span stretch(long first, long until, long max);

    @Override
    public final long after(long time) {
        long fire = afterSecond(Math.floorDiv(time, Nanos.SECOND));
        return fire > LAST_SECOND ? Nanos.NEVER : fire * Nanos.SECOND;
    }

    @Override
    public final Span span(long first, long until, long max) {
        long end = Math.floorDiv(until, Nanos.SECOND);
        long next = Math.floorDiv(first, Nanos.SECOND);
        long last = next;
        long count = 0;
        while (count < max && next <= end) {
            Span stretch = stretch(next, end, max - count);
            count += stretch.count();
            last = stretch.last();
            next = afterSecond(last);
        }
        return new Span(Math.max(1, count), last * Nanos.SECOND);
    }

    @Override
    public final boolean isPoller() {
        return pattern.times().isPoller();
    }
}
