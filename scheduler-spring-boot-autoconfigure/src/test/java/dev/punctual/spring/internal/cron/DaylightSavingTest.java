package dev.punctual.spring.internal.cron;

import static dev.punctual.internal.time.Nanos.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.internal.rules.CronFires;
import dev.punctual.internal.rules.TaskSettings.Dst;
import java.time.Clock;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.zone.ZoneRules;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableSet;
import java.util.Random;
import java.util.TreeSet;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvFileSource;
import org.springframework.scheduling.support.CronExpression;
import org.springframework.scheduling.support.CronTrigger;

class DaylightSavingTest {

    private static final long DAY = 86_400;

    @ParameterizedTest(name = "{4}: {0} in {1}")
    @CsvFileSource(resources = "dst-cases.tsv", delimiter = '\t', numLinesToSkip = 1)
    void aSkippedOrRepeatedTimeRunsOnce(String cron, ZoneId zone, Instant after, String fires, String name) {
        List<Instant> expected =
                Arrays.stream(fires.split(" ")).map(Instant::parse).toList();

        assertThat(Steps.next(4, Steps.of(Crons.parse(cron, zone, Dst.ONCE)), after))
                .as(name)
                .isEqualTo(expected);
    }

    @ParameterizedTest(name = "{0} in {1}")
    @CsvFileSource(resources = "dst-cases.tsv", delimiter = '\t', numLinesToSkip = 1)
    void dstSpringAndTriggersBuiltInCodeKeepSpringsAnswers(String cron, ZoneId zone, Instant after) {
        CronExpression spring = CronExpression.parse(cron);
        List<Instant> expected = Stream.iterate(spring.next(after.atZone(zone)), spring::next)
                .limit(4)
                .map(ZonedDateTime::toInstant)
                .toList();

        assertThat(List.of(
                        Crons.parse(cron, zone, Dst.SPRING),
                        Crons.of(new CronTrigger(cron, zone), Clock.systemUTC()),
                        Crons.of(new CronTrigger(cron), Clock.system(zone))))
                .allSatisfy(schedule ->
                        assertThat(Steps.next(4, Steps.of(schedule), after)).isEqualTo(expected));
    }

    @Test
    void aWholeDayThatAZoneSkipsIsMadeUpOnce() {
        CronFires noon = Steps.of(Crons.parse("0 0 12 30 12 *", ZoneId.of("Pacific/Apia"), Dst.ONCE));

        assertThat(Steps.next(2, noon, Instant.parse("2011-12-01T00:00:00Z")))
                .containsExactly(Instant.parse("2011-12-30T10:00:00Z"), Instant.parse("2012-12-29T22:00:00Z"));
    }

    @Test
    void firesAgreeWithABruteForceModelInEveryZone() {
        Random random = new Random(20_270_314);
        for (ZoneId zone : RandomCron.ZONES) {
            for (int round = 0; round < 2; round++) {
                compareWithModel(RandomCron.in(zone, random), random);
            }
        }
    }

    private static void compareWithModel(RandomCron cron, Random random) {
        CronFires series = Steps.of(Crons.parse(cron.expression(), cron.zone(), Dst.ONCE));
        long from = cron.change() - DAY / 4;
        long until = cron.change() + DAY / 4;
        NavigableSet<Long> model = model(cron).subSet(from, false, until, true);

        long[] fires = LongStream.iterate(series.after(from * SECOND), fire -> fire <= until * SECOND, series::after)
                .map(fire -> fire / SECOND)
                .toArray();
        assertThat(fires)
                .as("%s", cron)
                .isEqualTo(model.stream().mapToLong(Long::longValue).toArray());

        for (int probe = 0; probe < 20; probe++) {
            long time = cron.change() * SECOND + random.nextLong(-7_200 * SECOND, 7_200 * SECOND);
            Long next = model.higher(time / SECOND);
            if (next != null) {
                assertThat(series.after(time)).as("%s after %d", cron, time).isEqualTo(next * SECOND);
            }
        }
    }

    /** Looks at every minute on the zone's clocks, and asks the JDK which instants show it. */
    private static NavigableSet<Long> model(RandomCron cron) {
        ZoneRules rules = cron.zone().getRules();
        boolean everyHour = cron.hours().size() == 24;
        boolean poller = everyHour || cron.minutes().size() > 2;
        NavigableSet<Long> fires = new TreeSet<>();
        LocalDateTime first = local(cron.change() - DAY / 2, cron.zone()).withSecond(0);
        LocalDateTime last = local(cron.change() + DAY / 2, cron.zone());
        for (LocalDateTime minute = first; minute.isBefore(last); minute = minute.plusMinutes(1)) {
            if (!cron.matchesMinute(minute)) {
                continue;
            }
            List<ZoneOffset> passes = rules.getValidOffsets(minute);
            if (passes.isEmpty() && !everyHour) {
                fires.add(rules.getTransition(minute).toEpochSecond());
            }
            for (ZoneOffset pass : poller || passes.isEmpty() ? passes : passes.subList(0, 1)) {
                long start = minute.toEpochSecond(pass);
                cron.seconds().forEach(second -> fires.add(start + second));
            }
        }
        return fires;
    }

    private static LocalDateTime local(long second, ZoneId zone) {
        return LocalDateTime.ofInstant(Instant.ofEpochSecond(second), zone);
    }
}
