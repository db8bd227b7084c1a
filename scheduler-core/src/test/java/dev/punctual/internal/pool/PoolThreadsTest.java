package dev.punctual.internal.pool;

import static dev.punctual.internal.time.Timebase.ThreadRole.WATCHDOG;
import static dev.punctual.internal.time.Timebase.ThreadRole.WORKER;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PoolThreadsTest extends PoolFixture {

    private static final long DAY = 86_400_000;

    @Test
    void eachTaskBringsAThreadUntilThePoolHasItsSize() {
        open(2, 2);
        assertThat(pool.stats().size()).isZero();

        for (int expected : List.of(1, 2, 2)) {
            schedule("far", DAY, 0);
            assertThat(time.threads(WORKER)).hasSize(expected);
        }
        assertThat(time.threads(WATCHDOG)).isEmpty();
    }

    @Test
    void enqueueLeavesStartingThreadsToEnsureWorkers() {
        open(1, 1);
        pool.enqueue(0, task("a", 0));
        assertThat(time.threads(WORKER)).isEmpty();

        pool.ensureWorkers();
        time.awaitRest();

        assertThat(starts).containsExactly("a@0");
    }

    @Test
    void pastDeadlinesKeepTheirOrderAndEqualOnesTheirArrival() {
        open(1, 1);
        schedule("blocker", 0, 50);
        advanceTo(40);
        schedule("c", 30, 0);
        schedule("d", 30, 0);
        schedule("b", 10, 0);
        pool.at(Long.MIN_VALUE, task("a", 0));
        advanceTo(50);

        assertThat(starts).containsExactly("blocker@0", "a@50", "b@50", "c@50", "d@50");
    }

    @Test
    void aFarTaskCostsOneWakeUp() {
        open(1, 1);
        schedule("far", 400 * DAY, 0);
        advanceTo(800 * DAY);

        assertThat(starts).containsExactly("far@" + 400 * DAY);
        assertThat(time.wakeUps(WORKER)).isOne();
    }

    @Test
    void anEarlierTaskWakesTheLeaderAndALaterOneDoesNot() {
        open(1, 1);
        schedule("b", 200, 0);
        advanceTo(10);
        schedule("c", 300, 0);
        advanceTo(20);
        assertThat(time.wakeUps(WORKER)).isZero();

        schedule("a", 100, 0);
        advanceTo(300);

        assertThat(starts).containsExactly("a@100", "b@200", "c@300");
    }

    @Test
    void aFollowerTakesOverWhileTheLeaderRuns() {
        open(3, 3);
        IntStream.of(10, 20, 30, 40).forEach(due -> schedule("t" + due, due, 100));
        advanceTo(500);

        assertThat(starts).containsExactly("t10@10", "t20@20", "t30@30", "t40@110");
    }

    @Test
    void periodicTasksKeepTheirTimelines() {
        open(2, 2);
        pool.atFixedRate(0, nanos(50), firstRunIsSlow("rate"));
        pool.withFixedDelay(nanos(1), nanos(50), firstRunIsSlow("delay"));
        advanceTo(160);

        assertThat(starts).containsExactly("rate@0", "delay@1", "rate@70", "rate@100", "delay@121", "rate@150");
    }

    @Test
    void aThreadIsAddedForEachTaskThatHasWaitedUpToTheMaximum() {
        open(1, 3);
        schedule("a", 0, 1_000);
        schedule("b", 10, 1_000);
        schedule("c", 50, 1_000);
        schedule("d", 60, 1_000);

        assertThat(threadsAt(109)).isOne();
        assertThat(threadsAt(2_000)).isEqualTo(3);
        assertThat(starts).containsExactly("a@0", "b@110", "c@150", "d@1000");
    }

    @Test
    void aTaskThatIsQueuedWhileEveryThreadIsBusyAlsoBringsOne() {
        open(1, 2);
        schedule("a", 0, 1_000);
        advanceTo(300);
        schedule("b", 310, 0);
        advanceTo(500);

        assertThat(starts).containsExactly("a@0", "b@410");
    }

    @Test
    void aShortWaitOrACancelledTaskAddsNoThread() {
        open(1, 2);
        schedule("a", 0, GROW_AFTER - 1);
        schedule("b", 0, 1_000);
        Future<?> cancelled = schedule("c", 200, 0);
        advanceTo(250);
        cancelled.cancel(false);
        advanceTo(2_000);

        assertThat(time.threads(WORKER)).hasSize(1);
    }

    @Test
    void aTaskThatCatchesUpWithItselfAddsNoThread() {
        open(1, 2);
        pool.atFixedRate(0, nanos(10), task("slow", 500));
        advanceTo(5_000);

        assertThat(time.threads(WORKER)).hasSize(1);
    }

    @Test
    void eachAddedThreadRetiresOnceItHasNotBeenNeededForTheKeepAlive() {
        open(1, 3);
        schedule("a", 0, 5_000);
        schedule("b", 0, 2_900);
        schedule("c", 10, 890);

        assertThat(threadsAt(1_000 + KEEP_ALIVE - 1)).isEqualTo(3);
        assertThat(threadsAt(1_000 + KEEP_ALIVE)).isEqualTo(2);
        assertThat(threadsAt(3_000 + KEEP_ALIVE)).isOne();
        assertThat(threadsAt(DAY)).isOne();
    }

    @Test
    void aLightLoadKeepsNoAddedThreadAliveAndThePoolCanGrowAgain() {
        open(1, 2);
        schedule("a", 0, 200);
        schedule("b", 0, 0);
        Future<?> heartbeat = pool.atFixedRate(nanos(1_000), nanos(5_000), task("beat", 10));
        assertThat(threadsAt(KEEP_ALIVE)).isEqualTo(2);
        assertThat(threadsAt(KEEP_ALIVE + GROW_AFTER)).isOne();

        heartbeat.cancel(false);
        schedule("c", DAY, 200);
        schedule("d", DAY, 0);

        assertThat(threadsAt(DAY + GROW_AFTER)).isEqualTo(2);
    }

    @Test
    void withAThreadPerRunNoThreadRunsTwoTasksOrStaysIdle() {
        open(Integer.MAX_VALUE, Integer.MAX_VALUE, true);
        Set<Thread> threads = ConcurrentHashMap.newKeySet();
        for (int due = 0; due < 20; due++) {
            pool.at(nanos(due / 2), () -> {
                threads.add(Thread.currentThread());
                time.sleep(millis(100));
            });
        }

        advanceTo(9);
        assertThat(pool.stats().active()).isEqualTo(20);
        assertThat(threadsAt(200)).isZero();
        assertThat(threads).hasSize(20);
    }

    @Test
    void withAThreadPerRunTheSizeLimitsConcurrentRuns() {
        open(2, 2, true);
        IntStream.of(1, 2, 3).forEach(due -> schedule("t" + due, due, 100));
        pool.atFixedRate(nanos(500), nanos(100), task("rate", 0));
        advanceTo(600);

        assertThat(starts).containsExactly("t1@1", "t2@2", "t3@101", "rate@500", "rate@600");
    }

    @Test
    void shutdownLetsAnAddedThreadHelpAndThenEndsAll() {
        open(1, 2);
        schedule("a", 0, 500);
        schedule("b", 10, 0);
        pool.shutdown();
        advanceTo(499);
        assertThat(pool.isTerminated()).isFalse();
        advanceTo(500);

        assertThat(starts).containsExactly("a@0", "b@110");
        assertThat(pool.isTerminated()).isTrue();
    }

    @Test
    void whatShutdownNowReturnsIsInOrderAndCanBeRunOnce() {
        open(1, 1);
        Future<?> later = schedule("later", 2 * DAY, 0);
        Future<?> sooner = schedule("sooner", DAY, 0);

        List<Runnable> queued = pool.shutdownNow();
        queued.forEach(Runnable::run);
        queued.forEach(Runnable::run);

        assertThat(queued).isEqualTo(List.of(sooner, later));
        assertThat(starts).containsExactly("sooner@0", "later@0");
        assertThat(later).isDone().isNotCancelled();
    }

    private Runnable firstRunIsSlow(String name) {
        AtomicInteger runs = new AtomicInteger();
        return () -> task(name, runs.getAndIncrement() == 0 ? 70 : 0).run();
    }
}
