package dev.punctual.internal.engine;

import static dev.punctual.internal.engine.Rig.START;
import static dev.punctual.internal.engine.Rig.cron;
import static dev.punctual.internal.engine.Rig.delay;
import static dev.punctual.internal.engine.Rig.rate;
import static dev.punctual.internal.engine.Rig.seconds;
import static dev.punctual.internal.engine.Rig.taking;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.punctual.internal.rules.FireCounts;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskSnapshot.State;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SteeringTest extends OnRig {

    @Test
    void aPauseSkipsFiresAndItsEndBringsNoBurst() {
        rig.add("task", rate(5), taking(0));
        rig.advance(1);
        rig.steer("task", TaskAction.Kind.PAUSE);
        rig.advance(21);
        assertThat(rig.snapshot("task").state()).isEqualTo(State.PAUSED);
        assertThat(rig.snapshot("task").silence()).isEqualTo(seconds(1));
        assertThat(rig.task("task").counts().silence()).isEqualTo(seconds(22));

        rig.steer("task", TaskAction.Kind.RESUME);
        rig.advance(3);
        assertThat(rig.starts("task")).containsExactly(0L, 25L);
        assertThat(rig.snapshot("task").fires().skipped()).isEqualTo(4);
    }

    @Test
    void aLoneFireWaitsOutAPause() {
        rig.add("task", Schedule.ONCE, 5, new Tuning(), taking(0));
        rig.steer("task", TaskAction.Kind.PAUSE);
        rig.advance(30);
        assertThat(rig.snapshot("task").fires().waiting()).isEqualTo(1);

        rig.steer("task", TaskAction.Kind.RESUME);
        rig.advance(0);
        assertThat(rig.starts("task")).containsExactly(30L);
    }

    @Test
    void aManualRunWorksWhilePausedAndIsCountedApart() {
        rig.add("task", cron(60), taking(1));
        rig.steer("task", TaskAction.Kind.PAUSE);
        rig.steer("task", TaskAction.Kind.RUN);
        rig.advance(10);

        assertThat(rig.starts("task")).containsExactly(0L);
        assertThat(rig.snapshot("task").manualRuns()).isEqualTo(1);
        assertThat(rig.snapshot("task").fires().due()).isZero();
    }

    @Test
    void manualRunsWaitForTheRunInProgressAsOneAndMoveNoFire() {
        rig = new Rig(3);
        rig.add("task", delay(20), taking(5));
        rig.advance(1);
        rig.steer("task", TaskAction.Kind.RUN);
        rig.steer("task", TaskAction.Kind.RUN);
        rig.advance(30);

        assertThat(rig.starts("task")).containsExactly(0L, 5L, 25L);
    }

    @Test
    void aFireThatComesDuringAManualRunWaitsForIt() {
        rig.add("task", cron(60), taking(5));
        rig.advance(58);
        rig.steer("task", TaskAction.Kind.RUN);
        rig.advance(10);

        assertThat(rig.starts("task")).containsExactly(58L, 63L);
        assertThat(rig.engine.cronMissed()).isZero();
    }

    @Test
    void rescheduleAndResetTakeEffectAtOnceAndStartNothing() {
        rig.add("task", rate(100), taking(0));
        rig.advance(10);
        rig.reschedule("task", delay(7));
        rig.advance(15);
        assertThat(rig.snapshot("task").rescheduled()).isTrue();

        rig.steer("task", TaskAction.Kind.RESET);
        rig.advance(100);
        assertThat(rig.starts("task")).containsExactly(0L, 17L, 24L, 125L);
    }

    @Test
    void resetGivesAOneTimeTaskItsFireBack() {
        Future<?> future = rig.add("task", Schedule.ONCE, 50, new Tuning(), taking(0));
        rig.reschedule("task", cron(3_600));
        rig.steer("task", TaskAction.Kind.RESET);
        rig.advance(60);

        assertThat(rig.starts("task")).containsExactly(50L);
        assertThat(future).isDone();
    }

    @Test
    void aTaskWithNoScheduleIsListedAsDisabledUntilItIsGivenOne() {
        rig.add("task", Schedule.NONE, taking(0));
        assertThat(rig.snapshot("task").state()).isEqualTo(State.DISABLED);

        rig.reschedule("task", cron(10));
        rig.advance(10);
        assertThat(rig.starts("task")).containsExactly(10L);
    }

    @Test
    void aDisabledTaskSkipsItsFiresStartsNoThreadAndTakesNoRun() {
        rig.add("task", cron(10), new Tuning().disabled(), taking(0));
        rig.advance(100);

        assertThat(rig.snapshot("task").fires().skipped()).isEqualTo(10);
        assertThat(rig.snapshot("task").silence()).isZero();
        assertThat(rig.engine.stats().size()).isZero();
        assertThatThrownBy(() -> rig.steer("task", TaskAction.Kind.RUN))
                .hasMessageContaining("its settings disable it");
    }

    @Test
    void unnamedWorkSharesOneLedgerAndTakesNoAction() {
        rig.add(TaskSpec.ANONYMOUS, cron(10), taking(0));
        rig.add(TaskSpec.ANONYMOUS, cron(25), taking(0));
        rig.advance(50);

        assertThat(rig.snapshot(TaskSpec.ANONYMOUS).fires().started()).isEqualTo(7);
        assertThat(rig.snapshot(TaskSpec.ANONYMOUS).nextFire()).isEqualTo(START.plusSeconds(60));
        assertThatThrownBy(() -> rig.steer(TaskSpec.ANONYMOUS, TaskAction.Kind.PAUSE))
                .hasMessageContaining("no name");
    }

    @Test
    void aNameThatComesBackKeepsItsCountsAndItsPause() {
        Future<?> first = rig.add("task", cron(10), taking(0));
        rig.advance(10);
        rig.steer("task", TaskAction.Kind.PAUSE);
        first.cancel(false);
        rig.add("task", cron(10), taking(0));
        rig.advance(10);

        assertThat(rig.snapshot("task").fires())
                .extracting(FireCounts::started, FireCounts::skipped)
                .containsExactly(1L, 1L);
    }

    @Test
    void onlyTheLatestThousandNamesWithNoLiveTaskAreKept() {
        rig.add("alive", cron(60), taking(0));
        IntStream.range(0, 1_005).forEach(index -> rig.add("job" + index, Schedule.ONCE, taking(0)));
        rig.advance(0);

        assertThat(rig.engine.tasks()).hasSize(1_001);
        assertThat(rig.engine.task("job4")).isEmpty();
        assertThat(rig.engine.task("job5")).isPresent();
    }

    @Test
    void historyStaysBounded() {
        rig.add("task", cron(1), taking(1));
        rig.advance(1_000);

        assertThat(rig.snapshot("task").recentRuns()).hasSize(20);
        assertThat(rig.snapshot("task").recentMisses()).hasSize(20);
    }
}
