package dev.punctual.spring.internal.cron;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.internal.rules.AttemptResult;
import dev.punctual.internal.rules.AttemptStart;
import dev.punctual.internal.rules.DateBound;
import dev.punctual.internal.rules.Dates;
import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.Driver;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.TaskEvent;
import dev.punctual.internal.rules.TaskEvent.Signal;
import dev.punctual.internal.rules.TaskRecord;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSettings.Dst;
import dev.punctual.internal.rules.TaskSettings.SkipTo;
import dev.punctual.internal.rules.TaskSettings.SkipWhen;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.internal.time.Nanos;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.scheduling.support.CronExpression;

/** Real crons with dates, over daylight saving and the ends of months and years. */
class MovedCronsTest {

    private static final Predicate<LocalDateTime> WEEKEND =
            time -> time.getDayOfWeek().compareTo(DayOfWeek.SATURDAY) >= 0;

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                // Onto a gap, which is made up for at its end, and onto a repeated hour, which runs once.
                "0 30 2 27 3 * | 2027-03-27 | NEXT_DAY | 2027-03-28T01:00:00Z",
                "0 30 2 30 10 * | 2027-10-30 | NEXT_DAY | 2027-10-31T00:30:00Z",
                "0 30 2 29 3 * | 2027-03-29 | PREVIOUS_DAY | 2027-03-28T01:00:00Z",
                // Out of a gap, to the time that the cron names.
                "0 30 2 28 3 * | 2027-03-28 | NEXT_DAY | 2027-03-29T00:30:00Z",
                "0 30 2 28 3 * | 2027-03-28 | PREVIOUS_DAY | 2027-03-27T01:30:00Z",
                "0 0 9 1 1 * | 2028-01-01 | PREVIOUS_DAY | 2027-12-31T08:00:00Z",
                "0 0 9 31 12 * | 2027-12-31 | NEXT_DAY | 2028-01-01T08:00:00Z"
            })
    void aFireKeepsItsLocalTime(String cron, LocalDate closed, SkipTo direction, Instant moved) {
        ZoneId berlin = ZoneId.of("Europe/Berlin");
        Dates dates = datesOf(closed, closed, 1, direction);

        List<Instant> dues = List.copyOf(
                play(cron, berlin, dates, time -> time.toLocalDate().equals(closed), closed.minusDays(9), 20)
                        .keySet());

        assertThat(dues).containsExactly(moved);
    }

    @Test
    void theRunsAreThoseOfLandingEachFireInTurn() {
        for (int seed = 0; seed < Integer.getInteger("seeds", 150); seed++) {
            Random random = new Random(new SplittableRandom(seed).nextLong());
            ZoneId zone = ZoneId.of(pick(random, "Europe/Berlin", "America/Santiago", "Australia/Lord_Howe", "UTC"));
            String hours = pick(random, "2", "0", "23", "2,18");
            String days = pick(random, "* * *", "L * *", "1 * *", "* * SUN", "* * FRI,SAT");
            LocalDate starts = LocalDate.of(2027, 1, 1).plusDays(random.nextInt(365));
            LocalDate ends = starts.plusDays(random.nextInt(120));
            int every = 1 + random.nextInt(3);
            int step = random.nextBoolean() ? 1 : -1;
            LocalDate shutdown = starts.plusDays(random.nextInt(60));
            LocalDate reopening = shutdown.plusDays(random.nextInt(40));
            Predicate<LocalDateTime> closed = WEEKEND.or(time -> time.getDayOfMonth() % 7 == 0 && time.getHour() > 12)
                    .or(time -> time.toLocalDate().isAfter(shutdown)
                            && time.toLocalDate().isBefore(reopening));
            String cron = "0 15 " + hours + " " + days;

            // Local times are listed in UTC, which has no daylight saving.
            Map<Instant, Instant> expected = new TreeMap<>();
            CronExpression locals = CronExpression.parse(cron);
            LocalDateTime nominal = locals.next(starts.atStartOfDay());
            for (int index = 0; !nominal.toLocalDate().isAfter(ends); index++, nominal = locals.next(nominal)) {
                for (int moved = 0; index % every == 0 && moved <= 31; moved++) {
                    LocalDateTime landing = nominal.plusDays((long) moved * step);
                    if (!closed.test(landing)) {
                        expected.merge(
                                instantOf(landing, zone),
                                instantOf(nominal, zone),
                                (earlier, later) -> step > 0 ? later : earlier);
                        break;
                    }
                }
            }

            Dates dates = datesOf(starts, ends, every, step > 0 ? SkipTo.NEXT_DAY : SkipTo.PREVIOUS_DAY);
            assertThat(play(cron, zone, dates, closed, starts.minusDays(40), 200))
                    .as("seed %d: %s %s %s", seed, cron, zone, dates)
                    .isEqualTo(expected);
        }
    }

    /** Returns the nominal instant of each run, by its due instant. */
    private static Map<Instant, Instant> play(
            String cron, ZoneId zone, Dates dates, Predicate<LocalDateTime> closed, LocalDate from, int days) {
        TaskSettings settings = TaskSettings.DEFAULTS.with(
                "skipWhen", new SkipWhen("closed", fire -> closed.test(LocalDateTime.ofInstant(fire, zone))));
        Declaration declared = new Declaration(Crons.parse(cron, zone, Dst.ONCE).with(dates), Duration.ZERO, settings);
        Moment begin = Moment.at(Nanos.sinceEpoch(from.atStartOfDay(zone).toInstant()));
        TaskState task = new TaskState(new TaskRecord("task", begin), declared, 0, begin);
        task.on(Signal.BEGUN, begin, Driver.NONE);
        Map<Instant, Instant> runs = new TreeMap<>();
        while (task.wakeAt() < begin.nanos() + Nanos.of(Duration.ofDays(days))) {
            Moment now = Moment.at(task.wakeAt());
            AttemptStart start = task.on(Signal.THREAD_FREE, now, Driver.NONE).start();
            if (start != null) {
                assertThat(runs.put(start.due(), start.nominalDue())).isNull();
                task.on(new TaskEvent.AttemptEnded(start.run(), AttemptResult.SUCCESS, false), now, Driver.NONE);
            }
        }
        return runs;
    }

    private static Dates datesOf(LocalDate starts, LocalDate ends, int every, SkipTo direction) {
        return new Dates(
                DateBound.parse("starts", starts.toString()),
                DateBound.parse("ends", ends.toString()),
                every,
                direction,
                null);
    }

    private static Instant instantOf(LocalDateTime local, ZoneId zone) {
        return zone.getRules().getValidOffsets(local).isEmpty()
                ? zone.getRules().getTransition(local).getInstant()
                : local.atZone(zone).toInstant();
    }

    private static String pick(Random random, String... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
