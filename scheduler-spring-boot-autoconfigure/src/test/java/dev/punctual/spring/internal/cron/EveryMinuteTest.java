package dev.punctual.spring.internal.cron;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.internal.rules.CronFires;
import dev.punctual.internal.time.Nanos;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.zone.ZoneOffsetTransition;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.scheduling.support.CronTrigger;
import org.springframework.scheduling.support.SimpleTriggerContext;

class EveryMinuteTest {

    @ParameterizedTest
    @CsvSource({
        "7 * * * * *, true",
        "*/20 */1 * ? * *, true",
        "0 0-59 0-23 * * ?, true",
        "7 */2 * * * *, false",
        "7 * 0-22 * * *, false",
        "7 * * * * MON-SAT, false",
        "7 * * * JAN *, false",
        "7 * * 1 * *, false"
    })
    void firesAreSpringsAcrossChangesOfTheClocks(String expression, boolean everyMinute) {
        assertThat(CronPattern.of(expression).matchesEveryMinute()).isEqualTo(everyMinute);
        for (String id : List.of("Europe/Berlin", "Australia/Lord_Howe", "America/Santiago")) {
            ZoneId zone = ZoneId.of(id);
            ZoneOffsetTransition first = zone.getRules().nextTransition(Instant.parse("2027-01-01T00:00:00Z"));
            ZoneOffsetTransition second = zone.getRules().nextTransition(first.getInstant());
            compareAround(first.getInstant(), new CronTrigger(expression, zone));
            compareAround(second.getInstant(), new CronTrigger(expression, zone));
        }
    }

    private static void compareAround(Instant change, CronTrigger trigger) {
        CronFires fires = Steps.of(Crons.of(trigger, Clock.systemUTC()));
        for (int seconds = -3_700; seconds < 3_700; seconds += 27) {
            Instant time = change.plusSeconds(seconds);
            assertThat(Nanos.toInstant(fires.after(Nanos.sinceEpoch(time))))
                    .as("after %s", time)
                    .isEqualTo(trigger.nextExecution(new SimpleTriggerContext(Clock.fixed(time, ZoneOffset.UTC))));
        }
    }
}
