package dev.punctual.internal.rules;

import dev.punctual.internal.time.Nanos;

/** Fires a period apart, in step with the one at {@code anchor}. */
record FixedRateSeries(long anchor, long period) implements FireSeries {

    @Override
    public long after(long time) {
        return Nanos.plus(time, period - Math.floorMod(Nanos.minus(time, anchor), period));
    }

    @Override
    public Span span(long first, long until, long max) {
        long further = Math.min(Nanos.minus(until, first) / period, max - 1);
        return new Span(further + 1, first + further * period);
    }
}
