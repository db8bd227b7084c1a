package dev.punctual.internal.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.punctual.internal.engine.Rig;
import dev.punctual.internal.engine.Tuning;
import dev.punctual.internal.rules.TaskEvent.Signal;
import dev.punctual.internal.rules.TaskSettings.SkipTo;
import dev.punctual.internal.rules.TaskSnapshot.State;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Dates on a task that is text between its events, so that each step is also a restart. Day 0 is 1 January 2027. */
class DatesTest {

    private static final long DAY = 86_400;
    private static final long HOUR = 3_600;

    private final Set<Long> closed = new HashSet<>();
    private final Tuning tuning = new Tuning().skipWhen(fire -> closed.contains(dayOf(fire)));

    /** Each as "day of due/day of nominal". */
    private final List<String> runs = new ArrayList<>();

    private StoredTask task;
    private long now;

    @Test
    void aFireGoesFurtherBackWhenItsPlannedDayIsClosedInTime() {
        closed.add(10L);
        begin(onDay10(SkipTo.PREVIOUS_DAY));
        runUntil(6);
        closed.addAll(List.of(8L, 9L));
        runUntil(40);
        assertThat(runs).containsExactly("7/10");
    }

    @Test
    void aFireWhoseNewDayHasPassedIsSkippedWithAWarning() {
        begin(onDay10(SkipTo.PREVIOUS_DAY));
        runUntil(10);
        closed.add(10L);
        runUntil(40);
        assertThat(runs).isEmpty();
        assertThat(task.snapshot(now).fires().skipped()).isOne();
        assertThat(warnings()).singleElement().asString().contains("skip-to could not move");
    }

    @Test
    void aFireGoesBackToItsOwnDayWhenThatOpens() {
        closed.add(10L);
        begin(onDay10(SkipTo.PREVIOUS_DAY));
        runUntil(9);
        closed.clear();
        runUntil(40);
        assertThat(runs).containsExactly("10/10");
    }

    @Test
    void aFireThatRanEarlyDoesNotRunAgainWhenItsOwnDayOpens() {
        closed.add(10L);
        begin(onDay10(SkipTo.PREVIOUS_DAY));
        runUntil(10);
        closed.clear();
        runUntil(40);
        assertThat(runs).containsExactly("9/10");
    }

    @Test
    void aFireThatWasPutOffStillRunsWhenItsOwnDayOpensTooLate() {
        closed.addAll(List.of(10L, 11L));
        begin(onDay10(SkipTo.NEXT_DAY));
        runUntil(11);
        closed.remove(10L);
        runUntil(40);
        assertThat(runs).containsExactly("12/10");
    }

    @Test
    void aFireIsPutOffAgainWhenItsPlannedDayCloses() {
        closed.add(10L);
        begin(onDay10(SkipTo.NEXT_DAY));
        runUntil(11);
        closed.add(11L);
        runUntil(40);
        assertThat(runs).containsExactly("12/10");
        assertThat(task.snapshot(now).fires().due()).isOne();
    }

    @Test
    void aFireThatHasRunDoesNotRunAgainWhenItsDayClosesAfterIt() {
        begin(Rig.cron(6 * HOUR).with(dates("2027-01-11T06:00", "2027-01-11T12:00", SkipTo.NEXT_DAY)));
        runUntilSecond(10 * DAY + 7 * HOUR);
        closed.add(10L);
        runUntil(40);
        assertThat(runs).containsExactly("10/10", "11/10");
    }

    @ParameterizedTest
    @CsvSource({"PREVIOUS_DAY, 9, 8/10", "NEXT_DAY, 11, 12/10"})
    void aDeployBetweenTheNominalAndTheMovedInstantLeavesOneRun(SkipTo direction, long deployDay, String run) {
        closed.addAll(List.of(9L, 10L, 11L));
        begin(onDay10(direction));
        runUntil(deployDay);
        now += HOUR;
        task.deploy(
                now,
                new Declaration(
                        onDay10(direction).with(dates(null, "2030-01-01", null)), Duration.ZERO, tuning.build()));
        runUntil(40);
        assertThat(runs).containsExactly(run);
    }

