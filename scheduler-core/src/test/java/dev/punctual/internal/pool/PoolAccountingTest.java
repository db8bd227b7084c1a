package dev.punctual.internal.pool;

import static dev.punctual.internal.time.Timebase.ThreadRole.WATCHDOG;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PoolAccountingTest extends PoolFixture {

    private final List<Long> alarms = new CopyOnWriteArrayList<>();

    @Test
    void statsAndOverdueShowWhoIsWaiting() {
        open(1, 1);
        Runnable first = task("first", 0);
        Runnable second = task("second", 0);
        schedule("done", 0, 0);
        schedule("blocker", 0, 1_000);
        pool.at(nanos(200), second);
        pool.at(nanos(100), first);
        schedule("third", 500, 0);
        schedule("not due", 501, 0);
        advanceTo(500);

        assertThat(pool.overdue(2)).containsExactly(first, second);
        assertThat(pool.overdue(10)).hasSize(3);
        assertThat(pool.stats()).isEqualTo(new PoolStats(1, 1, 4, 3, millis(400), 1, 0));
        advanceTo(1_000);
        assertThat(pool.stats()).isEqualTo(new PoolStats(1, 0, 0, 0, millis(0), 6, 0));
    }

    @ParameterizedTest(name = "thread per run: {0}")
    @ValueSource(booleans = {false, true})
    void goingStraightToTheNextTaskIsNotBeingIdle(boolean threadPerRun) {
        open(1, 1, threadPerRun);
        schedule("a", 10, 100);
        schedule("b", 20, 100);

        assertThat(lastIdleAt(5)).isEqualTo(nanos(5));
        assertThat(lastIdleAt(150)).isEqualTo(nanos(10));
        assertThat(lastIdleAt(300)).isEqualTo(nanos(300));
    }

    @Test
    void aThreadThatCouldStillBeStartedIsSpare() {
        open(2, 2);
        schedule("a", 0, 1_000);

        assertThat(lastIdleAt(500)).isEqualTo(nanos(500));
    }

    @Test
    void anAddedThreadIsSpareOnlyOnceItHasNothingToDo() {
        open(1, 2);
        schedule("a", 10, 1_000);
        schedule("b", 20, 100);

        assertThat(lastIdleAt(200)).isEqualTo(nanos(10));
        assertThat(lastIdleAt(300)).isEqualTo(nanos(300));
    }

    @Test
    void waitingCountsOnceHoweverManyWaitAndEndsWithACancel() {
        open(1, 1);
        schedule("blocker", 0, 1_000);
        Future<?> first = schedule("first", 100, 0);
        Future<?> second = schedule("second", 150, 0);
        schedule("third", 900, 500);
        advanceTo(200);
        assertThat(pool.waitedBy(time.nanoTime())).isEqualTo(nanos(100));

        advanceTo(300);
        first.cancel(false);
        second.cancel(false);
        advanceTo(2_000);

        assertThat(pool.waitedBy(time.nanoTime())).isEqualTo(nanos(200 + 100));
    }

    @Test
    void aTaskQueuedWithAPastDeadlineWaitsFromWhenItWasQueued() {
        open(1, 1);
        watchForStarvation();
        schedule("blocker", 0, 6_000);
        advanceTo(3_000);
        schedule("late", 0, 0);
        advanceTo(10_000);

        assertThat(pool.waitedBy(time.nanoTime())).isEqualTo(nanos(3_000));
        assertThat(alarms).containsExactly(5_000L);
    }

    @Test
    void aStallIsNeitherWaitingNorStarvation() {
        open(1, 1);
        watchForStarvation();
        schedule("a", 10, 0);
        schedule("b", 20, 0);
        time.awaitRest();
        time.jumpTo(nanos(60_000));
        advanceTo(120_000);

        assertThat(starts).containsExactly("a@60000", "b@60000");
        assertThat(pool.waitedBy(time.nanoTime())).isZero();
        assertThat(alarms).isEmpty();
    }

    @Test
    void theAlarmRingsAtEachThresholdWhileATaskStarves() {
        open(1, 1);
        watchForStarvation();
        schedule("blocker", 0, 7_500);
        schedule("starved", 1_000, 0);
        advanceTo(60_000);

        assertThat(alarms).containsExactly(3_000L, 5_000L, 7_000L);
    }

    @Test
    void aLongRunThatHoldsNobodyUpRaisesNoAlarm() {
        open(1, 1);
        watchForStarvation();
        schedule("long", 0, 10_000);
        schedule("next", 9_000, 0);
        advanceTo(60_000);

        assertThat(alarms).isEmpty();
    }

    @Test
    void theWatchdogIsNotStartedForAPoolWithAThreadToSpare() {
        open(2, 4);
        watchForStarvation();
        pool.atFixedRate(0, nanos(100), task("beat", 10));
        advanceTo(5_000);

        assertThat(time.threads(WATCHDOG)).isEmpty();
    }

    @Test
    void theWatchdogWakesFarLessOftenThanTasksRunAndThenSleeps() {
        open(1, 1);
        watchForStarvation();
        Future<?> beat = pool.atFixedRate(0, nanos(100), task("beat", 10));
        schedule("far", 86_400_000, 0);
        advanceTo(10_050);
        beat.cancel(false);
        advanceTo(20_000);
        int wakeUps = time.wakeUps(WATCHDOG);
        advanceTo(3_600_000);

        assertThat(starts).hasSize(101);
        assertThat(time.wakeUps(WATCHDOG)).isEqualTo(wakeUps).isLessThan(20);
    }

    private void watchForStarvation() {
        pool.onStarvation(millis(2_000), () -> alarms.add(now()));
    }

    private long lastIdleAt(long millis) {
        advanceTo(millis);
        return pool.lastIdle();
    }
}
