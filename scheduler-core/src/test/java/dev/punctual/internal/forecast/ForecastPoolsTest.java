package dev.punctual.internal.forecast;

import static dev.punctual.internal.engine.Rig.cron;
import static dev.punctual.internal.engine.Rig.seconds;
import static dev.punctual.internal.forecast.ForecastTasks.lasting;
import static dev.punctual.internal.forecast.ForecastTasks.settings;
import static dev.punctual.internal.forecast.ForecastTasks.spec;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.EngineSettings;
import dev.punctual.internal.engine.OnRig;
import dev.punctual.internal.engine.OtherScheduler;
import dev.punctual.internal.engine.Rig;
import dev.punctual.internal.engine.Tuning;
import dev.punctual.internal.forecast.Forecast.PoolResult;
import dev.punctual.internal.pool.PoolSettings;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskSnapshot;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ForecastPoolsTest extends OnRig {

    private final PoolSettings one = PoolSettings.fixed(1, Thread::new);
    private final Engine engine = new Engine(
            new EngineSettings(one, Map.of("heavy", one), Thread::new, name -> Thread::new, seconds(2), seconds(1)),
            rig.engine.timebase());

    @BeforeEach
    void addTasks() {
        engine.schedule(spec("heartbeat", cron(5), lasting(seconds(1))));
        engine.schedule(spec("export", cron(86_400, 7_200), settings(new Tuning(), seconds(300), "heavy", null)));
        engine.schedule(spec("sync", cron(60), settings(new Tuning(), seconds(1), "heavy", null)));
        OtherScheduler other = new OtherScheduler("brokerScheduler", () -> 2, Runnable::run);
        engine.watch(spec("long1", cron(86_400, 3_600), lasting(seconds(100))), other, false);
        engine.watch(spec("long2", cron(86_400, 3_600), lasting(seconds(100))), other, false);
        engine.watch(spec("ping", cron(10, 5), lasting(seconds(1))), other, false);
    }

    @AfterEach
    void closeEngine() {
        engine.shutdownNow();
    }

    @Test
    void tasksCompeteOnlyWithinTheirPoolAndEachPoolGetsItsOwnSize() {
        Forecast forecast = Forecaster.forecast(engine, Duration.ofDays(1), null);

        assertThat(forecast.recommendedPoolSize()).isOne();
        assertThat(forecast.pools())
                .extracting(PoolResult::name, PoolResult::size, PoolResult::recommendedSize, PoolResult::watched)
                .containsExactly(tuple("brokerScheduler", 2, 3, true), tuple("heavy", 1, 2, false));
        assertThat(forecast.tasks())
                .filteredOn(task -> task.fires().missed() > 0)
                .extracting(Forecast.Task::name, task -> task.fires().missed(), Forecast.Task::blockedBy)
                .containsExactly(tuple("ping", 9L, List.of("long1", "long2")), tuple("sync", 5L, List.of("export")));
        assertThat(forecast.assumptions())
                .singleElement()
                .asString()
                .contains("another scheduler", "long1, long2, ping");
    }

    @Test
    void aPauseThatHoldsFiresSkipsThoseOfAnotherScheduler() {
        engine.fleet()
                .steerAll(TaskAction.pause("ann", null, Rig.START.plusSeconds(60), TaskSnapshot.PausedFires.HOLD));

        assertThat(Forecaster.forecast(engine, seconds(100), null).tasks())
                .filteredOn(task -> task.name().equals("ping"))
                .extracting(
                        task -> task.fires().skipped(),
                        task -> task.fires().missed(),
                        task -> task.fires().started())
                .containsExactly(tuple(6L, 0L, 4L));
    }

    @Test
    void aGivenSizeIsTheMainPoolsAlone() {
        Forecast forecast = Forecaster.forecast(engine, Duration.ofDays(1), 8);

        assertThat(forecast.poolSize()).isEqualTo(8);
        assertThat(forecast.pools()).extracting(PoolResult::size).containsExactly(2, 1);
    }

    @Test
    void eachWarningNamesItsOwnPool() throws InterruptedException {
        ForecastWarning warning = new ForecastWarning(engine, new ForecastCache(engine), Thread::new);
        warning.lookSoon();
        rig.advance(1);
        warning.close();

        assertThat(log)
                .satisfiesExactly(
                        line -> assertThat(line)
                                .contains("'ping'")
                                .endsWith("give the scheduler bean 'brokerScheduler' 3 threads."),
                        line -> assertThat(line)
                                .contains("'sync'", "'export'")
                                .endsWith("set scheduling.pools.heavy.size=2."));
    }
}
