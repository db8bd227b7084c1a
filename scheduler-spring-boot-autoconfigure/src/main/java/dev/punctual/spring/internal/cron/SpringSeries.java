package dev.punctual.spring.internal.cron;

import static dev.punctual.spring.internal.cron.TimesOfDay.HOUR;
import static dev.punctual.spring.internal.cron.TimesOfDay.MINUTE;

import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import org.springframework.scheduling.support.CronTrigger;
import org.springframework.scheduling.support.SimpleTriggerContext;

/** The fires that Spring's own trigger gives, whatever it makes of daylight saving. */
final class SpringSeries extends CronSeries {

    private final CronTrigger trigger;
    private final ZoneId clockZone;

    /** Such fires are the same in every zone, and finding them here is many times quicker than asking Spring. */
    private final boolean everyMinute;

    SpringSeries(CronTrigger trigger, ZoneId clockZone, CronPattern pattern) {
        super(pattern);
        this.trigger = trigger;
        this.clockZone = clockZone;
        this.everyMinute = pattern.matchesEveryMinute();
    }

    @Override
    long afterSecond(long second) {
        return everyMinute ? pattern.from(second + 1) : askSpring(second);
    }

    /** Spring can answer with a past time ({@code L-30} around February), so it is asked on until it does not. */
    private long askSpring(long second) {
        for (long from = second; from <= LAST_SECOND; from += HOUR) {
            Clock clock = Clock.fixed(Instant.ofEpochSecond(from), clockZone);
            Instant fire = trigger.nextExecution(new SimpleTriggerContext(clock));
            if (fire == null) {
                break;
            }
            if (fire.getEpochSecond() > second) {
                return fire.getEpochSecond();
            }
        }
        return Long.MAX_VALUE;
    }

    /** Counts to the end of the minute. The trigger may hide its zone, but since 1972 all zones agree on minutes. */
    @Override
    Span stretch(long first, long until, long max) {
        int second = Math.floorMod(first, MINUTE);
        long minute = first - second;
        TimesOfDay times = pattern.times();
        int rank = times.secondsBefore(second + 1);
        int end = (int) Math.min(MINUTE, until + 1 - minute);
        int further = (int) Math.min(max - 1, times.secondsBefore(end) - rank);
        return new Span(1L + further, further == 0 ? first : minute + times.secondAt(rank + further - 1));
    }
}
