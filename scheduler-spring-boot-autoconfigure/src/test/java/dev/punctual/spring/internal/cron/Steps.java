package dev.punctual.spring.internal.cron;

import dev.punctual.internal.rules.CronFires;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.time.Nanos;
import java.time.Instant;
import java.util.List;
import java.util.stream.LongStream;
import org.springframework.test.util.ReflectionTestUtils;

/** Walks a series one fire at a time. */
final class Steps {

    private Steps() {}

    static List<Instant> next(int count, CronFires series, Instant after) {
        return LongStream.iterate(series.after(Nanos.sinceEpoch(after)), series::after)
                .limit(count)
                .mapToObj(Nanos::toInstant)
                .toList();
    }

    static long nanos(String instant) {
        return Nanos.sinceEpoch(Instant.parse(instant));
    }

    /** Returns the series inside a cron schedule, which no code outside the schedule may see. */
    static CronFires of(Schedule cron) {
        return (CronFires) ReflectionTestUtils.getField(ReflectionTestUtils.getField(cron, "recurrence"), "fires");
    }
}
