package dev.punctual.internal.rules;

import static dev.punctual.internal.engine.Rig.START;
import static dev.punctual.internal.engine.Rig.cron;
import static dev.punctual.internal.engine.Rig.delay;
import static dev.punctual.internal.engine.Rig.rate;
import static dev.punctual.internal.engine.Rig.seconds;
import static dev.punctual.internal.rules.StoredTask.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.punctual.internal.engine.Tuning;
import dev.punctual.internal.rules.TaskAction.Kind;
import dev.punctual.internal.rules.TaskSettings.Misfire;
import dev.punctual.internal.rules.TaskSettings.OnCrash;
import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.Pause;
import dev.punctual.internal.rules.TaskSnapshot.RecordedAction;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The state machine alone. Every step passes through the stored text, as between any two replicas. */
class TaskStateTest {

    private static final AttemptResult FAILED = AttemptResult.failed(Outcome.FAILURE, new Failure(START, "Boom", null));

    private StoredTask task = new StoredTask(cron(10), TaskSettings.DEFAULTS, 0);

    @ParameterizedTest
    @CsvSource({"cron, , 1, 9", "rate, , 1, 9", "cron, CATCH_UP, 10, 0", "rate, CATCH_UP, 10, 0", "rate, DROP, 0, 10"})
    void afterDowntimeATaskRunsOnceOrAsItsMisfireSays(String kind, Misfire misfire, int runs, long lost) {
        task = new StoredTask(
                kind.equals("cron") ? cron(10) : rate(10),
                new Tuning().misfire(misfire).build(),
                kind.equals("cron") ? 0 : 10);
        task.step(0, state -> state.settleAsDowntime(at(105)));

        assertThat(runAll(105)).hasSize(runs);
        assertThat(task.snapshot(105).fires().missed(MissReason.DOWNTIME)).isEqualTo(lost);
    }

    @Test
    void aCrashedFireIsRepeatedOnceAndAFixedDelayCountsFromTheRepeat() {
        task = new StoredTask(delay(10), TaskSettings.DEFAULTS, 10);
        Instant due = crashAt(10, 40);

        assertThat(task.start(40)).isEqualTo(new AttemptStart(due, 1, false, TaskEvent.Started.NO_FIRE, null));
        task.step(43, state -> state.endAttempt(AttemptResult.SUCCESS));

        assertThat(task.get(43, TaskState::wakeAt)).isEqualTo(at(53).nanos());
        assertThat(task.snapshot(43).fires().started()).isOne();
    }

    @Test
    void anAbandonedFireIsNotRepeated() {
        task = new StoredTask(cron(10), new Tuning().onCrash(OnCrash.ABANDON).build(), 0);
        Instant due = crashAt(10, 45);

        assertThat(task.start(45).due()).isAfter(due);
        assertThat(task.snapshot(45).fires().missed(MissReason.DOWNTIME)).isEqualTo(2);
    }

    @Test
    void aFireIsGivenUpAfterThreeCrashesAndShutdownsAreNotAmongThem() {
        List<Crash> crashes = new ArrayList<>();
        for (boolean counts : List.of(true, false, false, true, true)) {
            assertThat(task.start(10).due()).isEqualTo(START.plusSeconds(10));
            crashes.add(task.get(10, state -> state.crash("Killed", counts)));
        }

        assertThat(crashes).extracting(Crash::givenUp).containsExactly(false, false, false, false, true);
        assertThat(task.start(11)).isNull();
        assertThat(task.snapshot(11).lastError().message()).contains("given up");
    }

    @Test
    void aPauseHoldsTheRepeatOfACrashedFireAndARunMakesItOnce() {
        Instant due = crashAt(10, 12);
        steer(12, TaskAction.pause("ann", null, null));
        assertThat(task.start(13)).isNull();

        steer(13, TaskAction.of(Kind.RUN, "ann"));

        assertThat(runAll(13)).containsExactly(due);
    }

