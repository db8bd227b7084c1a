package dev.punctual.internal.engine;

import static dev.punctual.internal.engine.Rig.rate;
import static dev.punctual.internal.engine.Rig.seconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.VirtualTime;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RemovedKeyTest {

    private final Rig rig = new Rig(3);
    private final KeyTasks keys = rig.engine.keysOf("tenant");
    private final List<Long> starts = new ArrayList<>();

    @AfterEach
    void close() {
        rig.close();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void aKeyThatIsPutAgainDuringItsRunWaitsForThatRun(int times) {
        put();
        for (int time = 0; time < times; time++) {
            rig.advance(1);
            keys.remove("tenant.a");
            put();
        }
        rig.advance(15);

        assertThat(starts).containsExactly(0L, 10L);
        assertThat(rig.snapshot("tenant.a").fires().started()).isOne();
    }

    @Test
    void aKeyThatWasRemovedBetweenRunsStartsAtOnce() {
        put();
        rig.advance(12);
        keys.remove("tenant.a");
        put();
        rig.advance(0);

        assertThat(starts).containsExactly(0L, 12L);
    }

    @Test
    void aKeyWhoseLastRunEndsDuringAPutCanStillBeRemoved() {
        Work work = attempt ->
                starts.add(Duration.between(Rig.START, rig.time.now()).toSeconds());
        TaskSpec repeating = new TaskSpec("tenant.a", Rig.cron(60), Duration.ZERO, TaskSettings.DEFAULTS, false, work);
        keys.put(new TaskSpec("tenant.a", Schedule.ONCE, seconds(1), TaskSettings.DEFAULTS, false, work));

        // The first step of a put, with the run between its look at the task and its change.
        rig.task("tenant.a").redeclare(before -> {
            rig.advance(1);
            return repeating.declaration();
        });
        keys.put(repeating);
        rig.advance(60);
        keys.remove("tenant.a");
        rig.advance(120);

        assertThat(starts).containsExactly(1L, 60L);
    }

    private void put() {
        keys.put(new TaskSpec("tenant.a", rate(60), Duration.ZERO, TaskSettings.DEFAULTS, false, attempt -> {
            starts.add(Duration.between(Rig.START, rig.time.now()).toSeconds());
            VirtualTime.sleep(seconds(10));
        }));
    }
}
