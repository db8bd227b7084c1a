package dev.punctual;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Ten million operations from two threads, on a pool that grows and shrinks, with a million timers pending. */
@Tag("soak")
class ExecutorSoakTest {

    private static final int PRODUCERS = 2;
    private static final int PENDING = 1_000_000;
    private static final int ROUNDS = 10;
    private static final int OPERATIONS_A_ROUND = 1_000_000;

    private final PunctualExecutor executor = PunctualExecutor.builder()
            .poolSize(2)
            .maxPoolSize(4)
            .growAfter(Duration.ofMillis(1))
            .keepAlive(Duration.ofMillis(5))
            .build();

    @Test
    void everyTaskRunsOnceOrIsCancelledAndTheHeapStaysFlat() throws InterruptedException {
        List<Producer> producers =
                IntStream.range(0, PRODUCERS).mapToObj(Producer::new).toList();
        List<Long> heaps = new ArrayList<>();
        try {
            for (int round = 0; round < ROUNDS; round++) {
                producers.stream()
                        .map(producer -> CompletableFuture.runAsync(producer::round, body -> new Thread(body).start()))
                        .toList()
                        .forEach(CompletableFuture::join);
                heaps.add(liveHeap());
            }
            producers.forEach(Producer::cancelPending);
        } finally {
            assertThat(executor.shutdownNow().size())
                    .as("tasks left in the queue")
                    .isZero();
        }

        assertThat(executor.awaitTermination(Waits.PATIENCE_SECONDS, SECONDS)).isTrue();
        // One byte kept for each operation would be twice this.
        assertThat(heaps.get(ROUNDS - 1) - heaps.get(1))
                .as("growth of %s", heaps)
                .isLessThan(4_000_000);
    }

    private static long liveHeap() {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }

    private final class Producer {

        private static final int OPERATIONS = OPERATIONS_A_ROUND / PRODUCERS;

        private final SplittableRandom random;
        private final Future<?>[] pending = new Future<?>[PENDING / PRODUCERS];
        private final Runnable farTask = () -> {};
        private int oldest;

        Producer(int seed) {
            random = new SplittableRandom(seed);
            for (int index = 0; index < pending.length; index++) {
                pending[index] = scheduleFar();
            }
        }

        void round() {
            AtomicIntegerArray runs = new AtomicIntegerArray(OPERATIONS);
            List<Future<?>> near = new ArrayList<>();
            for (int operation = 0; operation < OPERATIONS; operation++) {
                int id = near.size();
                Runnable task = () -> runs.incrementAndGet(id);
                switch (near.isEmpty() ? 0 : random.nextInt(8)) {
                    case 0 -> near.add(executor.submit(task));
                    case 1, 2 -> near.add(executor.schedule(task, random.nextInt(200_000), MICROSECONDS));
                    case 3 -> near.get(random.nextInt(Math.max(0, id - 50), id)).cancel(random.nextBoolean());
                    default -> replaceOldest();
                }
            }
            for (int id = 0; id < near.size(); id++) {
                Future<?> future = near.get(id);
                if (!future.isCancelled()) {
                    Waits.result(future);
                }
                // A task may have begun before it was cancelled.
                if (runs.get(id) > 1 || (runs.get(id) == 0 && !future.isCancelled())) {
                    throw new AssertionError("Task " + id + " ran " + runs.get(id) + " times");
                }
            }
        }

        void cancelPending() {
            for (Future<?> future : pending) {
                cancelFar(future);
            }
        }

        private void replaceOldest() {
            cancelFar(pending[oldest]);
            pending[oldest] = scheduleFar();
            oldest = (oldest + 1) % pending.length;
        }

        private Future<?> scheduleFar() {
            return executor.schedule(farTask, random.nextLong(HOURS.toSeconds(1), HOURS.toSeconds(100)), SECONDS);
        }

        private void cancelFar(Future<?> future) {
            if (!future.cancel(false)) {
                throw new AssertionError("A task ran hours early");
            }
        }
    }
}
