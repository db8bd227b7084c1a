package dev.punctual.spring.benchmark;

import dev.punctual.spring.KeyedSchedules;
import dev.punctual.spring.KeyedTask;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Semaphore;
import org.springframework.context.ConfigurableApplicationContext;

/** A million orders, each with a reminder that is put, runs and finishes in node scope: what stays of them? */
final class OneTimeKeys {

    private static final int ORDERS = BootBenchmarks.scaled(1_000_000);
    private static final int AT_ONCE = BootBenchmarks.scaled(1_000);
    private static final int SCRAPES = 31;

    private OneTimeKeys() {}

    static class Reminders {

        private final Semaphore sent = new Semaphore(0);

        @KeyedTask("reminder")
        void send(String order) {
            sent.release();
        }
    }

    public static void main(String[] args) throws InterruptedException {
        try (ConfigurableApplicationContext context =
                MeteredApplication.on(args[0]).sources(Reminders.class).run()) {
            KeyedSchedules schedules = context.getBean(KeyedSchedules.class);
            measure("no order", context);
            for (int order = 1; order <= ORDERS; order++) {
                schedules.putOnce("reminder", "order-" + order, Instant.now());
                if (order % AT_ONCE == 0) {
                    context.getBean(Reminders.class).sent.acquire(AT_ONCE);
                }
                if (order == ORDERS / 5 || order == ORDERS) {
                    measure(String.format(Locale.ROOT, "%,d orders", order), context);
                }
            }
        }
    }

    private static void measure(String stage, ConfigurableApplicationContext context) {
        PrometheusMeterRegistry registry = context.getBean(PrometheusMeterRegistry.class);
        List<Double> millis = new ArrayList<>();
        while (millis.size() < SCRAPES) {
            long began = System.nanoTime();
            registry.scrape();
            millis.add((System.nanoTime() - began) / 1e6);
        }
        BootBenchmarks.report("a scrape after " + stage + ", ms", BootBenchmarks.median(millis));
        BootBenchmarks.report("heap after " + stage + ", MB", BootBenchmarks.liveHeap() / 1e6);
    }
}
