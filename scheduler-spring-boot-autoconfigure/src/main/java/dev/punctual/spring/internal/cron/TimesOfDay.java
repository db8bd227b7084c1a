package dev.punctual.spring.internal.cron;

import java.time.LocalDateTime;
import java.time.temporal.ChronoField;
import org.springframework.scheduling.support.CronExpression;
import org.springframework.util.ConcurrentLruCache;

/**
 * The times of day that an expression matches, as one bit for each hour, minute and second. The bits come from asking
 * Spring, so its syntax is the only one. A time is a second of the day; its rank is the number of matches before it.
 */
record TimesOfDay(long hours, long minutes, long seconds) {

    static final int MINUTE = 60;
    static final int HOUR = 60 * MINUTE;
    static final int DAY = 24 * HOUR;

    private static final LocalDateTime MIDNIGHT = LocalDateTime.of(2000, 1, 1, 0, 0);
    private static final ConcurrentLruCache<Probe, Long> MASKS =
            new ConcurrentLruCache<>(Crons.CACHE_SIZE, Probe::mask);

    /** An expression in which only one field varies, so that its matches are that field's values in order. */
    private record Probe(String expression, ChronoField field) {

        long mask() {
            CronExpression cron = CronExpression.parse(expression);
            LocalDateTime end = MIDNIGHT.plus(1, field.getRangeUnit());
            long mask = 0;
            LocalDateTime match = cron.next(MIDNIGHT.minusNanos(1));
            while (match != null && match.isBefore(end)) {
                mask |= 1L << match.get(field);
                match = cron.next(match);
            }
            return mask;
        }
    }

    static TimesOfDay of(String secondField, String minuteField, String hourField) {
        return new TimesOfDay(
                MASKS.get(new Probe("0 0 " + hourField + " * * *", ChronoField.HOUR_OF_DAY)),
                MASKS.get(new Probe("0 " + minuteField + " * * * *", ChronoField.MINUTE_OF_HOUR)),
                MASKS.get(new Probe(secondField + " * * * * *", ChronoField.SECOND_OF_MINUTE)));
    }

    boolean matchesEveryHour() {
        return Long.bitCount(hours) == DAY / HOUR;
    }

    boolean isPoller() {
        return matchesEveryHour() || Long.bitCount(minutes) > 2;
    }

    /** Returns how many times of a day match. */
    int count() {
        return Long.bitCount(hours) * perHour();
    }

    /** Returns how many matches come before the time, which may be {@link #DAY}. */
    int rank(int time) {
        int hour = time / HOUR;
        int minute = time % HOUR / MINUTE;
        int rank = countBelow(hours, hour) * perHour();
        if (has(hours, hour)) {
            rank += countBelow(minutes, minute) * perMinute();
            if (has(minutes, minute)) {
                rank += secondsBefore(time % MINUTE);
            }
        }
        return rank;
    }

    /** Returns the match with this rank, which is below {@link #count()}. */
    int at(int rank) {
        return select(hours, rank / perHour()) * HOUR
                + select(minutes, rank % perHour() / perMinute()) * MINUTE
                + secondAt(rank % perMinute());
    }

    /** As {@link #rank}, within one matching minute. */
    int secondsBefore(int second) {
        return countBelow(seconds, second);
    }

    /** As {@link #at}, within one matching minute. */
    int secondAt(int rank) {
        return select(seconds, rank);
    }

    private int perHour() {
        return Long.bitCount(minutes) * perMinute();
    }

    private int perMinute() {
        return Long.bitCount(seconds);
    }

    private static boolean has(long mask, int bit) {
        return (mask >>> bit & 1) != 0;
    }

    private static int countBelow(long mask, int bit) {
        return Long.bitCount(mask & ((1L << bit) - 1));
    }

    private static int select(long mask, int rank) {
        if ((mask & (mask + 1)) == 0) {
            return rank; // Every value from zero up, as with "*".
        }
        long rest = mask;
        for (int dropped = 0; dropped < rank; dropped++) {
            rest &= rest - 1;
        }
        return Long.numberOfTrailingZeros(rest);
    }
}