    @Test
    void aDeclarationWithOtherSettingsKeepsTheNextFireAndEndsAReschedule() {
        task = new StoredTask(rate(10), TaskSettings.DEFAULTS, 10);
        task.step(
                7,
                state -> state.declare(
                        rate(10),
                        Duration.ZERO,
                        new Tuning().misfire(Misfire.DROP).build()));
        assertThat(task.snapshot(7).nextFire()).isEqualTo(START.plusSeconds(10));

        steer(7, TaskAction.reschedule("ann", rate(100)));
        task.step(
                8,
                state -> state.declare(
                        rate(10),
                        Duration.ZERO,
                        new Tuning().misfire(Misfire.DROP).timeout(5).build()));
        assertThat(task.snapshot(8).rescheduled()).isTrue();

        task.step(9, state -> state.declare(rate(10), Duration.ZERO, TaskSettings.DEFAULTS));
        assertThat(task.snapshot(9).schedule()).isEqualTo(rate(10));
    }

    @Test
    void aPauseEndsByItselfAndItsTimeIsNoSilence() {
        steer(4, TaskAction.pause("ann", "migration | step ~1", START.plusSeconds(1000)));
        assertThat(task.snapshot(500).paused())
                .isEqualTo(new Pause("ann", START.plusSeconds(4), "migration | step ~1", START.plusSeconds(1000)));
        assertThat(task.get(500, TaskState::wakeAt)).isEqualTo(at(1000).nanos());

        TaskSnapshot after = task.snapshot(1002);

        assertThat(after.paused()).isNull();
        assertThat(after.silence()).isCloseTo(seconds(6), Duration.ofNanos(1));
        assertThat(after.fires().skipped()).isEqualTo(99);
        assertThat(after.waitingSince()).isEqualTo(START.plusSeconds(1000));
        assertThat(after.actions()).extracting(RecordedAction::action).containsExactly("pause", "resume");
    }

    @Test
    void aReplayRunsEachFireOfARangeInOrderAndLeavesTheLastSuccessWhereItWas() {
        runAll(10);
        steer(11, TaskAction.replay("ann", START.minusSeconds(30), START.minusSeconds(5)));

        assertThat(runAll(11)).containsExactly(START.minusSeconds(30), START.minusSeconds(20), START.minusSeconds(10));
        assertThat(task.snapshot(11).manualRuns()).isEqualTo(3);
        assertThat(task.snapshot(11).fires().started()).isOne();
        assertThat(task.start(20).lastSuccessfulDue()).isEqualTo(START.plusSeconds(10));
    }

    @ParameterizedTest
    @CsvSource({"10, , in the future", "-15, , is no fire of", "-10, -20, is before", "-10010, 0, At most 1"})
    void aReplayOfWhatIsNoPastFireIsRefused(long due, Long until, String cause) {
        TaskAction replay =
                TaskAction.replay("ann", START.plusSeconds(due), until == null ? null : START.plusSeconds(until));

        assertThatThrownBy(() -> steer(5, replay))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(cause);
        assertThat(task.snapshot(5).actions()).isEmpty();
    }

    @Test
    void anInterruptedRunFailsWithNoRetryEvenIfItsWorkReturns() {
        task = new StoredTask(cron(10), new Tuning().retry(3, 1).build(), 0);
        task.start(10);
        steer(11, TaskAction.replay("ann", START, null));
        steer(11, TaskAction.of(Kind.INTERRUPT, "ann"));
        assertThat(task.get(11, TaskState::isInterruptWanted)).isTrue();

        task.step(12, state -> state.endAttempt(AttemptResult.SUCCESS));

        assertThat(task.start(19)).isNull();
        assertThat(task.snapshot(19).recentRuns())
                .extracting(TaskSnapshot.Run::outcome)
                .containsExactly(Outcome.FAILURE);
        assertThat(task.snapshot(19).lastError().message()).isEqualTo("Interrupted, as asked by ann");
    }

