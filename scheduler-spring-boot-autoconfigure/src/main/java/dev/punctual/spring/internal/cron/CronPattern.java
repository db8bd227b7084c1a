package dev.punctual.spring.internal.cron;

import static dev.punctual.spring.internal.cron.TimesOfDay.DAY;

import java.util.regex.Pattern;
import org.springframework.scheduling.support.CronExpression;
import org.springframework.util.ConcurrentLruCache;

/**
 * What an expression matches on a calendar with no zone. Times are local: seconds since 1970-01-01T00:00.
 *
 * @param expression six fields, one space apart, with any macro spelt out
 */
record CronPattern(String expression, TimesOfDay times, Days days) {

    static final long NONE = Long.MAX_VALUE;

    private static final Pattern EVERY_DAY = Pattern.compile("(\\S+ ){3}[*?] \\* [*?]");
    private static final Pattern SPACES = Pattern.compile("[\\s\\h]+");
    private static final ConcurrentLruCache<String, CronPattern> SHARED =
            new ConcurrentLruCache<>(Crons.CACHE_SIZE, CronPattern::parse);

    static CronPattern of(String expression) {
        Crons.checkLength("cron expression", expression, Crons.LONGEST_EXPRESSION);
        return SHARED.get(expression);
    }

    boolean everMatches() {
        return days.everMatches();
    }

    /** Says whether every minute of every day has the same matches, so that neither zone nor daylight saving matters. */
    boolean matchesEveryMinute() {
        return times.matchesEveryHour()
                && Long.bitCount(times.minutes()) == TimesOfDay.HOUR / TimesOfDay.MINUTE
                && EVERY_DAY.matcher(expression).matches();
    }

    /** Returns the first match at or after the time, or {@link #NONE}. */
    long from(long time) {
        long day = Math.floorDiv(time, DAY);
        int rank = times.rank(Math.floorMod(time, DAY));
        long match = days.from(rank < times.count() ? day : day + 1);
        if (match == Days.NONE) {
            return NONE;
        }
        return match * DAY + times.at(match == day ? rank : 0);
    }

    private static CronPattern parse(String text) {
        String expression = check(SPACES.matcher(text).replaceAll(" ").strip());
        String[] fields = expression.split(" ");
        return new CronPattern(
                expression, TimesOfDay.of(fields[0], fields[1], fields[2]), Days.of(fields[3], fields[4], fields[5]));
    }

    private static String check(String expression) {
        try {
            return CronExpression.parse(expression).toString();
        } catch (IllegalArgumentException refusal) {
            throw new InvalidCronException(refusal.getMessage() + ".", ForeignCron.fix(expression), refusal);
        }
    }
}
