package dev.punctual.sample;

import java.time.Duration;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** Bystanders, one for each kind of schedule. The report makes them late, but they lose no fire. */
@Component
class Housekeeping {

    private final Workload workload;

    Housekeeping(Workload workload) {
        this.workload = workload;
    }

    @Scheduled(fixedDelay = 3_000)
    void flushOutbox() throws InterruptedException {
        workload.spend(Duration.ofMillis(100));
    }

    @Scheduled(fixedRate = 10_000)
    void refreshRates() throws InterruptedException {
        workload.spend(Duration.ofMillis(150));
    }

    @Scheduled(cron = "0 30 2 * * *", zone = "Europe/Berlin")
    void purgeSessions() throws InterruptedException {
        workload.spend(Duration.ofMillis(100));
    }
}
