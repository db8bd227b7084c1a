package dev.punctual.internal.engine;

import static dev.punctual.internal.engine.Rig.cron;
import static dev.punctual.internal.engine.Rig.delay;
import static dev.punctual.internal.engine.Rig.rate;
import static dev.punctual.internal.engine.Rig.seconds;
import static dev.punctual.internal.engine.Rig.taking;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.punctual.PunctualExecutor;
import dev.punctual.internal.rules.FireCounts;
import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskAction.Kind;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/** A plain executor on the same virtual time stands for the other scheduler. */
class WatchTest extends OnRig {

    private final PunctualExecutor other =
            PunctualExecutor.builder().virtualTime(rig.time).build();
    private final List<Long> runs = new ArrayList<>();

    @Test
    void firesThatTheOtherSchedulerDropsAreCountedLiveAndBlamed() {
        fireAsSpringDoes(watch("beat", cron(1), new Tuning(), taking(0)));
        other.schedule(watch("report", Schedule.ONCE, new Tuning(), taking(10)), 0, TimeUnit.SECONDS);
        rig.advance(6);

        assertThat(rig.snapshot("beat").fires().missed(MissReason.STARVED)).isEqualTo(5);
        assertThat(rig.snapshot("beat").blockedBy()).containsExactly("report");
        assertThat(log)
                .singleElement()
                .asString()
                .contains("'report' has been running", "give the scheduler bean 'own' 2 threads");

        rig.advance(6);
        assertThat(rig.snapshot("beat").fires())
                .extracting(FireCounts::due, FireCounts::started, FireCounts::missed)
                .containsExactly(12L, 3L, 9L);
        assertThat(rig.task("report").counts().blocking()).isEqualTo(seconds(9));
        assertThat(rig.engine.stats().size()).isZero();
    }

    @Test
    void aPauseSkipsItsFiresAndARunGoesToItsThreads() {
        other.scheduleWithFixedDelay(
                watch(
                        "task",
                        delay(10),
                        new Tuning(),
                        attempt -> runs.add(rig.time.now().getEpochSecond() % 100)),
                0,
                10,
                TimeUnit.SECONDS);
        rig.advance(1);
        rig.steer("task", Kind.PAUSE);
        rig.advance(24);
        rig.steer("task", Kind.RUN);
        rig.advance(0);
        rig.steer("task", Kind.RESUME);
        rig.advance(5);

        assertThat(runs).containsExactly(0L, 25L, 30L);
        assertDueStartedSkipped(4, 2, 2);
        assertThatThrownBy(() -> rig.reschedule("task", rate(1))).hasMessageContaining("scheduler bean 'own'");
    }

    @Test
    void aTimeoutInterruptsAndTheFailureReachesTheOtherScheduler() {
        Future<?> future = other.submit(watch("task", Schedule.ONCE, new Tuning().timeout(2), taking(10)));
        rig.advance(3);

        assertThat(rig.snapshot("task").recentRuns())
                .extracting(TaskSnapshot.Run::outcome)
                .containsExactly(Outcome.TIMEOUT);
        assertThatThrownBy(future::get).hasRootCauseInstanceOf(InterruptedException.class);
    }

    @Test
    void lateCallsForFiresThatWereSkippedRunNothing() {
        Tuning holiday = new Tuning().skipWhen(fire -> fire.equals(Rig.START.plusSeconds(20)));
        other.scheduleAtFixedRate(watch("task", rate(10), holiday, taking(35, 0)), 0, 10, TimeUnit.SECONDS);

        rig.advance(36);

        assertDueStartedSkipped(4, 3, 1);
    }

    @Test
    void aLateCallForAnOnlyFireThatWasSkippedRunsNothing() {
        Tuning holiday = new Tuning().skipWhen(fire -> fire.equals(Rig.START));
        other.submit(watch("report", Schedule.ONCE, new Tuning(), taking(5)));
        other.submit(watch("task", Schedule.ONCE, holiday, attempt -> runs.add(0L)));

        rig.advance(6);

        assertThat(runs).isEmpty();
        assertDueStartedSkipped(1, 0, 1);
    }

    @Test
    void aLateCallForASkippedFireOfAFixedDelayRunsNothing() {
        Tuning holiday = new Tuning().skipWhen(fire -> fire.equals(Rig.START));
        other.submit(watch("report", Schedule.ONCE, new Tuning(), taking(5)));
        other.scheduleWithFixedDelay(
                watch(
                        "task",
                        delay(10),
                        holiday,
                        attempt -> runs.add(rig.time.now().getEpochSecond() % 100)),
                0,
                10,
                TimeUnit.SECONDS);

        rig.advance(16);

        assertThat(runs).containsExactly(15L);
        assertDueStartedSkipped(2, 1, 1);
    }

    private void assertDueStartedSkipped(long due, long started, long skipped) {
        assertThat(rig.snapshot("task").fires())
                .extracting(FireCounts::due, FireCounts::started, FireCounts::skipped)
                .containsExactly(due, started, skipped);
    }

    private Watch watch(String name, Schedule schedule, Tuning tuning, Work work) {
        return rig.engine.watch(
                new TaskSpec(name, schedule, Duration.ZERO, tuning.build(), false, work),
                new OtherScheduler("own", () -> 1, other),
                false);
    }

    private void fireAsSpringDoes(Watch everySecond) {
        other.scheduleWithFixedDelay(everySecond, 1, 1, TimeUnit.SECONDS);
    }
}
