package dev.punctual.internal.forecast;

import static dev.punctual.internal.engine.Rig.cron;
import static dev.punctual.internal.engine.Rig.taking;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.internal.engine.OnRig;
import dev.punctual.internal.engine.StubCluster;
import dev.punctual.internal.engine.Tuning;
import dev.punctual.internal.rules.Schedule;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ForecastWarningTest extends OnRig {

    private final ForecastCache forecasts = new ForecastCache(rig.engine);
    private final ForecastWarning warning = new ForecastWarning(rig.engine, forecasts, Thread::new);

    @BeforeEach
    void addHeartbeat() {
        rig.engine.addListener(warning);
        rig.add("heartbeat", cron(5), new Tuning().expected(1), taking(1));
    }

    @AfterEach
    void closeWarning() throws InterruptedException {
        warning.close();
    }

    @Test
    void namesTheVictimTheBlockerTheTimeAndTheCureOnce() {
        rig.add("nightly", cron(86_400, 7_200), new Tuning().expected(300), taking(300));
        warning.lookSoon();
        rig.advance(1);
        assertThat(warnings())
                .containsExactly("Forecast: task 'heartbeat' will miss 60 fires in the next 24h, the first at"
                        + " 2027-01-01T02:00:05Z, because 'nightly' holds its thread."
                        + " To cure it, set scheduling.pool.size=2.");

        warning.lookSoon();
        rig.advance(10_000);
        assertThat(warnings()).hasSize(1);
    }

    @Test
    void warnsAgainOnlyWhenAMeasuredDurationBringsANewLoss() {
        rig.add("hourly", cron(3_600), taking(2, 60));
        warning.lookSoon();
        rig.advance(7_000);
        assertThat(warnings()).isEmpty();

        rig.advance(20_000);
        assertThat(warnings()).singleElement().asString().contains("'heartbeat' will miss 288 fires", "'hourly'");
    }

    @Test
    void aTaskThatFiresTooOftenIsLeftOutAndNamedOnce() {
        rig.add("nightly", cron(86_400, 7_200), new Tuning().expected(300), taking(300));
        rig.add("fast", Schedule.fixedRate(Duration.ofMillis(10)), new Tuning().jitter(1), taking(0));
        warning.lookSoon();
        rig.advance(1);
        warning.lookSoon();
        rig.advance(2);

        assertThat(warnings())
                .satisfiesExactly(
                        line -> assertThat(line)
                                .contains("too often to simulate")
                                .endsWith(": fast."),
                        line -> assertThat(line).contains("'heartbeat' will miss 60 fires", "'nightly'"));
    }

    @ParameterizedTest
    @CsvSource({"heartbeat, 1, 1", "heartbeat, 2, 0", "nightly, 2, 1"})
    void isSilentIfOtherReplicasHaveTheThreadsForTheVictim(String task, int replicas, int lines) {
        rig.engine.fleet().join(StubCluster.running(task, replicas));
        rig.add("nightly", cron(86_400, 7_200), new Tuning().expected(300), taking(300));

        warning.lookSoon();
        rig.advance(1);

        assertThat(warnings()).hasSize(lines);
    }

    @Test
    void isSilentAboutAnOverrun() {
        rig.add("slow", cron(10), new Tuning().expected(15).dedicated(), taking(15));
        warning.lookSoon();
        rig.advance(100);

        assertThat(rig.engine.cronMissed()).isPositive();
        assertThat(warnings()).isEmpty();
    }

    @Test
    void anAnswerIsReusedForThreeSecondsUnlessATaskIsAdded() {
        Duration hour = Duration.ofHours(1);
        Forecast first = forecasts.get(hour, null);
        rig.advance(2);
        assertThat(forecasts.get(hour, null)).isSameAs(first);

        rig.advance(1);
        assertThat(forecasts.get(hour, null)).isNotSameAs(first);

        rig.add("new", cron(60), taking(0));
        assertThat(forecasts.get(hour, null).tasks()).hasSize(2);
    }

    private List<String> warnings() {
        return log.stream().filter(line -> line.startsWith("Forecast")).toList();
    }
}
