package dev.punctual.spring.internal.cron;

import dev.punctual.internal.rules.FireSeries;
import dev.punctual.internal.time.Nanos;
import java.time.Instant;
import java.util.List;
import java.util.stream.LongStream;

/** Walks a series one fire at a time. */
final class Steps {

    private Steps() {}

    static List<Instant> next(int count, FireSeries series, Instant after) {
        return LongStream.iterate(series.after(Nanos.sinceEpoch(after)), series::after)
                .limit(count)
                .mapToObj(Nanos::toInstant)
                .toList();
    }

    static long nanos(String instant) {
        return Nanos.sinceEpoch(Instant.parse(instant));
    }
}
