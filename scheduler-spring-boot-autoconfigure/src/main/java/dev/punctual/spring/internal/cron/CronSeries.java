package dev.punctual.spring.internal.cron;

import dev.punctual.internal.rules.CronFires;
import dev.punctual.internal.time.Nanos;

/** The fires of a cron expression. They fall on whole seconds, and are counted a stretch at a time, not one by one. */
abstract class CronSeries implements CronFires {

    /** Nanoseconds since the epoch reach no further than this, in 2262. */
    static final long LAST_SECOND = Nanos.NEVER / Nanos.SECOND;

    /** The fire that follows a second. */
    private record Answer(long second, long fire) {}

    final CronPattern pattern;

    /** Tasks with one expression ask alike, one after another. Any thread may replace it, with no lock. */
    private Answer latest = new Answer(Long.MIN_VALUE, 0);

    CronSeries(CronPattern pattern) {
        this.pattern = pattern;
    }

    /** Returns the first fire strictly after the second, or anything above {@link #LAST_SECOND} if there is none. */
    abstract long afterSecond(long second);

    /** As {@link #span}, but in seconds, and free to stop early wherever counting would stop being arithmetic. */
    abstract Span stretch(long first, long until, long max);

    @Override
    public final long after(long time) {
        long second = Math.floorDiv(time, Nanos.SECOND);
        Answer answer = latest;
        if (answer.second() != second) {
            long fire = afterSecond(second);
            answer = new Answer(second, fire > LAST_SECOND ? Nanos.NEVER : fire * Nanos.SECOND);
            latest = answer;
        }
        return answer.fire();
    }

    @Override
    public final boolean everFires() {
        return pattern.everMatches();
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
