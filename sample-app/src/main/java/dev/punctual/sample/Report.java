package dev.punctual.sample;

import java.time.Duration;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** The blocker: it holds the only thread for six seconds in every fifteen. */
@Component
class Report {

    private final Workload workload;

    Report(Workload workload) {
        this.workload = workload;
    }

    @Scheduled(cron = "*/15 * * * * *")
    void build() throws InterruptedException {
        workload.spend(Duration.ofSeconds(6));
    }
}
