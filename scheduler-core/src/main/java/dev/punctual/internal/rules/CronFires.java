package dev.punctual.internal.rules;

import dev.punctual.internal.time.Nanos;

/** The instants that a cron expression names, in nanoseconds since the epoch. Any thread may ask. */
public interface CronFires {

    /** Consecutive fires: how many, which is at least one, and the latest of them. */
    record Span(long count, long last) {}

    /** Returns the first fire strictly after the time, or {@link Nanos#NEVER}. */
    long after(long time);

    /** Counts the fires from {@code first}, which is one, to {@code until} inclusive, stopping at {@code max}. */
    default Span span(long first, long until, long max) {
        long count = 1;
        long last = first;
        while (count < max) {
            long next = after(last);
            if (next > until || next == Nanos.NEVER) {
                break;
            }
            last = next;
            count++;
        }
        return new Span(count, last);
    }

    /** Returns how much later the local clock reads at a fire than the expression says, because a gap held that time. */
    default long delayByGap(long fire) {
        return 0;
    }

    /** Says whether the expression means "every so often" rather than "at these times of day". */
    default boolean isPoller() {
        return false;
    }

    /** Says whether the expression names a day that exists, which {@code 0 0 0 30 2 *} does not. */
    default boolean everFires() {
        return true;
    }
}
