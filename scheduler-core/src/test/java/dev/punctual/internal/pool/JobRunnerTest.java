package dev.punctual.internal.pool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class JobRunnerTest extends PoolFixture {

    private final List<Future<?>> seen = new CopyOnWriteArrayList<>();
    private final JobRunner<String> runner = (work, deadline, self) -> {
        starts.add(work + " due " + Duration.ofNanos(deadline).toMillis());
        seen.add(self);
        if (work.equals("bad")) {
            throw new IOException("expected");
        }
    };

    @Test
    void theRunnerGetsTheWorkItsDeadlineAndItsFuture() {
        open(1, 1);
        Future<?> good = pool.run(nanos(10), "good", runner);
        Future<?> bad = pool.run(nanos(20), "bad", runner);
        advanceTo(30);

        assertThat(starts).containsExactly("good due 10", "bad due 20");
        assertThat(seen).containsExactly(good, bad);
        assertThat(good).succeedsWithin(Duration.ZERO);
        assertThatThrownBy(bad::get).hasCauseInstanceOf(IOException.class);
    }

    @Test
    void everyWayOutOfTheQueueLowersTheCount() {
        open(1, 1);
        List<Future<?>> jobs = new ArrayList<>();
        for (int due = 10; due <= 60; due += 10) {
            jobs.add(pool.run(nanos(due), "job", runner));
        }
        Future<?> other = schedule("other", 100, 0);
        assertThat(pool.queuedFor(runner)).isEqualTo(6);
        advanceTo(10);
        assertThat(pool.queuedFor(runner)).isEqualTo(5);
        jobs.get(1).cancel(false);
        ((Runnable) jobs.get(2)).run();
        assertThat(pool.queuedFor(runner)).isEqualTo(3);

        assertThat(pool.cancelAll(runner, nanos(40))).isEqualTo(2);
        assertThat(jobs.subList(3, 6)).map(Future::isCancelled).containsExactly(false, true, true);
        assertThat(other).isNotDone();

        pool.shutdownNow();
        jobs.get(3).cancel(false);
        assertThat(pool.queuedFor(runner)).isZero();
    }

    @Test
    void aSecondRunnerIsRefusedAndOwnsNothing() {
        open(1, 1);
        JobRunner<String> second = (work, deadline, self) -> {};
        pool.run(nanos(10), "job", runner);

        assertThatIllegalArgumentException().isThrownBy(() -> pool.run(0, "job", second));
        assertThat(pool.queuedFor(second)).isZero();
        assertThat(pool.cancelAll(second, 0)).isZero();
    }
}
