package dev.punctual.internal.rules;

import dev.punctual.internal.time.Nanos;

/**
 * Fires that are named in advance, as nanoseconds on one clock. The answers never change, any thread may ask, and one
 * that is costly to find should be remembered until the next.
 */
public interface FireSeries {

    /**
     * Consecutive fires.
     *
     * @param count how many, at least one
     * @param last the latest of them
     */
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

    /** Says whether the series means "every so often" rather than "at these times of day". */
    default boolean isPoller() {
        return false;
    }
}
