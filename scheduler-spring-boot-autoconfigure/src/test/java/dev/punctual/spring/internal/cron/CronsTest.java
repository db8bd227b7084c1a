package dev.punctual.spring.internal.cron;

import static dev.punctual.spring.internal.cron.Steps.nanos;
import static java.time.ZoneOffset.UTC;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.punctual.internal.rules.CronFires;
import dev.punctual.internal.rules.TaskSettings.Dst;
import dev.punctual.internal.time.Nanos;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.scheduling.support.CronExpression;
import org.springframework.scheduling.support.CronTrigger;

class CronsTest {

    private static final Instant START = Instant.parse("2027-01-30T10:15:30.5Z");

    @ParameterizedTest
    @ValueSource(
            strings = {
                "*/5 * * * * ?",
                "10-20/3 5,55 */7 * * *",
                "0 0 9-17 * * MON-FRI",
                "0 30 8 1,15 jan,JUL *",
                "0 0 0 13 * FRI",
                "0 0 0 29 2 *",
                "0 0 6,18 L * *",
                "0 0 6 L-3 * *",
                "0 0 6 LW * *",
                "0 0 6 1W,15W * *",
                "0 0 6 ? * 5L",
                "0 0 6 ? * MON#5",
                "@hourly",
                "@WEEKLY",
                "@yearly"
            })
    void withNoDaylightSavingFiresAreSprings(String expression) {
        CronExpression spring = CronExpression.parse(expression);
        Stream<Instant> expected = Stream.iterate(spring.next(START.atZone(UTC)), spring::next)
                .limit(50)
                .map(ZonedDateTime::toInstant);

        assertThat(Steps.next(50, Steps.of(Crons.parse(expression, UTC, Dst.ONCE)), START))
                .isEqualTo(expected.toList());
    }

    @ParameterizedTest
    @EnumSource
    void firesOnlyGoForwardWhereSpringAnswersWithThePast(Dst dst) {
        CronFires series = Steps.of(Crons.parse("0 0 0 L-30 * *", UTC, dst));

        assertThat(CronExpression.parse("0 0 0 L-30 * *").next(START.atZone(UTC)))
                .isBefore(START.atZone(UTC));
        assertThat(series.after(Nanos.sinceEpoch(START))).isEqualTo(nanos("2027-03-01T00:00:00Z"));
    }