    @Test
    void aLockedOutRunIsNoRunAddsNoSilenceAndHidesNoFailure() {
        task = new StoredTask(cron(10), new Tuning().retry(2, 1).build(), 0);
        end(10, FAILED);
        end(11, AttemptResult.LOCKED_OUT);
        end(20, AttemptResult.LOCKED_OUT);
        end(30, AttemptResult.LOCKED_OUT);

        TaskSnapshot snapshot = task.snapshot(30);
        assertThat(snapshot.recentRuns()).extracting(TaskSnapshot.Run::outcome).containsExactly(Outcome.FAILURE);
        assertThat(snapshot.lockedOut()).isEqualTo(3);
        assertThat(snapshot.silence()).isEqualTo(seconds(11));
        assertThat(snapshot.lastSuccess()).isNull();
    }

    @Test
    void silenceAndRecoveryAreEachToldOnce() {
        task = new StoredTask(cron(100), new Tuning().maxSilence(30).build(), 0);
        LongStream.of(20, 40, 60).forEach(task::snapshot);
        runAll(100);
        runAll(110);

        assertThat(task.events)
                .extracting(event -> event.getClass().getSimpleName())
                .containsExactly("Silent", "Started", "Ended", "Recovered");
    }

    @Test
    void onlyTheLastTwentyActionsAreKept() {
        LongStream.range(0, 25).forEach(second -> steer(second, TaskAction.of(Kind.RESUME, "user" + second)));

        assertThat(task.snapshot(25).actions())
                .hasSize(20)
                .first()
                .extracting(RecordedAction::by)
                .isEqualTo("user5");
    }

    @ParameterizedTest
    @EnumSource
    void aLedgerStepIsWholeThoughItsListenerRunsOutOfMemory(Misfire misfire) {
        boolean[] full = {true};
        TaskRecord record = new TaskRecord(
                "task",
                event -> {
                    if (full[0]) {
                        throw new OutOfMemoryError();
                    }
                },
                at(0));
        TaskState state = new TaskState(
                record, cron(1), new Tuning().misfire(misfire).catchUpLimit(2).build(), 0, at(0));
        state.begin(Duration.ZERO);
        for (long second = 10; second < 100; second += 10) {
            Moment now = at(second);
            assertThatThrownBy(() -> state.settle(now, Contention.UNKNOWN)).isInstanceOf(OutOfMemoryError.class);
        }
        full[0] = false;
        state.settle(at(100), Contention.UNKNOWN);

        assertThat(record.fires().due()).isEqualTo(100);
        assertThat(record.fires().waiting()).isEqualTo(misfire == Misfire.FIRE_ONCE ? 1 : 2);
        assertThat(record.fires().missed() + record.fires().waiting()).isEqualTo(100);
    }

    @Test
    void workThatKillsItsProcessOnAnotherThreadIsGivenUpToo() {
        for (int tries = 0; tries < 3; tries++) {
            assertThat(task.start(10).due()).isEqualTo(START.plusSeconds(10));
            task.step(10, TaskState::detach);
            task.step(10, state -> state.crash("Killed", true));
        }

        assertThat(task.start(11)).isNull();
        assertThat(task.snapshot(11).lastError().message()).contains("given up");
    }

    @Test
    void aReplayDoesNotReleaseACrashedFireThatAPauseHolds() {
        crashAt(10, 12);
        steer(12, TaskAction.replay("ann", START, null));
        steer(12, TaskAction.pause("ann", null, null));

        assertThat(task.start(13)).isNull();
        assertThatThrownBy(() -> steer(13, TaskAction.replay("ann", START, null)))
                .hasMessageContaining("a crashed run waits");
    }

    private void steer(long second, TaskAction action) {
        task.step(second, state -> state.steer(action));
    }

    private void end(long second, AttemptResult result) {
        task.start(second);
        task.step(second, state -> state.endAttempt(result));
    }

    private List<Instant> runAll(long second) {
        List<Instant> dues = new ArrayList<>();
        for (AttemptStart start = task.start(second); start != null; start = task.start(second)) {
            dues.add(start.due());
            task.step(second, state -> state.endAttempt(AttemptResult.SUCCESS));
        }
        return dues;
    }

    private Instant crashAt(long start, long noticed) {
        Instant due = task.start(start).due();
        task.step(start, state -> {
            state.settleAsDowntime(at(noticed));
            assertThat(state.crash("Killed", true).run().outcome()).isEqualTo(Outcome.CRASHED);
        });
        return due;
    }
}
