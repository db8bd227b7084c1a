package dev.punctual.spring.internal.cron;

import static dev.punctual.internal.time.Nanos.SECOND;
import static dev.punctual.spring.internal.cron.Steps.nanos;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.internal.rules.CronFires;
import dev.punctual.internal.rules.CronFires.Span;
import dev.punctual.internal.rules.TaskSettings.Dst;
import dev.punctual.internal.time.Nanos;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class CronSpanTest {

    @ParameterizedTest
    @EnumSource
    void aSpanCountsWhatSteppingFinds(Dst dst) {
        Random random = new Random(1_031);
        for (ZoneId zone : RandomCron.ZONES) {
            RandomCron cron = RandomCron.in(zone, random);
            CronFires series = Steps.of(Crons.parse(cron.expression(), zone, dst));
            CronFires stepping = series::after;
            long reach = (random.nextBoolean() ? 7_200 : 300_000) * SECOND;
            long first = series.after(cron.change() * SECOND - random.nextLong(reach));
            long until = first + random.nextLong(2 * reach);
            long max = 1L + random.nextInt(random.nextBoolean() ? 10 : 5_000);

            assertThat(series.span(first, until, max))
                    .as("%s from %d until %d, at most %d", cron, first, until, max)
                    .isEqualTo(stepping.span(first, until, max));
        }
    }

    @ParameterizedTest
    @EnumSource
    void aMonthOfSecondsIsCountedExactlyAcrossARepeatedHour(Dst dst) {
        CronFires series = Steps.of(Crons.parse("* * * * * *", ZoneId.of("Europe/Berlin"), dst));
        long first = nanos("2027-10-15T00:00:00Z");
        long until = nanos("2027-11-14T00:00:00Z");

        assertThat(series.span(first, until, Long.MAX_VALUE)).isEqualTo(new Span(30 * 86_400 + 1, until));
        assertThat(series.span(first, until, 1_000_000)).isEqualTo(new Span(1_000_000, first + 999_999 * SECOND));
    }

    @ParameterizedTest
    @EnumSource
    void aSpanWithNoEndStopsAtTheLastFireThatNanosecondsReach(Dst dst) {
        CronFires series = Steps.of(Crons.parse("@yearly", ZoneOffset.UTC, dst));

        assertThat(series.span(nanos("2260-01-01T00:00:00Z"), Nanos.NEVER, Long.MAX_VALUE))
                .isEqualTo(new Span(3, nanos("2262-01-01T00:00:00Z")));
    }
}
