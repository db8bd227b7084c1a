package dev.punctual.spring.views;

import static dev.punctual.spring.views.Shop.EXPORT;
import static dev.punctual.spring.views.Shop.HEARTBEAT;
import static dev.punctual.spring.views.Shop.REPORT;

import dev.punctual.CurrentFire;
import dev.punctual.VirtualTime;
import dev.punctual.spring.TaskName;
import dev.punctual.spring.views.App.Stack;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.Scheduled;

/**
 * The night on which London's clocks go forward, at 01:00 UTC. At 02:00 UTC a report costs the heartbeat 60 fires, and
 * from 04:00 the heartbeat overruns 25 times, which pushes that stretch out of its recent ones.
 */
class PageNight {

    static final Instant EVENING = Instant.parse("2030-03-30T20:00:00.500Z");
    static final Instant MORNING = Instant.parse("2030-03-31T07:10:20Z");

    private static final Instant FAILURE = Instant.parse("2030-03-30T23:50:10Z");
    private static final Instant OVERRUNS = Instant.parse("2030-03-31T04:00:00Z");

    static App untilMorning(String... properties) {
        App app = App.start(Stack.MVC, List.of(EveningClock.class, PageNight.class), properties);
        app.time().advanceTo(MORNING);
        return app;
    }

    @TaskName(HEARTBEAT)
    @Scheduled(cron = "*/30 * * * * *", zone = "UTC")
    void heartbeat() throws InterruptedException {
        long second = Duration.between(OVERRUNS, CurrentFire.get().due()).toSeconds();
        boolean overruns = second >= 0 && second < 25 * 180 && second % 180 == 0;
        VirtualTime.sleep(Duration.ofSeconds(overruns ? 70 : 1));
    }

    @TaskName(REPORT)
    @Scheduled(cron = "50 59 1 * * *", zone = "UTC")
    void report() throws InterruptedException {
        VirtualTime.sleep(Duration.ofSeconds(30 * 60 + 20));
    }

    @TaskName(EXPORT)
    @Scheduled(cron = "10 5/15 0-1,3-23 * * *", zone = "UTC")
    void export() throws InterruptedException {
        VirtualTime.sleep(Duration.ofSeconds(12));
        if (CurrentFire.get().due().equals(FAILURE)) {
            throw new IllegalStateException("The export was refused", new IOException("Connection reset"));
        }
    }

    static class EveningClock extends VirtualClock {
        @Bean
        @Override
        VirtualTime virtualTime() {
            return VirtualTime.startingAt(EVENING, ZoneOffset.UTC);
        }
    }
}
