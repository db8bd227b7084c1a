package dev.punctual.spring.internal.metrics;

import dev.punctual.internal.engine.NamedTask.Counts;
import dev.punctual.internal.rules.MissReason;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;

/** The counts that add up across tasks. */
record Totals(Map<MissReason, Long> missedByReason, Duration blocking) {

    static final Totals NONE = new Totals(Map.of(), Duration.ZERO);

    static Totals of(Counts counts) {
        return new Totals(counts.fires().missedByReason(), counts.blocking());
    }

    long missed(MissReason reason) {
        return missedByReason.getOrDefault(reason, 0L);
    }

    Totals plus(Totals other) {
        Map<MissReason, Long> sum = new EnumMap<>(MissReason.class);
        sum.putAll(missedByReason);
        other.missedByReason.forEach((reason, count) -> sum.merge(reason, count, Long::sum));
        return new Totals(sum, blocking.plus(other.blocking));
    }
}
