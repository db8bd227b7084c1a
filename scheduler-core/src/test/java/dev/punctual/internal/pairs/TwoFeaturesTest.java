package dev.punctual.internal.pairs;

import static dev.punctual.internal.engine.Rig.START;
import static dev.punctual.internal.engine.Rig.cron;
import static dev.punctual.internal.engine.Rig.rate;
import static dev.punctual.internal.engine.Rig.seconds;
import static dev.punctual.internal.engine.Rig.taking;
import static dev.punctual.internal.pairs.DowntimeTest.weekdays;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.punctual.CurrentFire;
import dev.punctual.VirtualTime;
import dev.punctual.internal.engine.OnRig;
import dev.punctual.internal.engine.Rig;
import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.engine.Tuning;
import dev.punctual.internal.engine.Work;
import dev.punctual.internal.rules.LogEntry;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskAction.Kind;
import dev.punctual.internal.rules.TaskSettings.Misfire;
import dev.punctual.internal.rules.TaskSnapshot.Miss;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.RecordedAction;
import dev.punctual.internal.rules.TaskSnapshot.State;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Pairs of features within one process. Times are seconds since a midnight that begins a Friday. */
class TwoFeaturesTest extends OnRig {

    private static final long MINUTE = 60;
    private static final long HOUR = 60 * MINUTE;
    private static final long DAY = 24 * HOUR;
    private static final long MONDAY = 3 * DAY;
    private static final long TWO = 2 * HOUR;

    private static final Work FAILING = attempt -> {
        throw new IllegalStateException("always");
    };

    @Test
    void theTimeFromASkippedFireToTheNextIsNoSilence() {
        List<LogEntry> events = new ArrayList<>();
        rig.engine.onEvent((name, entry) -> events.add(entry));
        rig.add("task", cron(DAY, TWO), weekdays().maxSilence(25 * HOUR), attempt -> {
            if (rig.starts("task").size() > 1) {
                FAILING.run(attempt);
            }
        });

        rig.advance(MONDAY - HOUR);
        assertThat(rig.snapshot("task").silenceExceeded()).isFalse();
        rig.advance(4 * HOUR);
        assertThat(rig.snapshot("task").silenceExceeded()).isFalse();
        assertThat(events).noneMatch(LogEntry.Silent.class::isInstance);

        rig.advance(1);
        assertThat(rig.snapshot("task").silenceExceeded()).isTrue();
    }

