package dev.punctual.internal.time;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.Blocker;
import dev.punctual.StalledChannel;
import dev.punctual.VirtualTime;
import dev.punctual.Waits;
import java.time.Clock;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

class SystemTimebaseTest {

    private final CompletableFuture<Thread> afterwards = new CompletableFuture<>();

    @Test
    void aDaemonWaitsForAnInterruptThatBlocks() {
        StalledChannel download = new StalledChannel();
        Thread reader = new Thread(new FutureTask<>(download, null));
        reader.start();
        download.awaitReading();

        new SystemTimebase().runAside(() -> interrupt(reader));
        download.awaitClosing();
        assertThat(afterwards).isNotDone();

        download.letClose();
        assertThat(Waits.result(afterwards).isDaemon()).isTrue();
    }

    @Test
    void withNoThreadToBeHadTheCallerInterrupts() {
        Blocker task = new Blocker();
        Thread thread = new Thread(task);
        thread.start();
        Timebase timebase = new SystemTimebase(Clock.systemUTC(), body -> {
            throw new OutOfMemoryError("expected: unable to create native thread");
        });
        task.awaitStart();

        timebase.runAside(() -> interrupt(thread));

        assertThat(afterwards).isCompletedWithValue(Thread.currentThread());
        assertThat(task.wasInterrupted()).isTrue();
    }

    private void interrupt(Thread thread) {
        thread.interrupt();
        afterwards.complete(Thread.currentThread());
    }

    @Test
    void theSeedStaysUntilItIsRenewed() {
        Timebase timebase = new SystemTimebase();
        long first = timebase.seed();
        assertThat(timebase.seed()).isEqualTo(first);

        timebase.renewSeed();
        assertThat(timebase.seed()).isNotEqualTo(first);
    }

    @Test
    void aDeadlineIsNotEarlyThoughCallsShareAReadingOfTheWallClock() {
        Timebase timebase = new SystemTimebase();
        for (int call = 0; call < 10_000; call++) {
            long before = timebase.nanoTime();
            long inAnHour = timebase.wallTime() + 3_600 * Nanos.SECOND;

            // A wall clock may tick only once a microsecond.
            assertThat(timebase.deadlineOf(inAnHour)).isGreaterThan(before + 3_600 * Nanos.SECOND - 1_000);
            assertThat(timebase.deadlineOf(Long.MIN_VALUE)).isBetween(before, timebase.nanoTime());
        }
    }

    @Test
    void anApplicationsOwnClockIsAskedForEachDeadline() {
        VirtualTime time = VirtualTime.create();
        Timebase timebase = new SystemTimebase(time.clock());
        for (int call = 0; call < 10_000; call++) {
            time.stepWallClock(Duration.ofHours(1));

            assertThat(timebase.deadlineOf(timebase.wallTime())).isLessThanOrEqualTo(timebase.nanoTime());
        }
    }
}
