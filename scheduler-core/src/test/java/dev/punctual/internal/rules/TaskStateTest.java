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
import dev.punctual.internal.rules.TaskEvent.Signal;
import dev.punctual.internal.rules.TaskSettings.Misfire;
import dev.punctual.internal.rules.TaskSettings.OnCrash;
import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.Pause;
import dev.punctual.internal.rules.TaskSnapshot.PausedFires;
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
        task.sendAfterOutage(105, Signal.TIME_PASSED);

        assertThat(runAll(105)).hasSize(runs);
        assertThat(task.snapshot(105).fires().missed(MissReason.DOWNTIME)).isEqualTo(lost);
    }

    /** A claim names the time from which it would be a silent replica's, and so an outage. */
    @Test
    void anOutageThatHasNotBegunCostsABacklogNothing() {
        task = new StoredTask(rate(10), TaskSettings.DEFAULTS, 10);

        task.send(105, Signal.TIME_PASSED, new Driver.Outage(StoredTask.at(120).wall(), Long.MAX_VALUE));

        assertThat(task.snapshot(105).fires().missed()).isZero();
        assertThat(runAll(105)).hasSize(10);
    }

    @Test
    void aCrashedFireIsRepeatedOnceAndAFixedDelayCountsFromTheRepeat() {
        task = new StoredTask(delay(10), TaskSettings.DEFAULTS, 10);
        Instant due = crashAt(10, 40);

        assertThat(task.start(40))
                .extracting(
                        AttemptStart::due,
                        AttemptStart::number,
                        AttemptStart::manual,
                        AttemptStart::startsFire,
                        AttemptStart::lastSuccessfulDue)
                .containsExactly(due, 1, false, false, Long.MIN_VALUE);
        task.end(43, AttemptResult.SUCCESS);

        assertThat(task.send(43, Signal.TIME_PASSED).wakeAt()).isEqualTo(at(53).nanos());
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
        for (boolean counts : List.of(true, false, false, true, true)) {
            assertThat(task.start(10).due()).isEqualTo(START.plusSeconds(10));
            task.sendFor(
                    at(10),
                    state -> counts
                            ? new TaskEvent.ClaimLost()
                            : new TaskEvent.AttemptEnded(state.openRun(), FAILED, true));
        }

        assertThat(task.events)
                .filteredOn(LogEntry.Warning.class::isInstance)
                .extracting(entry -> ((LogEntry.Warning) entry).isError())
                .containsExactly(false, false, false, false, true);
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
        task.send(
                7,
                new TaskEvent.Declared(new Declaration(
                        rate(10),
                        Duration.ZERO,
                        new Tuning().misfire(Misfire.DROP).build())));
        assertThat(task.snapshot(7).nextFire()).isEqualTo(START.plusSeconds(10));

        steer(7, TaskAction.reschedule("ann", rate(100)));
        task.send(
                8,
                new TaskEvent.Declared(new Declaration(
                        rate(10),
                        Duration.ZERO,
                        new Tuning().misfire(Misfire.DROP).timeout(5).build())));
        assertThat(task.snapshot(8).rescheduled()).isTrue();

        task.send(9, new TaskEvent.Declared(new Declaration(rate(10), Duration.ZERO, TaskSettings.DEFAULTS)));
        assertThat(task.snapshot(9).schedule()).isEqualTo(rate(10));
    }

    @Test
    void aPauseEndsByItselfAndItsTimeIsNoSilence() {
        steer(4, TaskAction.pause("ann", "migration | step ~1", START.plusSeconds(1000)));
        assertThat(task.snapshot(500).paused())
                .isEqualTo(new Pause(
                        "ann",
                        START.plusSeconds(4),
                        "migration | step ~1",
                        START.plusSeconds(1000),
                        PausedFires.SKIP,
                        null));
        assertThat(task.send(500, Signal.TIME_PASSED).wakeAt()).isEqualTo(at(1000).nanos());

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
        assertThat(task.start(20).lastSuccessfulDue()).isEqualTo(at(10).wall());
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
        assertThat(task.send(11, Signal.TIME_PASSED).interrupts()).isTrue();

        task.end(12, AttemptResult.SUCCESS);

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
    void aLedgerStepIsWholeThoughItsDriverRunsOutOfMemory(Misfire misfire) {
        boolean[] full = {true};
        Driver driver = new Driver() {
            @Override
            public List<String> blockers(long from, long to) {
                if (full[0]) {
                    throw new OutOfMemoryError();
                }
                return List.of();
            }
        };
        TaskRecord record = new TaskRecord("task", at(0));
        TaskSettings settings = new Tuning().misfire(misfire).catchUpLimit(2).build();
        TaskState state = new TaskState(record, new Declaration(cron(1), Duration.ZERO, settings), 0, at(0));
        state.on(Signal.BEGUN, at(0), driver);
        for (long second = 10; second < 100; second += 10) {
            Moment now = at(second);
            assertThatThrownBy(() -> state.on(Signal.TIME_PASSED, now, driver)).isInstanceOf(OutOfMemoryError.class);
        }
        full[0] = false;
        state.on(Signal.TIME_PASSED, at(100), driver);

        assertThat(record.fires().due()).isEqualTo(100);
        assertThat(record.fires().waiting()).isEqualTo(misfire == Misfire.FIRE_ONCE ? 1 : 2);
        assertThat(record.fires().missed() + record.fires().waiting()).isEqualTo(100);
    }

    @Test
    void workThatKillsItsProcessOnAnotherThreadIsGivenUpToo() {
        for (int tries = 0; tries < 3; tries++) {
            assertThat(task.start(10).due()).isEqualTo(START.plusSeconds(10));
            task.sendFor(at(10), state -> new TaskEvent.ReturnedEarly(state.openRun()));
            task.send(10, new TaskEvent.ClaimLost());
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
                .hasMessageContaining("waits to be repeated");
    }

    private void steer(long second, TaskAction action) {
        task.send(second, new TaskEvent.Asked(action)).throwIfRefused();
    }

    private void end(long second, AttemptResult result) {
        task.start(second);
        task.end(second, result);
    }

    private List<Instant> runAll(long second) {
        List<Instant> dues = new ArrayList<>();
        for (AttemptStart start = task.start(second); start != null; start = task.start(second)) {
            dues.add(start.due());
            task.end(second, AttemptResult.SUCCESS);
        }
        return dues;
    }

    private Instant crashAt(long start, long noticed) {
        Instant due = task.start(start).due();
        task.sendAfterOutage(noticed, new TaskEvent.ClaimLost());
        assertThat(task.snapshot(noticed).recentRuns())
                .last()
                .extracting(TaskSnapshot.Run::outcome)
                .isEqualTo(Outcome.CRASHED);
        return due;
    }
}
