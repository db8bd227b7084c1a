package dev.punctual.spring.internal.cluster.claim;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import dev.punctual.spring.PunctualAutoConfiguration;
import dev.punctual.spring.TaskName;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.scheduling.annotation.Scheduled;

/** The application whose rows are in {@link ReleasedRows}. */
@ImportAutoConfiguration({DataSourceAutoConfiguration.class, PunctualAutoConfiguration.class})
class ReleasedApplication {

    static final ObjectMapper JSON = new ObjectMapper()
            .findAndRegisterModules()
            .disable(
                    SerializationFeature.WRITE_DATES_AS_TIMESTAMPS, SerializationFeature.WRITE_DURATIONS_AS_TIMESTAMPS);

    static List<String> settings(String url) {
        return List.of(
                "--spring.main.web-application-type=none",
                "--spring.main.banner-mode=off",
                "--spring.config.name=none",
                "--spring.application.name=shop",
                "--spring.datasource.url=" + url,
                "--spring.datasource.hikari.maximum-pool-size=4",
                "--scheduling.cluster.initialize-schema=always",
                "--scheduling.pool.size=4",
                "--scheduling.defaults.scope=cluster",
                "--scheduling.tasks.quick.misfire=catch-up",
                "--scheduling.tasks.retrying.retry.max-attempts=3",
                "--scheduling.tasks.retrying.retry.backoff=10000d",
                "--scheduling.tasks.overrun.misfire=drop",
                "--scheduling.tasks.overrun.grace=20ms",
                "--scheduling.tasks.overrun.timeout=300ms",
                "--scheduling.tasks.rescheduled.jitter=5s",
                "--scheduling.tasks.rescheduled.on-crash=abandon",
                "--scheduling.tasks.disabled.enabled=false");
    }

    @TaskName("quick")
    @Scheduled(fixedRate = 200)
    void quick() {}

    @TaskName("overrun")
    @Scheduled(fixedRate = 100)
    void overrun() throws InterruptedException {
        new CountDownLatch(1).await();
    }

    @TaskName("failing")
    @Scheduled(fixedDelay = 10_000, timeUnit = TimeUnit.DAYS)
    void failing() {
        throw new IllegalStateException("Zürich said:\n\t100% \"no\" \\ 日本");
    }

    @TaskName("retrying")
    @Scheduled(fixedRate = 10_000, timeUnit = TimeUnit.DAYS)
    void retrying() {
        throw new IllegalArgumentException();
    }

    @TaskName("rescheduled")
    @Scheduled(cron = "0 0 2 * * *", zone = "Europe/Berlin")
    void rescheduled() {}

    @TaskName("once")
    @Scheduled(initialDelay = 1)
    void once() {}

    @TaskName("disabled")
    @Scheduled(cron = "0 0 2 * * *", zone = "UTC")
    void disabled() {}

    @TaskName("unscheduled")
    @Scheduled(cron = "-")
    void unscheduled() {}

    @TaskName("killed")
    @Scheduled(cron = "0 0 0 29 2 *", zone = "UTC")
    void killed() {}
}
