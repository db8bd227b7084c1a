package dev.punctual.spring.test;

import dev.punctual.VirtualTime;
import java.time.Duration;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** The lost heartbeat: five minutes of report at two in the morning, on the thread that the heartbeat needs. */
@Component("jobs")
public class NightlyJobs {

    @Scheduled(cron = "0 0 2 * * ?")
    void report() throws InterruptedException {
        VirtualTime.sleep(Duration.ofMinutes(5));
    }

    @Scheduled(cron = "*/5 * * * * ?")
    void heartbeat() throws InterruptedException {
        VirtualTime.sleep(Duration.ofSeconds(1));
    }
}
