package dev.punctual.spring.views;

import dev.punctual.VirtualTime;
import dev.punctual.spring.TaskName;
import java.time.Duration;
import java.time.Instant;
import org.springframework.scheduling.annotation.Scheduled;

/** The lost heartbeat, and a task that fails. On one thread the report costs the heartbeat 60 fires each night. */
class Shop {

    static final String HEARTBEAT = "heartbeat.send";
    static final String REPORT = "report.build";
    static final String EXPORT = "invoices.export";
    static final String MARKUP = "<b>boom</b>";

    static final Instant OPENING = at("01:58:00.500");
    static final Instant DURING_THE_REPORT = at("02:01:02");
    static final Instant AFTER_THE_REPORT = at("02:05:22");

    static Instant at(String time) {
        return Instant.parse("2030-01-15T" + time + "Z");
    }

    @TaskName(HEARTBEAT)
    @Scheduled(cron = "*/5 * * * * *", zone = "UTC")
    void heartbeat() throws InterruptedException {
        VirtualTime.sleep(Duration.ofSeconds(1));
    }

    @TaskName(REPORT)
    @Scheduled(cron = "0 0 2 * * *", zone = "Europe/London")
    void report() throws InterruptedException {
        VirtualTime.sleep(Duration.ofMinutes(5));
    }

    @TaskName(EXPORT)
    @Scheduled(cron = "2 59 1 * * *", zone = "UTC")
    void export() {
        throw new IllegalStateException(MARKUP);
    }
}
