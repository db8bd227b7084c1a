package dev.punctual.internal.engine;

import static dev.punctual.internal.engine.Rig.START;
import static dev.punctual.internal.engine.Rig.rate;
import static dev.punctual.internal.engine.Rig.seconds;
import static dev.punctual.internal.engine.Rig.taking;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSnapshot.State;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class EngineLifecycleTest extends OnRig {

    @Test
    void stopWaitsForTheRunAndStartBringsNoBurstAndLosesNoOneTimeTask() {
        AtomicBoolean stopped = new AtomicBoolean();
        rig.add("repeating", rate(10), taking(3));
        rig.add("once", Schedule.ONCE, 20, new Tuning(), taking(0));
        rig.advance(1);

        rig.engine.stop(() -> stopped.set(true));
        assertThat(stopped).isFalse();
        rig.advance(44);
        assertThat(stopped).isTrue();

        rig.engine.start();
        rig.advance(5);
        assertThat(rig.starts("repeating")).containsExactly(0L, 50L);
        assertThat(rig.starts("once")).containsExactly(45L);
    }

    @Test
    void aTaskThatAwaitsReadinessCountsItsDelayFromThen() {
        AtomicInteger runs = new AtomicInteger();
        rig.engine.schedule(
                new TaskSpec("task", rate(5), seconds(2), TaskSettings.DEFAULTS, true, attempt -> runs.addAndGet(1)));
        rig.advance(60);
        rig.engine.ready();
        rig.advance(1);
        assertThat(rig.snapshot("task").fires().due()).isZero();

        rig.advance(1);
        assertThat(runs).hasValue(1);
    }

    @Test
    void shutdownLetsTheRunFinishAndWaitsForNoFire() throws Exception {
        rig.add("running", rate(100), taking(5));
        Future<?> far = rig.add("far", Schedule.ONCE, 36_000, new Tuning(), taking(0));
        rig.advance(1);
        rig.engine.shutdown(false, false);

        assertThat(rig.engine.awaitTermination(seconds(60))).isTrue();
        assertThat(rig.time.now()).isEqualTo(START.plusSeconds(5));
        assertThat(far).isCancelled();
        assertThat(rig.time.failures()).isEmpty();
        assertThatThrownBy(() -> rig.add("late", rate(1), taking(0))).isInstanceOf(RejectedExecutionException.class);
    }

    @Test
    void shutdownCanLetDelayedAndRepeatingTasksGoOn() throws Exception {
        rig.add("once", Schedule.ONCE, 30, new Tuning(), taking(0));
        Future<?> repeating = rig.add("repeating", rate(20), taking(0));
        rig.engine.shutdown(true, true);

        assertThat(rig.engine.awaitTermination(seconds(50))).isFalse();
        assertThat(rig.starts("once")).containsExactly(30L);
        assertThat(rig.starts("repeating")).containsExactly(0L, 20L, 40L);
        repeating.cancel(false);
        assertThat(rig.engine.awaitTermination(seconds(1))).isTrue();
    }

    @Test
    void shutdownEndsAOneTimeTaskThatWasGivenARepeatingSchedule() throws Exception {
        rig.add("task", Schedule.ONCE, 30, new Tuning(), taking(0));
        rig.reschedule("task", rate(5));

        rig.engine.shutdown(true, false);

        assertThat(rig.engine.awaitTermination(seconds(60))).isTrue();
    }

    @Test
    void shutdownAfterAStopWaitsForNoRetryThatCouldNeverStart() throws Exception {
        rig.add("task", Schedule.ONCE, new Tuning().timeout(5).retry(2, 1), taking(10));
        rig.advance(1);
        rig.engine.stop(() -> {});

        rig.engine.shutdown(false, false);

        assertThat(rig.engine.awaitTermination(seconds(60))).isTrue();
    }

    @Test
    void aRefusedTaskWithAThreadOfItsOwnDoesNotUndoTermination() throws Exception {
        rig.engine.shutdown(false, false);

        assertThatThrownBy(() -> rig.add("late", rate(1), new Tuning().dedicated(), taking(0)))
                .isInstanceOf(RejectedExecutionException.class);

        assertThat(rig.engine.awaitTermination(seconds(1))).isTrue();
    }

    @Test
    void shutdownNowInterruptsEvenARunWhoseTaskWasCancelled() throws Exception {
        Future<?> future = rig.add("task", rate(100), new Tuning().dedicated(), taking(50));
        rig.advance(1);
        future.cancel(false);
        rig.engine.shutdownNow();

        assertThat(rig.engine.awaitTermination(seconds(1))).isTrue();
        assertThat(rig.time.failures("task")).singleElement().isInstanceOf(InterruptedException.class);
    }

    @Test
    void aRepeatingTaskSurvivesAnErrorAndAOneTimeTaskFailsItsFuture() {
        Work failing = attempt -> {
            throw new OutOfMemoryError("passing");
        };
        rig.add("repeating", rate(5), failing);
        Future<?> once = rig.add("once", Schedule.ONCE, failing);
        rig.advance(10);

        assertThat(rig.starts("repeating")).hasSize(3);
        assertThat(log).hasSize(3).containsOnly("Task 'repeating' failed.");
        assertThatThrownBy(once::get).isInstanceOf(ExecutionException.class).hasRootCauseMessage("passing");
    }

    @Test
    void anInterruptFlagThatATaskLeavesReachesNoOther() {
        rig.add("careless", rate(5), attempt -> Thread.currentThread().interrupt());
        rig.add("next", rate(5), taking(1));
        rig.advance(20);

        assertThat(rig.starts("next")).hasSize(5);
        assertThat(rig.time.failures()).isEmpty();
    }

    @Test
    void aTriggerThatThrowsEndsItsOwnTaskAlone() {
        Schedule.Trigger broken = (due, start, end) -> {
            throw new IllegalStateException("broken");
        };
        Future<?> future = rig.add("task", Schedule.custom("x", START, broken), taking(0));
        rig.add("other", rate(5), taking(0));
        rig.advance(5);

        assertThatThrownBy(future::get).hasRootCauseMessage("broken");
        assertThat(rig.snapshot("task").state()).isEqualTo(State.FINISHED);
        assertThat(rig.starts("other")).hasSize(2);
    }

    @Test
    void aListenerThatThrowsStopsNothingAndIsLoggedOnce() {
        rig.engine.addListener(new EngineListener() {
            @Override
            public void started(String name, long latenessNanos) {
                throw new AssertionError("broken meter");
            }
        });
        rig.add("task", rate(5), taking(0));
        rig.advance(20);

        assertThat(rig.starts("task")).hasSize(5);
        assertThat(log).hasSize(1);
    }
}
