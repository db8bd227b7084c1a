package dev.punctual.spring.views;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.punctual.spring.PunctualAutoConfiguration;
import dev.punctual.spring.TaskControl;
import dev.punctual.spring.TaskControl.PausedFires;
import dev.punctual.spring.internal.config.Logged;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.scheduling.TaskScheduler;

/** Pauses of many tasks, from code. */
class FleetControlTest {

    private final ApplicationContextRunner shop =
            App.runner().withBean(Shop.class).withPropertyValues("scheduling.tasks.report.build.group=ledger");

    @ParameterizedTest
    @CsvSource({"SKIP, 0", "HOLD, 1"})
    void theNightlyJobRunsAfterAPauseOfEverythingOnlyIfItsFiresWereHeld(PausedFires fires, int runs) {
        shop.run(context -> {
            App app = new App(context);
            app.control().pauseAll("upgrade", Shop.at("03:00:00"), fires);
            app.time().advanceTo(Shop.at("02:59:59"));
            assertThat(app.control().names()).allMatch(name -> started(app, name) == 0);

            app.time().advanceTo(Shop.at("03:10:00"));
            assertThat(started(app, Shop.REPORT)).isEqualTo(runs);
            assertThat(started(app, Shop.HEARTBEAT)).isPositive();
        });
    }

    @ParameterizedTest
    @CsvSource({"'', 1, 2", "catch-up, 3, 0"})
    void ofSeveralHeldFiresOneRunsUnlessTheTaskCatchesUp(String misfire, int runs, int missed) {
        App.runner()
                .withPropertyValues("scheduling.defaults.misfire=" + misfire)
                .run(context -> {
                    App app = new App(context);
                    app.addTenants(1);
                    app.control().pauseAll(null, null, PausedFires.HOLD);
                    app.time().advance(Duration.ofMinutes(190));
                    app.control().resumeAll();
                    app.time().advance(Duration.ofMinutes(1));

                    assertThat(started(app, "tenant-00000")).isEqualTo(runs);
                    assertThat(app.control().status("tenant-00000").fires().missed())
                            .isEqualTo(missed);
                });
    }

    @Test
    void aTaskThatIsAddedInAPauseIsPausedUnlessItMayBeALibrarys() {
        shop.run(context -> {
            App app = new App(context);
            List<String> runs = new CopyOnWriteArrayList<>();
            app.control().pauseAll();
            app.named("late").scheduleAtFixedRate(() -> runs.add("named"), Duration.ofHours(1));
            context.getBean(TaskScheduler.class).scheduleAtFixedRate(() -> runs.add("unnamed"), Duration.ofHours(1));
            app.time().advance(Duration.ofMinutes(1));

            assertThat(runs).containsExactly("unnamed");
        });
    }

    @Test
    void aGroupsPauseStopsItsTasksAlone() {
        shop.run(context -> {
            App app = new App(context);
            app.control().pauseGroup("LEDGER", null, null, PausedFires.HOLD);
            app.time().advanceTo(Shop.AFTER_THE_REPORT);
            assertThat(started(app, Shop.REPORT)).isZero();
            assertThat(started(app, Shop.EXPORT)).isOne();

            assertThat(Logged.infoDuring(() -> app.control().resumeGroup("ledger")))
                    .containsExactly("Group 'ledger' was resumed, as asked from code");
            app.time().advance(Duration.ofMinutes(6));
            assertThat(started(app, Shop.REPORT)).isOne();
        });
    }

    @Test
    void aBadArgumentIsRefusedAndPausesNothing() {
        shop.run(context -> {
            TaskControl tasks = context.getBean(TaskControl.class);
            Map<String, Runnable> calls = Map.of(
                    "The groups are [ledger]", () -> tasks.pauseGroup("bank", null, null, PausedFires.SKIP),
                    "No task is in the group ''", () -> tasks.resumeGroup(""),
                    "The group is null", () -> tasks.pauseGroup(null, null, null, PausedFires.SKIP),
                    "'fires' is null", () -> tasks.pauseAll(null, null, null),
                    "at most 500 characters", () -> tasks.pauseAll("x".repeat(501), null, PausedFires.SKIP),
                    "must end in the future", () -> tasks.pauseAll(null, Instant.EPOCH, PausedFires.SKIP));

            calls.forEach((cause, call) ->
                    assertThatIllegalArgumentException().isThrownBy(call::run).withMessageContaining(cause));

            assertThat(tasks.findings(Duration.ofDays(1))).isEmpty();
        });
    }

    @Test
    void aReplicaThatCouldNotJoinItsClusterDoesNotClaimToHavePausedEverything() {
        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(PunctualAutoConfiguration.class))
                .withBean(Shop.class)
                .withPropertyValues(
                        "spring.application.name=shop", "scheduling.enabled=false", "scheduling.defaults.scope=cluster")
                .run(context -> assertThatIllegalStateException()
                        .isThrownBy(context.getBean(TaskControl.class)::pauseAll)
                        .withMessageContainingAll("has not joined its cluster", "there is no DataSource"));
    }

    private static long started(App app, String task) {
        return app.control().status(task).fires().started();
    }
}
