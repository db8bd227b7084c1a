package dev.punctual.spring.benchmark;

import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.scheduling.annotation.Scheduled;

/** Starts an application with ten thousand beans, each with one {@code @Scheduled} method. */
final class StartUp {

    private static final int TASKS = 10_000;

    private StartUp() {}

    static class Job {
        @Scheduled(cron = "0 0 2 * * *")
        void run() {}
    }

    public static void main(String[] args) {
        long began = System.nanoTime();
        ConfigurableApplicationContext context = MeteredApplication.on(args[0])
                .initializers((GenericApplicationContext beans) -> {
                    for (int task = 0; task < TASKS; task++) {
                        beans.registerBean("job" + task, Job.class);
                    }
                })
                .run();
        BootBenchmarks.report("start-up with 10,000 @Scheduled tasks, ms", (System.nanoTime() - began) / 1e6);
        BootBenchmarks.report("heap after it, MB", BootBenchmarks.liveHeap() / 1e6);
        context.close();
    }
}
