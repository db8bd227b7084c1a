package dev.punctual.internal.forecast;

import static dev.punctual.internal.engine.Rig.cron;
import static dev.punctual.internal.engine.Rig.rate;
import static dev.punctual.internal.engine.Rig.seconds;
import static dev.punctual.internal.engine.Rig.taking;
import static dev.punctual.internal.forecast.ForecastTasks.lasting;
import static dev.punctual.internal.forecast.ForecastTasks.settings;
import static dev.punctual.internal.forecast.ForecastTasks.spec;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.punctual.Blocker;
import dev.punctual.Waits;
import dev.punctual.internal.engine.OnRig;
import dev.punctual.internal.engine.Tuning;
import dev.punctual.internal.forecast.Simulation.Mode;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class ForecastLimitsTest extends OnRig {

    private static final Duration DAY = Duration.ofDays(1);

    @Test
    void tenThousandPerMinuteCronsAreAnswered() {
        for (int task = 0; task < 10_000; task++) {
            rig.engine.schedule(spec("task" + task, cron(60, task), lasting(Duration.ofMillis(1))));
        }

        Simulation day = ForecastTasks.simulate(
                rig.engine.forecastInput(), 1, DAY, Mode.FULL, new WorkLimit(WorkLimit.MOST_FIRES, () -> 0));

        assertThat(day.simulated()).isLessThan(100_000);
        assertThat(day.results())
                .hasSize(10_000)
                .allMatch(task -> task.fires().due() == 1_440 && task.fires().missed() == 0);
    }

    @Test
    void aSimulationThatCanSkipNothingStopsAtTheLimitAndNamesTheBusiestTask() {
        rig.add("calm", cron(60), taking(0));
        rig.add("behind", rate(1), new Tuning().expected(2), taking(2));
        WorkLimit nearlySpent = new WorkLimit(WorkLimit.MOST_FIRES, () -> 0);
        for (long fire = 1_000; fire < WorkLimit.MOST_FIRES; fire++) {
            nearlySpent.countFire();
        }

        assertThatThrownBy(() -> ForecastTasks.simulate(rig.engine.forecastInput(), 1, DAY, Mode.FULL, nearlySpent))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContainingAll("5,000,000 fires", "'behind'", "shorter horizon");
    }

    @Test
    void aSlowCalendarEndsInARefusal() {
        AtomicLong realTime = new AtomicLong();
        rig.engine.schedule(spec(
                "task",
                cron(60),
                settings(new Tuning(), seconds(1), null, fire -> realTime.addAndGet(Nanos.SECOND) < 0)));
        WorkLimit limit = new WorkLimit(WorkLimit.MOST_FIRES, realTime::get);

        assertThatThrownBy(() -> ForecastTasks.simulate(rig.engine.forecastInput(), 1, DAY, Mode.FULL, limit))
                .hasMessageContainingAll("15s", "skip-when");
        assertThat(realTime).hasValue(16 * Nanos.SECOND);
    }

    @Test
    void aFewRequestsWaitAndTheRestAreRefusedAtOnce() {
        Blocker slowCalendar = new Blocker();
        rig.engine.schedule(spec("task", cron(60), settings(new Tuning(), seconds(1), null, fire -> {
            slowCalendar.run();
            return false;
        })));
        ForecastCache forecasts = new ForecastCache(rig.engine);
        Forecast known = forecasts.get(seconds(1), null);
        List<Future<Forecast>> admitted = new ArrayList<>();
        for (int hours = 1; hours <= 4; hours++) {
            Duration horizon = Duration.ofHours(hours);
            FutureTask<Forecast> request = new FutureTask<>(() -> forecasts.get(horizon, null));
            Thread thread = new Thread(request);
            thread.start();
            slowCalendar.awaitStart();
            Waits.until("the request waits", () -> thread.getState() != Thread.State.RUNNABLE);
            admitted.add(request);
        }

        assertThatThrownBy(() -> forecasts.get(DAY, null)).isInstanceOf(ForecastBusyException.class);
        assertThat(forecasts.get(seconds(1), null)).isSameAs(known);

        slowCalendar.release();
        assertThat(admitted)
                .map(request -> Waits.result(request).horizon().toHours())
                .containsExactly(1L, 2L, 3L, 4L);
        assertThat(forecasts.get(DAY, null).tasks()).hasSize(1);
    }
}
