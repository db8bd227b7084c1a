package dev.punctual.spring.wiring;

import org.springframework.scheduling.annotation.Scheduled;

/** A method that is declared with no schedule. */
class Dormant extends Runs {

    @Scheduled(cron = "${dormant.cron:-}")
    void tick() {
        run();
    }
}
