package dev.punctual.internal.engine;

import static dev.punctual.internal.engine.Rig.cron;
import static dev.punctual.internal.engine.Rig.rate;
import static dev.punctual.internal.engine.Rig.seconds;
import static dev.punctual.internal.engine.Rig.taking;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.punctual.internal.rules.FireCounts;
import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskAction.Kind;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.State;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class UnnamedWorkTest extends OnRig {

    private static final String ANONYMOUS = TaskSpec.ANONYMOUS;

    @Test
    void aTimerIsCountedWhenItRunsAndItsFailureIsInItsFuture() {
        Future<?> failing = rig.engine.scheduleOnce(
                attempt -> {
                    throw new IllegalStateException("boom");
                },
                seconds(5));
        Future<?> cancelled = rig.engine.scheduleOnce(taking(0), seconds(50));
        rig.advance(5);
        assertThat(rig.snapshot(ANONYMOUS).state()).isEqualTo(State.SCHEDULED);
        cancelled.cancel(false);

        assertThat(rig.snapshot(ANONYMOUS).state()).isEqualTo(State.FINISHED);
        assertThat(rig.snapshot(ANONYMOUS).fires())
                .extracting(FireCounts::due, FireCounts::started)
                .containsExactly(1L, 1L);
        assertThat(rig.snapshot(ANONYMOUS).lastError().message()).isEqualTo("boom");
        assertThatThrownBy(failing::get).hasRootCauseMessage("boom");
    }

    @Test
    void aTimerWaitsOutAStopAndIsCancelledByAShutdownDuringOne() {
        rig.add(ANONYMOUS, Schedule.ONCE, 5, new Tuning(), taking(0));
        Future<?> second = rig.add(ANONYMOUS, Schedule.ONCE, 15, new Tuning(), taking(0));
        rig.engine.stop(() -> {});
        rig.advance(10);
        rig.engine.start();
        rig.advance(0);
        rig.engine.stop(() -> {});
        rig.advance(10);
        rig.engine.shutdown(true, false);
        rig.advance(0);

        assertThat(rig.starts(ANONYMOUS)).containsExactly(10L);
        assertThat(second).isCancelled();
    }

    @Test
    void amongManyTasksOfOneNameThoseThatRunOrWaitAreStillRead() {
        IntStream.range(0, 100).forEach(index -> rig.add("many", cron(3_600), taking(0)));
        rig.add("many", cron(1), taking(0));
        rig.add("many", Schedule.ONCE, taking(100));
        rig.advance(10);

        assertThat(rig.snapshot("many").state()).isEqualTo(State.RUNNING);
        assertThat(rig.snapshot("many").fires().missed(MissReason.STARVED)).isEqualTo(9);
    }

    @Test
    void anInterruptFindsWhicheverTaskOfANameIsRunning() {
        rig.add("many", cron(3_600), taking(0));
        rig.add("many", rate(3_600), taking(100));
        rig.advance(1);

        rig.steer("many", Kind.INTERRUPT);
        rig.advance(0);

        assertThat(rig.snapshot("many").recentRuns())
                .extracting(TaskSnapshot.Run::outcome)
                .containsExactly(Outcome.FAILURE);
    }
}
