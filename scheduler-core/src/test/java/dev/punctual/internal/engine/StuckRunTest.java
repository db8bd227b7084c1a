package dev.punctual.internal.engine;

import static dev.punctual.internal.engine.Rig.cron;
import static dev.punctual.internal.engine.Rig.seconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.Waits;
import dev.punctual.internal.pool.PoolSettings;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.State;
import dev.punctual.internal.time.SystemTimebase;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Runs that no interrupt ends, on real threads. */
class StuckRunTest extends OnRig {

    private final Engine engine =
            new Engine(Rig.settingsOf(PoolSettings.fixed(1, Thread::new), seconds(1)), new SystemTimebase());
    private final Semaphore serverAnswers = new Semaphore(0);
    private final CountDownLatch reading = new CountDownLatch(1);

    /** Closing it waits for the read, as with the JDK's HTTP client, so an interrupt of the reader blocks. */
    private final InputStream download = new InputStream() {
        @Override
        public synchronized int read() {
            reading.countDown();
            serverAnswers.acquireUninterruptibly();
            return -1;
        }

        @Override
        public synchronized int read(byte[] into, int offset, int length) {
            return read();
        }

        @Override
        public synchronized void close() {}
    };

    @AfterEach
    void letGo() throws InterruptedException {
        serverAnswers.release(100);
        engine.shutdownNow();
        assertThat(engine.awaitTermination(seconds(Waits.PATIENCE_SECONDS))).isTrue();
    }

    @Test
    void aStalledDownloadIsLoggedLosesItsPlaceInThePoolAndHoldsUpNoTimeoutOrShutdown() throws Exception {
        schedule("download", new Tuning().timeout(1), attempt -> download());
        reading.await();
        schedule("next", new Tuning().timeout(1), attempt -> new CountDownLatch(1).await());

        Waits.until(
                "the next task has had a thread and timed out",
                () -> !snapshot("next").recentRuns().isEmpty());

        assertThat(snapshot("next").recentRuns().get(0).outcome()).isEqualTo(Outcome.TIMEOUT);
        assertThat(snapshot("download").state()).isEqualTo(State.RUNNING);
        assertThat(log.get(0)).contains("Task 'download' passed its timeout", "StuckRunTest");
        assertThat(log).anyMatch(line -> line.contains("Its pool has a thread in its place"));
        assertThat(engine.task("download").orElseThrow().locate().orElseThrow().stack())
                .anyMatch(frame -> frame.contains("StuckRunTest.download"));
        engine.shutdownNow();
    }

    @Test
    void aTaskThatIsAlwaysBehindIsNamedForStarvingACron() {
        engine.schedule(new TaskSpec(
                "fast",
                Schedule.fixedRate(Duration.ofNanos(1)),
                Duration.ZERO,
                TaskSettings.DEFAULTS,
                false,
                attempt -> {}));
        engine.schedule(new TaskSpec("beat", cron(1), Duration.ZERO, TaskSettings.DEFAULTS, false, attempt -> {}));

        Waits.until("the warning", () -> log.stream().anyMatch(line -> line.contains("has waited")));

        assertThat(log).anyMatch(line -> line.startsWith("Task 'beat'") && line.contains("for a thread: 'fast'"));
    }

    private void download() throws IOException {
        Channels.newChannel(download).read(ByteBuffer.allocate(1));
    }

    private void schedule(String name, Tuning tuning, Work work) {
        engine.schedule(new TaskSpec(name, Schedule.ONCE, Duration.ZERO, tuning.build(), false, work));
    }

    private TaskSnapshot snapshot(String name) {
        return engine.task(name).orElseThrow().snapshot();
    }
}