    @ParameterizedTest
    @CsvSource({"31, 41/10", "32, "})
    void aFireMovesByAtMost31Days(long daysClosed, String run) {
        LongStream.range(10, 10 + daysClosed).forEach(closed::add);
        begin(onDay10(SkipTo.NEXT_DAY));
        runUntil(60);
        assertThat(runs).isEqualTo(run == null ? List.of() : List.of(run));
        assertThat(warnings()).hasSize(run == null ? 1 : 0);
        assertThat(task.snapshot(now).fires().due()).isOne();
    }

    @ParameterizedTest
    @CsvSource({"PREVIOUS_DAY", "NEXT_DAY"})
    void aWeekendThatFiresMoveOutOfIsNoSilenceButALostRunIs(SkipTo direction) {
        closed.addAll(List.of(1L, 2L));
        tuning.maxSilence(25 * HOUR);
        begin(Rig.cron(DAY, 9 * HOUR).with(dates(null, null, direction)));
        runUntil(3);
        assertThat(task.snapshot(3 * DAY + 8 * HOUR).silenceExceeded()).isFalse();
        assertThat(task.snapshot(3 * DAY + 11 * HOUR).silenceExceeded()).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"NONE", "PREVIOUS_DAY", "NEXT_DAY"})
    void aWeekendJustBeforeTheEndIsNoSilence(SkipTo direction) {
        closed.addAll(List.of(1L, 2L));
        tuning.maxSilence(25 * HOUR);
        begin(Rig.cron(DAY, 9 * HOUR).with(dates(null, "2027-01-03", direction)));
        runUntilSecond(3 * DAY - 1);

        assertThat(task.snapshot(now).silenceExceeded()).isFalse();
    }

    @Test
    void thereIsNoSilenceBeforeTheStartOrAfterTheEnd() {
        tuning.maxSilence(25 * HOUR);
        begin(Rig.cron(DAY, 9 * HOUR).with(dates("2027-01-11", "2027-01-12", null)));
        assertThat(task.snapshot(10 * DAY).silence()).isZero();
        runUntil(11);
        task.start(11 * DAY + 9 * HOUR);
        task.end(11 * DAY + 9 * HOUR, AttemptResult.failed(TaskSnapshot.Outcome.FAILURE, null));

        assertThat(task.snapshot(12 * DAY - 1).state()).isEqualTo(State.SCHEDULED);
        assertThat(task.snapshot(12 * DAY).state()).isEqualTo(State.FINISHED);
        assertThat(task.snapshot(40 * DAY).silenceExceeded()).isFalse();
        assertThat(task.snapshot(40 * DAY).lastRunFailed()).isTrue();
    }

    @Test
    void aFixedRateOrDelayFirstFiresAtAStartThatHasBeenMoved() {
        for (Schedule weekly : List.of(Rig.rate(7 * DAY), Rig.delay(7 * DAY))) {
            Schedule moved = weekly.inheriting(dates("2027-01-08", null, null));
            runs.clear();
            begin(weekly.inheriting(dates("2027-01-11", null, null)));
            task.deploy(4 * DAY, new Declaration(moved, Duration.ZERO, tuning.build()));
            runUntil(15);

            assertThat(runs).containsExactly("7/7", "14/14");
            assertThat(moved.upcomingIfSetAt(StoredTask.at(4 * DAY).wall())).startsWith(Rig.START.plusSeconds(7 * DAY));
        }
    }

    @Test
    void aOneTimeTaskThatHasRunDoesNotRunAgainUnderOtherDates() {
        Schedule once = Schedule.onceAt(Rig.START.plusSeconds(DAY));
        begin(once);
        runUntil(2);
        task.deploy(
                now, new Declaration(once.inheriting(dates(null, "2030-01-01", null)), Duration.ZERO, tuning.build()));
        runUntil(5);
        assertThat(runs).containsExactly("1/1");
    }

    @Test
    void aTriggersFiresBeforeTheStartAreSkippedAndItEndsWithTheEnd() {
        try (Rig rig = new Rig(1)) {
            Schedule daily = Schedule.custom("daily", Rig.START, (due, start, end) -> due.plus(1, ChronoUnit.DAYS));
            rig.add("task", daily.inheriting(dates("2027-01-03", "2027-01-04", null)), Rig.taking(0));
            rig.advance(10 * DAY);
            assertThat(rig.dues("task")).containsExactly(2 * DAY, 3 * DAY);
            assertThat(rig.snapshot("task").fires().skipped()).isEqualTo(2);
            assertThat(rig.snapshot("task").state()).isEqualTo(State.FINISHED);
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "2030-01-02 | 2030-01-02",
                "2030-1-2 | 2030-01-02",
                "2030/01/02 | 2030-01-02",
                "20300102 | 2030-01-02",
                "2 jan 2030 | 2030-01-02",
                "January 2, 2030 | 2030-01-02",
                "2030-01-02T09:00 | 2030-01-02T09:00",
                "2030-01-02  9:00:30 | 2030-01-02T09:00:30",
                "2030-01-02t09:00:00.5z | 2030-01-02T09:00:00.500Z",
                "2030-01-02 09:00:00 +01:00 | 2030-01-02T08:00:00Z",
                "2030-01-02T09:00+0130 | 2030-01-02T07:30:00Z",
                "2030-01-02 09:00 UTC | 2030-01-02T09:00:00Z",
                "2030-01-02 09:00 Europe/Berlin | 2030-01-02T08:00:00Z",
                "2030-01-02T09:00+01:00[Europe/Berlin] | 2030-01-02T08:00:00Z",
                "None | none"
            })
    void aBoundIsReadAsPeopleWriteIt(String typed, String meant) {
        assertThat(DateBound.parse("ends", typed)).hasToString(meant).isEqualTo(DateBound.parse("ends", meant));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "01/02/2030 | 2030-02-01 or 2030-01-02.",
                "31.1.2030 | the day: 2030-01-31.",
                "2030-02-30 | not a valid date",
                "2030-01-02 25:00 | not a valid date",
                "2030-01-02 09:00 EST | not a valid date",
                "30-01-02 | not a valid date",
                "1969-12-31 | a year from 1970",
                "\"2030-01-02\" | The quotes"
            })
    void aBoundThatIsNoDateOrCouldBeTwoIsRefusedWithTheFix(String typed, String message) {
        assertThatThrownBy(() -> DateBound.parse("ends", typed)).hasMessageContaining(message);
    }

    @Test
    void anEndInTheYear9999IsNoEnd() {
        begin(Rig.cron(DAY).with(dates(null, "9999-12-31", null)));
        runUntil(3);
        assertThat(runs).containsExactly("1/1", "2/2", "3/3");
    }

    /** Returns a cron whose only fire in these tests is at 9:00 on day 10. */
    private static Schedule onDay10(SkipTo direction) {
        long period = 100 * DAY;
        long phase = (Rig.START.getEpochSecond() + 10 * DAY + 9 * HOUR) % period;
        return Rig.cron(period, phase).with(dates(null, null, direction));
    }

    private static Dates dates(String starts, String ends, SkipTo direction) {
        return new Dates(
                starts == null ? null : DateBound.parse("starts", starts),
                ends == null ? null : DateBound.parse("ends", ends),
                null,
                direction,
                ZoneOffset.UTC);
    }

    private void begin(Schedule schedule) {
        task = new StoredTask(schedule, tuning.build(), 0);
    }

    private void runUntil(long day) {
        runUntilSecond(day * DAY);
    }

    /** Gives the task a thread whenever it asks for one, and no other event. */
    private void runUntilSecond(long second) {
        while (task.open().wakeAt() <= StoredTask.at(second).nanos()) {
            Moment woken = Moment.at(task.open().wakeAt());
            AttemptStart start =
                    task.sendFor(woken, state -> Signal.THREAD_FREE).start();
            if (start != null) {
                runs.add(dayOf(start.due()) + "/" + dayOf(start.nominalDue()));
                task.sendFor(woken, state -> new TaskEvent.AttemptEnded(state.openRun(), AttemptResult.SUCCESS, false));
            }
        }
        now = second;
    }

    private List<String> warnings() {
        return task.events.stream()
                .filter(LogEntry.Warning.class::isInstance)
                .map(entry -> ((LogEntry.Warning) entry).line())
                .toList();
    }

    private static long dayOf(Instant instant) {
        return Math.floorDiv(Duration.between(Rig.START, instant).toSeconds(), DAY);
    }
}
