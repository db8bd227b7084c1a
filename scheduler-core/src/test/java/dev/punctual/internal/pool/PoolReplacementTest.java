package dev.punctual.internal.pool;

import static dev.punctual.internal.time.Timebase.ThreadRole.WORKER;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PoolReplacementTest extends PoolFixture {

    @ParameterizedTest(name = "thread per run: {0}")
    @ValueSource(booleans = {false, true})
    void aStuckRunGivesUpItsPlaceAndItsThreadEndsWithIt(boolean threadPerRun) throws InterruptedException {
        open(1, 1, threadPerRun);
        Future<?> stuck = schedule("stuck", 0, 1_000);
        schedule("a", 100, 50);
        schedule("b", 100, 0);
        advanceTo(300);

        assertThat(pool.replace(firstThread(), () -> true)).isTrue();
        assertThat(pool.replace(firstThread(), () -> true)).isFalse();
        advanceTo(320);
        assertThat(pool.stats()).isEqualTo(new PoolStats(2, 2, 1, 1, millis(220), 0, 1));

        schedule("c", 990, 100);
        schedule("d", 990, 0);
        advanceTo(1_050);
        firstThread().join();
        assertThat(stuck).isDone();
        assertThat(pool.stats()).isEqualTo(new PoolStats(1, 1, 1, 1, millis(60), 3, 0));

        advanceTo(2_000);
        assertThat(starts).containsExactly("stuck@0", "a@300", "b@350", "c@990", "d@1090");
        assertThat(pool.waitedBy(time.nanoTime())).isEqualTo(nanos(250 + 100));
    }

    @ParameterizedTest(name = "thread per run: {0}")
    @ValueSource(booleans = {false, true})
    void aPoolWhoseOnlyRunIsReplacedIsIdle(boolean threadPerRun) {
        open(1, 1, threadPerRun);
        schedule("stuck", 0, 1_000);
        advanceTo(100);
        pool.replace(firstThread(), () -> true);
        advanceTo(200);

        assertThat(pool.lastIdle()).isEqualTo(nanos(200));
    }

    @Test
    void neitherTheNextJobNorAnIdleThreadNorAStrangerIsReplaced() {
        open(1, 1);
        Future<?> first = schedule("first", 0, 100);
        schedule("next", 0, 100);
        advanceTo(150);
        assertThat(pool.replace(firstThread(), () -> !first.isDone())).isFalse();
        assertThat(pool.replace(Thread.currentThread(), () -> true)).isFalse();
        advanceTo(300);

        assertThat(pool.replace(firstThread(), () -> true)).isFalse();
        assertThat(time.threads(WORKER)).hasSize(1);
    }

    @Test
    void terminationWaitsForAReplacedRunAndShutdownNowInterruptsIt() {
        open(1, 1);
        schedule("stuck", 0, 1_000);
        advanceTo(100);
        pool.replace(firstThread(), () -> true);
        pool.shutdown();
        advanceTo(200);
        assertThat(pool.isTerminated()).isFalse();

        pool.shutdownNow();
        time.awaitRest();
        assertThat(pool.isTerminated()).isTrue();
    }

    private Thread firstThread() {
        return time.threads(WORKER).get(0);
    }
}
