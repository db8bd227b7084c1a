package dev.punctual.internal.pool;

import static dev.punctual.Waits.PATIENCE_SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.time.Timebase.ThreadRole;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadFactory;
import org.junit.jupiter.api.AfterEach;

/** A pool on a stepped clock. Times are milliseconds. Every test ends by checking that no thread is left. */
abstract class PoolFixture {

    static final int GROW_AFTER = 100;
    static final int KEEP_ALIVE = 60_000;

    final SteppedTimebase time = new SteppedTimebase();

    /** Such as {@code a@100}, for each start of a task. */
    final List<String> starts = new CopyOnWriteArrayList<>();

    ThreadFactory workerThreads = Thread::new;
    ThreadFactory watchdogThreads = Thread::new;
    Pool pool;

    @AfterEach
    void leavesNoThread() throws InterruptedException {
        pool.shutdownNow();

        assertThat(pool.awaitTermination(PATIENCE_SECONDS * Nanos.SECOND)).isTrue();
        for (ThreadRole role : ThreadRole.values()) {
            for (Thread thread : time.threads(role)) {
                thread.join(PATIENCE_SECONDS * 1_000L);
                assertThat(thread.isAlive()).isFalse();
            }
        }
    }

    void open(int size, int maxSize) {
        open(size, maxSize, false);
    }

    void open(int size, int maxSize, boolean threadPerRun) {
        PoolSettings settings = new PoolSettings(
                size, maxSize, millis(GROW_AFTER), millis(KEEP_ALIVE), Duration.ZERO, threadPerRun, workerThreads);
        pool = Pool.withOwnWatchdog(settings, time, watchdogThreads);
    }

    Future<?> schedule(String name, long due, long duration) {
        return pool.at(nanos(due), task(name, duration));
    }

    Runnable task(String name, long duration) {
        return () -> {
            starts.add(name + "@" + now());
            time.sleep(millis(duration));
        };
    }

    void advanceTo(long millis) {
        time.advanceTo(millis(millis));
    }

    long now() {
        return Duration.ofNanos(time.nanoTime()).toMillis();
    }

    int threadsAt(long millis) {
        advanceTo(millis);
        return pool.stats().size();
    }

    static Duration millis(long millis) {
        return Duration.ofMillis(millis);
    }

    static long nanos(long millis) {
        return millis(millis).toNanos();
    }
}
