package dev.punctual.spring.benchmark;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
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
            CountDownLatch warm = new CountDownLatch(TASKS * WARM_UP_PERIODS);
            CountDownLatch done = new CountDownLatch(TASKS * (WARM_UP_PERIODS + PERIODS));
            Runnable work = () -> {
                warm.countDown();
                done.countDown();
            };
            for (int task = 0; task < TASKS; task++) {
                scheduler.scheduleAtFixedRate(work, PERIOD);
            }
            warm.await();
            long began = BootBenchmarks.processCpuNanos();
            done.await();
            BootBenchmarks.report(
                    "a run among 5,000 unnamed fixed-rate tasks, CPU ns",
                    (BootBenchmarks.processCpuNanos() - began) / (double) (TASKS * PERIODS));
        }
    }
}
