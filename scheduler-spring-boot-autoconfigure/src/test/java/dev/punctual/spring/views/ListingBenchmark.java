package dev.punctual.spring.views;

import dev.punctual.spring.views.App.Stack;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.stream.DoubleStream;
import org.springframework.scheduling.support.CronTrigger;

/**
 * Times reads over HTTP, client included, while ten thousand cron tasks each fire every second. Reading begins once
 * every task has the 20 runs that make its entry as long as it gets.
 */
public final class ListingBenchmark {

    private static final int TASKS = 10_000;
    private static final int RUNS_KEPT = 20;

    private ListingBenchmark() {}

    public static void main(String[] args) throws InterruptedException {
        try (App app = App.start(Stack.MVC, List.of(), "logging.level.root=error")) {
            CountDownLatch historiesFull = new CountDownLatch(RUNS_KEPT + 1);
            for (int task = 0; task < TASKS; task++) {
                Runnable work = task == TASKS - 1 ? historiesFull::countDown : () -> {};
                app.named("task-%05d".formatted(task)).schedule(work, new CronTrigger("* * * * * *"));
            }
            historiesFull.await();
            // The server's own first request starts Spring MVC, which is no cost of a listing.
            app.get("");

            System.out.printf("%-34s %9s %9s %9s %9s%n", "GET /actuator/, ms", "first", "median", "p99", "kB");
            measure(app, "scheduling?page=99", 500);
            measure(app, "scheduling?sort=worst&size=20", 200);
            measure(app, "health", 200);
            measure(app, "prometheus", 100);
            if (app.get("scheduling?page=99").at("/tasks/99/recentRuns").size() != RUNS_KEPT) {
                throw new IllegalStateException("The pages that were timed were not full");
            }
        }
    }

    private static void measure(App app, String path, int requests) {
        double[] millis =
                DoubleStream.generate(() -> time(app, path)).limit(requests).toArray();
        double first = millis[0];
        Arrays.sort(millis);
        System.out.printf(
                "%-34s %9.1f %9.1f %9.1f %9d%n",
                path,
                first,
                millis[requests / 2],
                millis[requests * 99 / 100 - 1],
                app.get(path).body().length() / 1_000);
    }

    private static double time(App app, String path) {
        long began = System.nanoTime();
        Reply reply = app.get(path);
        long elapsed = System.nanoTime() - began;
        if (reply.status() != 200) {
            throw new IllegalStateException(path + " answered " + reply);
        }
        return elapsed / 1e6;
    }
}
