package dev.punctual.internal.forecast;

import static dev.punctual.internal.engine.Rig.START;
import static dev.punctual.internal.engine.Rig.cron;
import static dev.punctual.internal.engine.Rig.rate;
import static dev.punctual.internal.engine.Rig.seconds;
import static dev.punctual.internal.engine.Rig.taking;
import static dev.punctual.internal.rules.MissReason.OVERRUN;
import static dev.punctual.internal.rules.MissReason.STARVED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.punctual.internal.engine.OnRig;
import dev.punctual.internal.engine.Tuning;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSnapshot.Miss;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ForecasterTest extends OnRig {

    private static final Duration DAY = Duration.ofDays(1);

    @Test
    void foreseesTheLostHeartbeatAndItsCure() {
        rig.add("nightly", cron(86_400, 7_200), new Tuning().expected(300), taking(300));
        rig.add("heartbeat", cron(5), new Tuning().expected(1), taking(1));

        Forecast forecast = Forecaster.forecast(rig.engine, DAY, null);
        Forecast.Task heartbeat = forecast.tasks().get(0);
        assertThat(heartbeat.misses())
                .containsExactly(
                        new Miss(START.plusSeconds(7_205), START.plusSeconds(7_500), 60, STARVED, List.of("nightly")));
        assertThat(heartbeat.blockedBy()).containsExactly("nightly");
        assertThat(heartbeat.worstLateness()).isEqualTo(seconds(300));
        assertThat(forecast.recommendedPoolSize()).isEqualTo(2);
        assertThat(Forecaster.forecast(rig.engine, DAY, 2).tasks())
                .allMatch(task -> task.fires().missed() == 0);
        assertThat(rig.starts("heartbeat")).isEmpty();
        assertThat(rig.snapshot("heartbeat").fires().due()).isZero();
    }

    @Test
    void anOverrunIsReportedAsSuchAndAsksForNoThread() {
        rig.add("slow", cron(10), new Tuning().expected(15), taking(15));

        Forecast forecast = Forecaster.forecast(rig.engine, seconds(100), null);
        assertThat(forecast.tasks().get(0).fires().missed(OVERRUN)).isEqualTo(5);
        assertThat(forecast.recommendedPoolSize()).isEqualTo(1);
    }

    @Test
    void saysWhereEachDurationComesFromAndAsksNoTrigger() {
        AtomicInteger asked = new AtomicInteger();
        rig.add("expected", cron(100), new Tuning().expected(7), taking(1));
        rig.add("measured", cron(100), taking(2, 30, 2));
        Schedule.Trigger trigger = (due, start, end) -> end.plusSeconds(asked.incrementAndGet());
        rig.add("unknown", Schedule.custom("x", START.plusSeconds(500), trigger), taking(1));
        rig.advance(350);

        Forecast forecast = Forecaster.forecast(rig.engine, DAY, null);
        assertThat(forecast.tasks())
                .extracting(Forecast.Task::estimate)
                .containsExactly(
                        new Estimate(seconds(7), Estimate.Basis.EXPECTED),
                        new Estimate(seconds(2), Estimate.Basis.MEASURED),
                        new Estimate(Duration.ZERO, Estimate.Basis.UNKNOWN));
        assertThat(forecast.assumptions()).hasSize(2).allMatch(sentence -> sentence.endsWith(": unknown."));
        assertThat(asked).hasValue(0);
    }

    @Test
    void firesThatACalendarSkipsHoldNoThreadJustAsThenHappens() {
        Predicate<Instant> firstDay = fire -> fire.isBefore(START.plus(DAY));
        rig.engine.schedule(ForecastTasks.spec(
                "nightly", cron(86_400, 7_200), ForecastTasks.settings(new Tuning(), seconds(300), null, firstDay)));
        rig.add("heartbeat", cron(60), new Tuning().expected(1), taking(1));
        assertThat(Forecaster.forecast(rig.engine, DAY, null).recommendedPoolSize())
                .isOne();

        Forecast forecast = Forecaster.forecast(rig.engine, DAY.multipliedBy(2), null);
        rig.time.advance(DAY.multipliedBy(2));

        assertThat(forecast.tasks().get(0).fires().missed(STARVED)).isEqualTo(5);
        assertThat(forecast.tasks().get(1).fires().skipped()).isOne();
        assertThat(forecast.tasks())
                .allSatisfy(task -> assertThat(task.fires())
                        .isEqualTo(rig.snapshot(task.name()).fires()));
    }

    @Test
    void findsALargePoolWithoutTryingEverySize() {
        IntStream.range(0, 40)
                .forEach(index -> rig.add("slow" + index, cron(3_600), new Tuning().expected(60), taking(0)));
        rig.add("heartbeat", cron(5), new Tuning().expected(1), taking(0));

        assertThat(Forecaster.forecast(rig.engine, seconds(4_000), null).recommendedPoolSize())
                .isEqualTo(41);
    }

    @Test
    void refusesWhatIsPastItsLimitsAndSaysWhy() {
        rig.add("busy", rate(1), new Tuning().jitter(1), taking(0));

        assertThatThrownBy(() -> Forecaster.forecast(rig.engine, Duration.ofDays(60), null))
                .hasMessageContainingAll("5,000,000 fires", "'busy'");
        assertThatThrownBy(() -> Forecaster.forecast(rig.engine, Duration.ofDays(367), null))
                .hasMessageContaining("366 days");
        assertThatThrownBy(() -> Forecaster.forecast(rig.engine, DAY, 0)).hasMessageContaining("from 1 to 10000");
    }
}
