package dev.punctual.spring.benchmark;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.support.CronTrigger;

/** Ten thousand {@code CronTrigger} tasks that are due every second: how far into the second does the last start? */
final class CronBurst {

    private static final int TASKS = 10_000;
    private static final int WARM_UP_SECONDS = 8;
    private static final int SECONDS = 7;

    private final BlockingQueue<Double> lastStarts = new LinkedBlockingQueue<>();
    private final AtomicInteger started = new AtomicInteger();
    private volatile boolean counting;

    public static void main(String[] args) throws InterruptedException {
        try (ConfigurableApplicationContext context =
                MeteredApplication.on(args[0]).run()) {
            new CronBurst().measure(context.getBean(TaskScheduler.class));
        }
    }

    private void measure(TaskScheduler scheduler) throws InterruptedException {
        for (int task = 0; task < TASKS; task++) {
            scheduler.schedule(this::start, new CronTrigger("* * * * * *"));
        }
        // Counting begins in the quiet between two bursts, so that each ten-thousandth start is the last of one.
        Instant quiet = Instant.ofEpochSecond(Instant.now().getEpochSecond() + 2, 800_000_000);
        scheduler.schedule(() -> counting = true, quiet);
        List<Double> millis = new ArrayList<>();
        while (millis.size() < WARM_UP_SECONDS + SECONDS) {
            millis.add(lastStarts.take());
        }
        BootBenchmarks.report(
                "last of 10,000 cron tasks starts after, ms",
                BootBenchmarks.median(millis.subList(WARM_UP_SECONDS, millis.size())));
    }

    private void start() {
        if (counting && started.incrementAndGet() % TASKS == 0) {
            lastStarts.add(Instant.now().getNano() / 1e6);
        }
    }
}
