package dev.punctual.spring.benchmark;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.scheduling.TaskScheduler;

/** Five thousand tasks with no name, each at a fixed rate of 100 ms: what does one run cost the whole process? */
final class FixedRateTasks {

    private static final int TASKS = BootBenchmarks.scaled(5_000);
    private static final Duration PERIOD = Duration.ofMillis(100);
    private static final int WARM_UP_PERIODS = BootBenchmarks.scaled(70);
    private static final int PERIODS = BootBenchmarks.scaled(50);

    private FixedRateTasks() {}

    public static void main(String[] args) throws InterruptedException {
        try (ConfigurableApplicationContext context =
                MeteredApplication.on(args[0]).run()) {
            TaskScheduler scheduler = context.getBean(TaskScheduler.class);
            BootBenchmarks.report(
                    "a run among 5,000 unnamed fixed-rate tasks, CPU ns",
                    nanosForOneRun((work, index) -> scheduler.scheduleAtFixedRate(work, PERIOD)));
            Instant first = Instant.now().plusSeconds(1);
            BootBenchmarks.report(
                    "the same, evenly spread over the period, CPU ns",
                    nanosForOneRun((work, index) -> scheduler.scheduleAtFixedRate(
                            work, first.plus(PERIOD.multipliedBy(index).dividedBy(TASKS)), PERIOD)));
        }
    }

    private static double nanosForOneRun(BiFunction<Runnable, Integer, Future<?>> schedule)
            throws InterruptedException {
        CountDownLatch warm = new CountDownLatch(TASKS * WARM_UP_PERIODS);
        CountDownLatch done = new CountDownLatch(TASKS * (WARM_UP_PERIODS + PERIODS));
        Runnable work = () -> {
            warm.countDown();
            done.countDown();
        };
        List<Future<?>> tasks = IntStream.range(0, TASKS)
                .<Future<?>>mapToObj(index -> schedule.apply(work, index))
                .toList();
        warm.await();
        long began = BootBenchmarks.processCpuNanos();
        done.await();
        long spent = BootBenchmarks.processCpuNanos() - began;
        tasks.forEach(task -> task.cancel(false));
        return spent / (double) (TASKS * PERIODS);
    }
}
