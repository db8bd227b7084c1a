package dev.punctual.spring.internal.cron;

import java.time.LocalDate;
import java.time.LocalDateTime;
import org.springframework.scheduling.support.CronExpression;
import org.springframework.util.ConcurrentLruCache;

/**
 * The days that an expression matches, counted from the epoch. Spring finds them; the latest answers are remembered,
 * so that it is asked about once a day however many tasks share the days and however often they fire.
 */
final class Days {

    static final long NONE = Long.MAX_VALUE;

    /** Today and tomorrow are both asked for all day long, by the tasks that have yet to fire and those that have. */
    private static final int REMEMBERED = 4;

    private static final ConcurrentLruCache<String, Days> SHARED =
            new ConcurrentLruCache<>(Crons.CACHE_SIZE, Days::new);

    private record Answer(long from, long match) {}

    private final CronExpression midnights;
    private final boolean everMatches;

    /** Any thread reads and writes, with no lock: answers are immutable, and a lost one is only asked for again. */
    private final Answer[] answers = new Answer[REMEMBERED];

    private Days(String fields) {
        this.midnights = CronExpression.parse("0 0 0 " + fields);
        this.everMatches = ask(0) != NONE;
    }

    static Days of(String dayOfMonthField, String monthField, String dayOfWeekField) {
        return SHARED.get(dayOfMonthField + " " + monthField + " " + dayOfWeekField);
    }

    boolean everMatches() {
        return everMatches;
    }

    /** Returns the first match on or after the day, or {@link #NONE}. */
    long from(long day) {
        int slot = Math.floorMod(day, REMEMBERED);
        Answer answer = answers[slot];
        if (answer == null || answer.from() != day) {
            answer = new Answer(day, ask(day));
            answers[slot] = answer;
        }
        return answer.match();
    }

    /** Spring can answer with a past day ({@code L-30} around February), so it is asked on until it does not. */
    private long ask(long day) {
        for (LocalDate from = LocalDate.ofEpochDay(day); ; from = from.plusDays(1)) {
            LocalDateTime match = midnights.next(from.atStartOfDay().minusNanos(1));
            if (match == null) {
                return NONE;
            }
            if (!match.toLocalDate().isBefore(from)) {
                return match.toLocalDate().toEpochDay();
            }
        }
    }
}
