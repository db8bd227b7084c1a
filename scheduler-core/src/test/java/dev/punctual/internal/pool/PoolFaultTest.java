package dev.punctual.internal.pool;

import static dev.punctual.internal.time.Timebase.ThreadRole.WORKER;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadFactory;
import java.util.function.IntPredicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PoolFaultTest extends PoolFixture {

    private final List<Long> attempts = new CopyOnWriteArrayList<>();

    @ParameterizedTest(name = "thread per run: {0}")
    @ValueSource(booleans = {false, true})
    void aFailingFactoryIsAskedAgainAtLengtheningIntervals(boolean threadPerRun) {
        workerThreads = failingOn(attempt -> attempt <= 8);
        open(1, 1, threadPerRun);
        schedule("a", 0, 0);
        advanceTo(20_000);

        assertThat(attempts).containsExactly(0L, 100L, 300L, 700L, 1_500L, 3_100L, 6_300L, 11_300L, 16_300L);
        assertThat(starts).containsExactly("a@16300");
    }

    @ParameterizedTest(name = "thread per run: {0}")
    @ValueSource(booleans = {false, true})
    void tasksThatWaitForAThreadThatCannotBeMadeAreStarved(boolean threadPerRun) {
        workerThreads = failingOn(attempt -> attempt <= 4);
        open(1, 1, threadPerRun);
        schedule("a", 200, 0);
        advanceTo(1_000);
        assertThat(pool.lastIdle()).isZero();
        advanceTo(2_000);

        assertThat(starts).containsExactly("a@1500");
        assertThat(pool.waitedBy(time.nanoTime())).isEqualTo(nanos(1_300));
        assertThat(pool.lastIdle()).isEqualTo(nanos(2_000));
    }

    @Test
    void aPoolThatIsShortOfThreadsIsSaturatedWhileThoseItHasAreBusy() {
        workerThreads = failingOn(attempt -> attempt > 1);
        open(4, 4);
        schedule("a", 500, 1_000);
        time.awaitRest();
        schedule("b", 600, 0);
        advanceTo(400);
        assertThat(pool.lastIdle()).isEqualTo(nanos(400));
        advanceTo(1_000);

        assertThat(pool.lastIdle()).isEqualTo(nanos(500));
        assertThat(pool.waitedBy(time.nanoTime())).isEqualTo(nanos(400));
    }

    @Test
    void theAlarmGoesOffWhenShortRunsThatAreEverFurtherBehindKeepATaskWaiting() {
        open(1, 1);
        pool.onStarvation(millis(100), () -> attempts.add(now()));
        pool.atFixedRate(0, 1_000, () -> time.sleep(millis(10)));
        schedule("cron", 50, 0);
        advanceTo(250);

        assertThat(starts).isEmpty();
        assertThat(attempts).hasSize(2);
    }

    @Test
    void newTasksDoNotHurryAFailingFactory() {
        workerThreads = failingOn(attempt -> true);
        open(4, 4);
        List.of("a", "b", "c").forEach(name -> schedule(name, 0, 0));

        assertThat(attempts).hasSize(1);
        assertThat(pool.stats().size()).isZero();
    }

    @Test
    void tasksQueuedBeforeShutdownStillGetAThread() {
        workerThreads = failingOn(attempt -> attempt == 1);
        open(1, 1);
        schedule("a", 0, 0);
        pool.shutdown();
        advanceTo(100);

        assertThat(starts).containsExactly("a@100");
        assertThat(pool.isTerminated()).isTrue();
    }

    @Test
    void growthThatFailsIsTriedAgain() {
        workerThreads = failingOn(attempt -> attempt == 2);
        open(1, 2);
        schedule("a", 0, 1_000);
        schedule("b", 0, 0);
        advanceTo(500);

        assertThat(starts).containsExactly("a@0", "b@200");
    }

    @Test
    void aWatchdogThatFailsToStartIsTriedAgainWithTheNextTask() {
        watchdogThreads = failingOn(attempt -> attempt == 1);
        open(1, 2);
        schedule("a", 0, 1_000);
        advanceTo(10);
        schedule("b", 10, 0);
        advanceTo(500);
        assertThat(starts).containsExactly("a@0");

        schedule("c", 10_000, 0);
        time.awaitRest();

        assertThat(starts).containsExactly("a@0", "b@500");
    }

    @Test
    void anAlarmThatThrowsRingsAgain() {
        open(1, 1);
        pool.onStarvation(millis(100), () -> {
            attempts.add(now());
            throw new OutOfMemoryError("expected");
        });
        schedule("a", 0, 250);
        schedule("b", 0, 0);
        advanceTo(500);

        assertThat(attempts).containsExactly(100L, 200L);
    }

    @Test
    void aTaskThatLeavesItsInterruptFlagSetNeitherSpinsNorEndsTheWorker() {
        open(1, 1);
        pool.at(0, () -> Thread.currentThread().interrupt());
        schedule("next", 100, 50);
        advanceTo(120);

        assertThat(pool.stats().active()).isOne();
        assertThat(time.wakeUps(WORKER)).isLessThanOrEqualTo(2);
    }

    @Test
    void anInterruptFromOutsideEndsNoIdleWorker() {
        open(2, 2);
        schedule("a", 100, 50);
        schedule("b", 110, 50);
        advanceTo(10);
        time.threads(WORKER).forEach(time::interrupt);
        advanceTo(120);

        assertThat(starts).containsExactly("a@100", "b@110");
        assertThat(pool.stats().active()).isEqualTo(2);
    }

    private ThreadFactory failingOn(IntPredicate attemptFails) {
        return body -> {
            attempts.add(now());
            if (attemptFails.test(attempts.size())) {
                throw new OutOfMemoryError("expected: unable to create native thread");
            }
            return new Thread(body);
        };
    }
}