    @Test
    void aCalendarThinsTheRangeOfAReplayButNotAFireThatIsNamed() {
        rig.add("task", cron(DAY, TWO), weekdays(), taking(0));
        rig.advance(MONDAY + 9 * HOUR);

        assertThat(replay(TWO, MONDAY + TWO)).containsExactly(TWO, MONDAY + TWO);
        assertThat(replay(DAY + TWO, null)).containsExactly(DAY + TWO);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> replay(DAY + TWO, 2 * DAY + TWO))
                .withMessageContaining("name it alone");
    }

    @Test
    void aCalendarIsAskedAgainAboutAFireThatHasWaited() {
        boolean[] closed = {false};
        rig.add("task", cron(100), new Tuning().skipWhen(fire -> closed[0]), taking(0));
        rig.block(90, 20);
        rig.advance(105);

        closed[0] = true;
        rig.advance(10);

        assertThat(rig.starts("task")).isEmpty();
        assertThat(rig.snapshot("task").fires().skipped()).isOne();
    }

    @Test
    void aReplayOnAFixedRateTakesAMissedFireAndNoOtherInstant() {
        rig.add("task", rate(300), 7, new Tuning().misfire(Misfire.DROP), taking(0));
        rig.block(300, 10);
        rig.advance(1_000);
        assertThat(rig.snapshot("task").recentMisses()).extracting(Miss::first).containsExactly(START.plusSeconds(307));

        assertThat(replay(307, null)).containsExactly(307L);
        assertThat(replay(300, 400L)).containsExactly(307L);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> replay(300, null))
                .withMessageContainingAll("is no fire of", "00:05:07Z");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> replay(-293, null))
                .withMessageContaining("known only from");
    }

    @Test
    void aReplayAfterARescheduleTakesTheFiresThatWereDueThen() {
        rig.add("task", rate(300), 7, new Tuning().misfire(Misfire.DROP), taking(0));
        rig.block(300, 1_210);
        rig.advance(2_000);
        rig.reschedule("task", rate(60));
        rig.advance(130);

        assertThat(replay(307, 1_507L)).containsExactly(307L, 607L, 907L, 1_207L, 1_507L);
        assertThat(replay(1_807, 2_130L)).containsExactly(1_807L, 2_060L, 2_120L);

        rig.reschedule("task", rate(10));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> replay(307, 1_507L))
                .withMessageContaining("known only from");
    }

    @Test
    void workThatGoesOnAfterItsTimeoutAndReturnsIsASuccess() {
        assertThat(outcomeWithTimeout(attempt -> {
                    try {
                        VirtualTime.sleep(seconds(6));
                    } catch (InterruptedException swallowedByARetry) {
                        VirtualTime.sleep(seconds(6));
                    }
                }))
                .isEqualTo(Outcome.SUCCESS);
        assertThat(rig.snapshot("task").lastSuccess()).isNotNull();
        assertThat(rig.time.failures()).isEmpty();
    }

    @Test
    void soIsSuchWorkOnAnotherThread() {
        assertThat(outcomeWithTimeout(attempt -> {
                    Work.Deferred deferred = attempt.defer();
                    rig.engine.scheduleOnce(later -> deferred.end(), seconds(6));
                }))
                .isEqualTo(Outcome.SUCCESS);
        assertThat(rig.time.failures()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"0, false", "4, true"})
    void workThatMayHaveStoppedForItsTimeoutIsNotRetried(long goesOnFor, boolean keepsInterrupt) {
        assertThat(outcomeWithTimeout(attempt -> {
                    try {
                        VirtualTime.sleep(seconds(6));
                    } catch (InterruptedException interrupt) {
                        VirtualTime.sleep(seconds(goesOnFor));
                        if (keepsInterrupt) {
                            Thread.currentThread().interrupt();
                        }
                    }
                }))
                .isEqualTo(Outcome.TIMEOUT);
        assertThat(rig.snapshot("task").lastError().message()).contains("returned normally", "not retried");
    }

    @Test
    void anInterruptSaysHowManyReplaysItDropped() {
        rig.add("task", cron(100), taking(10));
        rig.advance(550);
        rig.task("task").steer(TaskAction.replay("ann", START.plusSeconds(100), START.plusSeconds(500)));
        rig.advance(1);

        rig.steer("task", Kind.INTERRUPT);
        rig.advance(40);

        assertThat(rig.snapshot("task").actions())
                .last()
                .extracting(RecordedAction::detail)
                .isEqualTo("dropped 4 replays that waited");
        assertThat(rig.snapshot("task").manualRuns()).isOne();
    }

    @Test
    void aKeyThatIsPausedBeforeItsRetryMakesNoAttemptUntilItIsResumed() {
        List<Integer> attempts = new ArrayList<>();
        rig.engine.scheduleKey(
                "order",
                new TaskSpec(
                        "order.1",
                        Schedule.ONCE,
                        Duration.ZERO,
                        new Tuning().retry(3, 10).build(),
                        false,
                        attempt -> {
                            attempts.add(CurrentFire.get().attempt());
                            FAILING.run(attempt);
                        }));
        rig.advance(5);

        rig.steer("order.1", Kind.PAUSE);
        rig.advance(HOUR);
        assertThat(attempts).containsExactly(1);
        assertThat(rig.snapshot("order.1").state()).isEqualTo(State.PAUSED);

        rig.steer("order.1", Kind.RESUME);
        rig.advance(20);
        assertThat(attempts).containsExactly(1, 2, 3);
    }

    @Test
    void aOneTimeTaskFallsSilentOnlyIfItsRunFailed() {
        rig.add("failed", Schedule.ONCE, new Tuning().maxSilence(10), FAILING);
        rig.add("done", Schedule.ONCE, new Tuning().maxSilence(10), taking(0));
        rig.advance(11);

        assertThat(rig.snapshot("failed").state()).isEqualTo(State.FINISHED);
        assertThat(rig.snapshot("failed").silenceExceeded()).isTrue();
        assertThat(rig.snapshot("done").silenceExceeded()).isFalse();
    }

    @Test
    void aRunCanBeCancelledWithAnInterruptAfterAShutdown() throws InterruptedException {
        Future<?> future = rig.add("task", rate(10), taking(HOUR));
        rig.advance(1);
        rig.engine.shutdown(false, false);

        assertThat(future.cancel(true)).isTrue();
        assertThat(rig.engine.awaitTermination(seconds(1))).isTrue();
    }

    @Test
    void aChangeToCatchingUpRunsNoFireThatWasMissedBeforeIt() {
        rig.add("task", cron(10), taking(0));
        rig.block(5, 50);
        rig.advance(35);

        rig.task("task")
                .redeclare(declared ->
                        declared.with(new Tuning().misfire(Misfire.CATCH_UP).build()));
        rig.advance(20);

        assertThat(rig.dues("task")).containsExactly(10L, 40L, 50L);
    }

    @Test
    void aTriggerThatHangsHoldsUpNeitherAManualRunNorANewSchedule() {
        rig = new Rig(2);
        rig.add(
                "task",
                Schedule.custom("own", START, (due, start, end) -> {
                    try {
                        VirtualTime.sleep(seconds(HOUR));
                    } catch (InterruptedException shutdown) {
                        Thread.currentThread().interrupt();
                    }
                    return null;
                }),
                taking(0));
        rig.advance(1);

        rig.steer("task", Kind.RUN);
        rig.advance(1);
        rig.reschedule("task", rate(10));
        rig.advance(10);

        assertThat(rig.starts("task")).containsExactly(0L, 1L, 12L);
    }

    /** Returns the fires that a replay ran. */
    private List<Long> replay(long due, Long until) {
        rig.dues("task").clear();
        rig.task("task")
                .steer(TaskAction.replay(
                        "ann", START.plusSeconds(due), until == null ? null : START.plusSeconds(until)));
        rig.advance(0);
        return rig.dues("task");
    }

    /** Runs one fire under a timeout of two seconds, and makes sure that none of its three attempts but the first is made. */
    private Outcome outcomeWithTimeout(Work work) {
        rig.add("task", rate(HOUR), new Tuning().timeout(2).retry(3, 1), work);
        rig.advance(MINUTE);
        assertThat(rig.starts("task")).containsExactly(0L);
        return rig.snapshot("task").recentRuns().get(0).outcome();
    }
}
