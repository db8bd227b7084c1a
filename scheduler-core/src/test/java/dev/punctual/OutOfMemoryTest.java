package dev.punctual;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Fills the heap of a small JVM for real, so that the executor's own allocations fail. */
class OutOfMemoryTest {

    @Test
    void aPassingShortageLosesNoTaskAndStopsNoThread(@TempDir Path directory) throws IOException, InterruptedException {
        Path output = directory.resolve("output");
        Process jvm = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx12m",
                        "-XX:+UseSerialGC",
                        "-XX:-UseTLAB",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Victim.class.getName())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            boolean ended = jvm.waitFor(4 * Waits.PATIENCE_SECONDS, SECONDS);

            assertThat(ended && jvm.exitValue() == 0)
                    .as(Files.readString(output))
                    .isTrue();
        } finally {
            jvm.destroyForcibly();
        }
    }

    static final class Victim {

        private static final int TASKS = 2_000;

        private final AtomicIntegerArray runs = new AtomicIntegerArray(TASKS);
        private final Future<?>[] accepted = new Future<?>[TASKS];
        private final AtomicInteger beats = new AtomicInteger();
        private final PunctualExecutor executor = PunctualExecutor.builder()
                .maxPoolSize(2)
                .growAfter(Duration.ofMillis(1))
                .keepAlive(Duration.ofMillis(1))
                .build();

        private Object[] ballast;

        public static void main(String[] args) {
            try {
                new Victim().suffer();
                System.exit(0);
            } catch (Throwable failure) {
                failure.printStackTrace();
                System.exit(1);
            }
        }

        private void suffer() throws InterruptedException {
            Future<?> heartbeat = executor.scheduleWithFixedDelay(beats::incrementAndGet, 0, 1, MILLISECONDS);
            assertGrows();
            int refused = 0;
            for (int id = 0; id < TASKS; id++) {
                if (id >= TASKS - 10) {
                    fillHeap();
                }
                refused += offer(id) ? 0 : 1;
            }
            ballast = null;

            assertThat(refused).as("the heap was full").isPositive();
            for (int id = 0; id < TASKS; id++) {
                if (accepted[id] != null) {
                    Waits.result(accepted[id]);
                }
                assertThat(runs.get(id)).isEqualTo(accepted[id] != null ? 1 : 0);
            }
            int beatsSoFar = beats.get();
            Waits.until("the heartbeat goes on", () -> beats.get() > beatsSoFar + 1);
            assertThat(heartbeat).isNotDone();
            assertGrows();
            executor.shutdown();
            assertThat(executor.awaitTermination(Waits.PATIENCE_SECONDS, SECONDS))
                    .isTrue();
        }

        private boolean offer(int id) {
            try {
                accepted[id] = executor.schedule(() -> runs.incrementAndGet(id), id, MILLISECONDS);
                return true;
            } catch (OutOfMemoryError refused) {
                return false;
            }
        }

        /** Only a thread that the watchdog adds can run the second task. */
        private void assertGrows() {
            Blocker blocker = new Blocker();
            executor.execute(blocker);
            blocker.awaitStart();
            Waits.result(executor.submit(blocker::release));
        }

        private void fillHeap() {
            for (int length = 1 << 16; length > 0; length /= 8) {
                try {
                    while (true) {
                        Object[] link = new Object[length];
                        link[0] = ballast;
                        ballast = link;
                    }
                } catch (OutOfMemoryError full) {
                    // A smaller piece may still fit.
                }
            }
        }
    }
}
