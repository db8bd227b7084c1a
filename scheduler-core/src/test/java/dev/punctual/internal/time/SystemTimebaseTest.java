package dev.punctual.internal.time;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.Blocker;
import dev.punctual.StalledChannel;
import dev.punctual.Waits;
import java.time.Clock;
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
}
