package dev.punctual.spring.benchmark;

import java.time.Instant;
import java.util.concurrent.Future;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.scheduling.TaskScheduler;

/** Uses the {@code TaskScheduler} for timeouts: many one-time tasks are pending, and each is cancelled and replaced. */
final class OneTimeTasks {

    private static final int PENDING = BootBenchmarks.scaled(200_000);
    private static final int ROUNDS = 10;

    private OneTimeTasks() {}

    public static void main(String[] args) {
        try (ConfigurableApplicationContext context =
                MeteredApplication.on(args[0]).run()) {
            TaskScheduler scheduler = context.getBean(TaskScheduler.class);
            Future<?>[] pending = new Future<?>[PENDING];
            long emptyHeap = BootBenchmarks.liveHeap();
            replaceAll(pending, scheduler);
            BootBenchmarks.report(
                    "a pending one-time task, bytes", (BootBenchmarks.liveHeap() - emptyHeap) / (double) PENDING);

            replaceAll(pending, scheduler);
            long began = BootBenchmarks.processCpuNanos();
            for (int round = 0; round < ROUNDS; round++) {
                replaceAll(pending, scheduler);
            }
            BootBenchmarks.report(
                    "cancel one and schedule one, CPU ns",
                    (BootBenchmarks.processCpuNanos() - began) / (double) (PENDING * ROUNDS));
        }
    }

    private static void replaceAll(Future<?>[] pending, TaskScheduler scheduler) {
        Instant later = Instant.now().plusSeconds(3_600);
        for (int index = 0; index < pending.length; index++) {
            if (pending[index] != null) {
                pending[index].cancel(false);
            }
            pending[index] = scheduler.schedule(() -> {}, later);
        }
    }
}
