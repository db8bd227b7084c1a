package dev.punctual.spring.internal.cron;

import static dev.punctual.spring.internal.cron.TimesOfDay.DAY;

import dev.punctual.internal.time.Nanos;
import java.time.Instant;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;
import org.jspecify.annotations.Nullable;

/**
 * Fires under {@code dst: once}. Between two changes of a zone's offset a fire is a local match less the offset, so
 * daylight saving matters only where such an era begins. After a gap, one fire makes up for all the matches in it,
 * unless the expression matches every hour. In a repeated hour only a poller fires again.
 */
final class OnceSeries extends CronSeries {

    /**
     * The seconds from {@code start} up to {@code end}, which share one offset.
     *
     * @param shift how far the clocks went forward at {@code start}; negative if they went back
     */
    private record Era(long start, long end, int offset, int shift) {}

    private final ZoneRules rules;

    /** Any thread reads and writes, with no lock: an era is immutable, and a lost one is only looked up again. */
    private @Nullable Era latestEra;

    OnceSeries(CronPattern pattern, ZoneRules rules) {
        super(pattern);
        this.rules = rules;
    }

    @Override
    long afterSecond(long second) {
        long from = second + 1;
        while (from <= LAST_SECOND) {
            Era era = eraAt(from);
            if (from == era.start() && makesUpForGap(era)) {
                return from;
            }
            long match = pattern.from(pastRepeat(from, era) + era.offset());
            if (match == CronPattern.NONE) {
                break;
            }
            if (match - era.offset() < era.end()) {
                return match - era.offset();
            }
            from = era.end();
        }
        return Long.MAX_VALUE;
    }

    /** Counts to the end of the local day or of the era. */
    @Override
    Span stretch(long first, long until, long max) {
        Era era = eraAt(first);
        if (first == era.start()) {
            // This fire may make up for a gap, and then says nothing of the day that it falls on.
            return new Span(1, first);
        }
        int time = Math.floorMod(first + era.offset(), DAY);
        long midnight = first - time;
        long end = Math.min(Math.min(until + 1, era.end()), midnight + DAY);
        TimesOfDay times = pattern.times();
        int rank = times.rank(time);
        int count = (int) Math.min(max, times.rank((int) (end - midnight)) - rank);
        return new Span(count, midnight + times.at(rank + count - 1));
    }

    @Override
    public long delayByGap(long fire) {
        long second = Math.floorDiv(fire, Nanos.SECOND);
        Era era = eraAt(second);
        if (second != era.start() || !makesUpForGap(era)) {
            return 0;
        }
        long gapEnd = era.start() + era.offset();
        return (gapEnd - pattern.from(gapEnd - era.shift())) * Nanos.SECOND;
    }

    private boolean makesUpForGap(Era era) {
        long gapEnd = era.start() + era.offset();
        return era.shift() > 0 && !pattern.times().matchesEveryHour() && pattern.from(gapEnd - era.shift()) < gapEnd;
    }

    private long pastRepeat(long second, Era era) {
        return era.shift() < 0 && !isPoller() ? Math.max(second, era.start() - era.shift()) : second;
    }

    private Era eraAt(long second) {
        Era era = latestEra;
        if (era == null || second < era.start() || second >= era.end()) {
            era = lookUpEra(Instant.ofEpochSecond(second));
            latestEra = era;
        }
        return era;
    }

    private Era lookUpEra(Instant instant) {
        ZoneOffsetTransition previous = rules.previousTransition(instant.plusSeconds(1));
        ZoneOffsetTransition next = rules.nextTransition(instant);
        return new Era(
                previous == null ? Long.MIN_VALUE : previous.toEpochSecond(),
                next == null ? Long.MAX_VALUE : next.toEpochSecond(),
                rules.getOffset(instant).getTotalSeconds(),
                previous == null ? 0 : (int) previous.getDuration().toSeconds());
    }
}
