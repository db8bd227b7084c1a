package dev.punctual.internal.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.Blocker;
import dev.punctual.StalledChannel;
import dev.punctual.Waits;
import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.time.SystemTimebase;
import dev.punctual.internal.time.Timebase;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class BlockingInterruptTest {

    private final StalledChannel download = new StalledChannel();
    private final Pool pool =
            new Pool(PoolSettings.fixed(2, Thread::new), new SystemTimebase(), Timebase.ThreadRole.WORKER, null);

    @AfterEach
    void terminates() throws InterruptedException {
        download.letClose();
        pool.shutdown();
        assertThat(pool.awaitTermination(Waits.PATIENCE_SECONDS * Nanos.SECOND)).isTrue();
    }

    @Test
    void onlyTheCancellerWaits() {
        Future<?> stalled = pool.run(0, download);
        download.awaitReading();
        Future<Boolean> cancel = onAnotherThread(() -> stalled.cancel(true));
        download.awaitClosing();

        assertThat(Waits.result(pool.call(0, () -> "ran"))).isEqualTo("ran");
        assertThat(stalled).isCancelled();
        assertThat(cancel).isNotDone();
        download.letClose();
        assertThat(Waits.result(cancel)).isTrue();
    }

    @Test
    void onlyTheCallerOfShutdownNowWaits() {
        pool.run(0, download);
        download.awaitReading();
        Future<?> shutdown = onAnotherThread(pool::shutdownNow);
        download.awaitClosing();

        assertThat(Waits.result(onAnotherThread(pool::stats)).active()).isOne();
        assertThat(shutdown).isNotDone();
    }

    @Test
    void aShutdownAsideWaitsForNothingAndReachesTheOtherRuns() {
        Blocker other = new Blocker();
        pool.run(0, download);
        download.awaitReading();
        pool.run(0, other);
        other.awaitStart();

        Waits.result(onAnotherThread(pool::shutdownNowAside));

        download.awaitClosing();
        assertThat(other.wasInterrupted()).isTrue();
    }

    @Test
    void aWorkerTakesNoOtherJobUntilALateInterruptHasBeenSent() throws InterruptedException {
        SteppedTimebase time = new SteppedTimebase();
        Pool single = new Pool(PoolSettings.fixed(1, Thread::new), time, Timebase.ThreadRole.WORKER, null);
        Blocker first = new Blocker();
        Blocker late = new Blocker();
        Blocker next = new Blocker();
        time.beforeInterrupt = late;
        Future<?> target = single.run(0, first);
        single.run(0, next);
        first.awaitStart();
        Future<?> cancel = onAnotherThread(() -> target.cancel(true));
        late.awaitStart();

        first.release();
        time.awaitRest();
        assertThat(next.runs()).isZero();
        late.release();
        Waits.result(cancel);
        next.release();

        assertThat(next.wasInterrupted()).isFalse();
        single.shutdown();
        time.awaitEnd();
    }

    private static <T> Future<T> onAnotherThread(Supplier<T> call) {
        return CompletableFuture.supplyAsync(call, body -> new Thread(body).start());
    }
}
