package dev.punctual.spring.benchmark;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;

/**
 * One empty task that runs back to back on the application's own {@code ThreadPoolTaskScheduler}. With the starter it is
 * watched and metered, so the difference from stock is what watching costs.
 */
final class WatchedRuns {

    private static final int RUNS = BootBenchmarks.scaled(2_000_000);

    private WatchedRuns() {}

    public static void main(String[] args) throws InterruptedException {
        try (ConfigurableApplicationContext context =
                MeteredApplication.on(args[0]).sources(Job.class).run()) {
            Job job = context.getBean(Job.class);
            job.done.await();
            BootBenchmarks.report("a run on the application's own scheduler, ns", job.nanos / (double) RUNS);
        }
    }

    static class Job implements SchedulingConfigurer, Runnable {

        private final CountDownLatch done = new CountDownLatch(1);
        private long count;
        private long nanos;

        @Bean
        ThreadPoolTaskScheduler taskScheduler() {
            return new ThreadPoolTaskScheduler();
        }

        @Override
        public void configureTasks(ScheduledTaskRegistrar registrar) {
            registrar.addFixedDelayTask(this, Duration.ofNanos(1));
        }

        /** The first half of the runs warm up. */
        @Override
        public void run() {
            if (++count == RUNS) {
                nanos = -System.nanoTime();
            } else if (count == 2L * RUNS) {
                nanos += System.nanoTime();
                done.countDown();
            }
        }
    }
}
