package dev.punctual.internal.engine;

import static dev.punctual.internal.engine.Rig.cron;
import static dev.punctual.internal.engine.Rig.rate;
import static dev.punctual.internal.engine.Rig.seconds;
import static dev.punctual.internal.engine.Rig.taking;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.PunctualExecutor;
import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskAction.Kind;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSnapshot;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class PauseOfEverythingTest extends OnRig {

    private final List<String> runs = new ArrayList<>();

    @Test
    void itTakesInNewTasksAndLeavesAnOwnPauseAndLibraryWorkAlone() {
        rig.add("own", cron(10), taking(0));
        rig.engine.schedule(spec("library", Declaration.Role.LIBRARY));
        rig.steer("own", Kind.PAUSE);
        steerAll(Kind.PAUSE);
        rig.add("new", cron(10), taking(0));
        rig.engine.scheduleOnce(attempt -> runs.add("timer"), seconds(5));
        rig.advance(25);
        assertThat(runs).containsExactly("timer", "library", "library");
        steerAll(Kind.RESUME);
        rig.advance(10);

        assertThat(rig.starts("new")).containsExactly(30L);
        assertThat(rig.snapshot("new").fires().skipped()).isEqualTo(2);
        assertThat(rig.starts("own")).isEmpty();
    }

    @Test
    void itCoversASecondSchedulerAndWatchedTasks() {
        Engine second = new Engine(rig.engine.settings(), rig.engine.timebase());
        second.schedule(spec("second", Declaration.Role.APPLICATION));
        rig.engine.include(second, "other");
        PunctualExecutor springs =
                PunctualExecutor.builder().virtualTime(rig.time).build();
        Watch watch = rig.engine.watch(
                spec("watched", Declaration.Role.APPLICATION), new OtherScheduler("own", () -> 1, springs), false);
        springs.scheduleAtFixedRate(watch, 10, 10, TimeUnit.SECONDS);

        steerAll(Kind.PAUSE);
        rig.advance(25);
        assertThat(runs).isEmpty();
        steerAll(Kind.RESUME);
        rig.advance(10);

        assertThat(runs).containsExactlyInAnyOrder("second", "watched");
        second.shutdownNow();
        springs.shutdownNow();
    }

    @ParameterizedTest
    @EnumSource
    void itsTimeIsNoSilence(TaskSnapshot.PausedFires fires) {
        rig.add("failing", rate(10), new Tuning().maxSilence(30), attempt -> {
            throw new IllegalStateException();
        });
        rig.advance(20);
        rig.engine.fleet().steerAll(TaskAction.pause("ann", null, Rig.START.plusSeconds(500), fires));
        rig.advance(400);
        assertThat(rig.snapshot("failing").silenceExceeded()).isFalse();
        rig.advance(85);
        assertThat(rig.snapshot("failing").silenceExceeded()).isFalse();
        rig.advance(30);
        assertThat(rig.snapshot("failing").silenceExceeded()).isTrue();
    }

    @Test
    void ifItHoldsFiresThenACronAndAFixedRateEachMakeOneLateRun() {
        rig.add("cron", cron(10), taking(0));
        rig.add("rate", rate(10), 10, new Tuning(), taking(0));
        rig.engine
                .fleet()
                .steerAll(TaskAction.pause("ann", null, Rig.START.plusSeconds(40), TaskSnapshot.PausedFires.HOLD));
        rig.advance(50);

        for (String name : List.of("cron", "rate")) {
            assertThat(rig.starts(name)).containsExactly(40L, 50L);
            assertThat(rig.snapshot(name).fires().missed(MissReason.DOWNTIME)).isEqualTo(3);
        }
    }

    @Test
    void aClockThatIsSetBackDoesNotUndoAResume() {
        rig.add("task", rate(10), taking(0));
        rig.advance(5);
        steerAll(Kind.PAUSE);
        rig.advance(100);
        steerAll(Kind.RESUME);
        rig.time.stepWallClock(seconds(-3600));
        rig.advance(30);

        assertThat(rig.engine.fleet().pauses()).isEmpty();
        assertThat(rig.starts("task")).hasSize(4);
    }

    private void steerAll(Kind kind) {
        rig.engine.fleet().steerAll(TaskAction.of(kind, "ann"));
    }

    private TaskSpec spec(String name, Declaration.Role role) {
        return new TaskSpec(
                name,
                new Declaration(rate(10), seconds(10), TaskSettings.DEFAULTS).with(role),
                false,
                attempt -> runs.add(name));
    }
}
