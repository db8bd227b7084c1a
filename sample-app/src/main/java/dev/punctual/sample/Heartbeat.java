package dev.punctual.sample;

import java.time.Duration;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** The victim: a quick task that matters every second. */
@Component
class Heartbeat {

    private final Workload workload;

    Heartbeat(Workload workload) {
        this.workload = workload;
    }

    @Scheduled(cron = "* * * * * *")
    void send() throws InterruptedException {
        workload.spend(Duration.ofMillis(50));
    }
}