    @ParameterizedTest
    @EnumSource
    void theEndsOfTimeAndDaysThatDoNotExistAreNever(Dst dst) {
        ZoneId berlin = ZoneId.of("Europe/Berlin");
        CronFires everySecond = Steps.of(Crons.parse("* * * * * *", berlin, dst));

        assertThat(Steps.of(Crons.parse("0 0 0 30 2 *", berlin, dst)).after(0)).isEqualTo(Nanos.NEVER);
        assertThat(everySecond.after(Nanos.NEVER)).isEqualTo(Nanos.NEVER);
        assertThat(everySecond.after(-1)).isZero();
        assertThat(everySecond.after(Long.MIN_VALUE)).isEqualTo(Long.MIN_VALUE / Nanos.SECOND * Nanos.SECOND);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "0 0 * * * *|true",
                "0 0 0-23 1 1 *|true",
                "0 0,20,40 2 * * *|true",
                "0 0,30 2,3 * * *|false",
                "* 0 0-22 * * *|false"
            })
    void aPollerMatchesEveryHourOrMoreThanTwoMinutes(String expression, boolean poller) {
        assertThat(Steps.of(Crons.parse(expression, UTC, Dst.ONCE)).isPoller()).isEqualTo(poller);
        assertThat(Steps.of(Crons.of(new CronTrigger(expression), Clock.systemUTC()))
                        .isPoller())
                .isEqualTo(poller);
    }

    @Test
    void straySpacesDoNotShowInTheDescription() {
        assertThat(Crons.parse(" 0  0\t2 *\u00a0* * ", UTC, Dst.ONCE)).hasToString("cron 0 0 2 * * * Z");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "30 2 * * 1-5|found 5|'0 30 2 * * 1-5'",
                "*/5 * * * *|found 5|'0 */5 * * * *'",
                "0 0 * * */2|found 5|'0 0 0 * * SUN-SAT/2'",
                "0 4 1,15 * 5|no one expression|'0 0 4 1,15 * *' and '0 0 4 * * 5'",
                "0 15 10 ? * 2-6 *|found 7|'0 15 10 ? * MON-FRI'",
                "0 15 10 ? * 6#3,1,7L *|found 7|'0 15 10 ? * FRI#3,SUN,SATL'",
                "0 15 10 ? * 2/2 *|found 7|'0 15 10 ? * MON-SAT/2'",
                "0 15 10 ? * */3 *|found 7|'0 15 10 ? * SUN-SAT/3'",
                "0 15 10 ? * L *|found 7|'0 15 10 ? * SAT'",
                "0 15 10 L * ? *|found 7|'0 15 10 L * ?'",
                "0 15 10 * * ? 2030|no field for the year|'0 15 10 * * ?' fires in every year",
                "0 15 10 ? * 6-2 *|found 7|Write six fields",
                "0 0 2 * *  *  * *|found 8|Write six fields",
                "0 99 * * *|found 5|Write six fields",
                "0 0 25 * * *|HourOfDay (valid values 0 - 23): 25|Write six fields",
                "@reboot|found 1|Write six fields",
                "\"0 0 2 * * *\"|For input string|Remove the quotes",
                "``|must not be empty|Write six fields"
            })
    void aRefusalGivesTheCauseAndTheFix(String expression, String cause, String fix) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Crons.parse(expression, UTC, Dst.ONCE))
                .withMessageContainingAll(cause, fix);
    }

    @Test
    void aSuggestedStepOverWeekdaysStartsOnSunday() {
        CronFires series = Steps.of(Crons.parse("0 0 0 * * SUN-SAT/2", UTC, Dst.ONCE));

        assertThat(Steps.next(5, series, START))
                .map(fire -> fire.atZone(UTC).getDayOfWeek().toString())
                .containsExactly("SUNDAY", "TUESDAY", "THURSDAY", "SATURDAY", "SUNDAY");
    }

    @ParameterizedTest
    @CsvSource({
        "' europe/BERLIN ', Europe/Berlin",
        "utc, UTC",
        "+02:00, +02:00",
        "GMT+2, GMT+02:00",
        "GMT+5:30, GMT+05:30",
        "jst, Asia/Tokyo",
        "CET, CET"
    })
    void aZoneIsFoundInAnyCase(String id, ZoneId zone) {
        assertThat(Crons.zone(id)).isEqualTo(zone);
    }

    @ParameterizedTest
    @CsvSource({
        "BST, Europe/London, Asia/Dhaka",
        "' ist', Europe/Dublin, Asia/Kolkata",
        "CST, Asia/Shanghai, America/Chicago",
        "AST, America/Halifax, America/Anchorage",
        "PST, Asia/Manila, America/Los_Angeles",
        "EST, America/New_York, America/Panama",
        "NST, America/St_Johns, Pacific/Auckland",
        "ART, America/Argentina/Buenos_Aires, Africa/Cairo"
    })
    void anAbbreviationWithSeveralMeaningsIsRefusedButInAnAnnotation(String id, String one, String another) {
        assertThatIllegalArgumentException().isThrownBy(() -> Crons.zone(id)).withMessageContainingAll(one, another);

        Crons.checkAsSpringDoes("@daily", id.strip().toUpperCase(Locale.ROOT));
    }

    @ParameterizedTest
    @CsvSource({
        "Europe/Berlim, Europe/Berlin",
        "Berlin, Europe/Berlin",
        "America/New York, America/New_York",
        "Asia/Lisbon, Europe/Lisbon"
    })
    void anUnknownZoneIsRefusedWithTheNearest(String id, String nearest) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Crons.zone(id))
                .withMessageContainingAll("no time zone '" + id + "'", "nearest region is '" + nearest + "'");
    }
}
