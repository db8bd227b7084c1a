package com.example.consumer;

import dev.punctual.CurrentFire;
import dev.punctual.spring.TaskName;
import java.io.IOException;
import org.springframework.context.annotation.Profile;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

@Component
@Profile("!no-tasks")
class Jobs {

    @Scheduled(fixedDelay = 100)
    void poll() {
        printRun();
    }

    @TaskName("leap-day")
    @Scheduled(cron = "0 0 0 29 2 *", zone = "UTC")
    void celebrate() {
        printRun();
    }

    /** Dormant until a test gives it a schedule. It then holds its thread until the test closes standard input. */
    @Scheduled(cron = "-")
    void block() throws IOException {
        printRun();
        System.in.readAllBytes();
        System.out.println("released, interrupted=" + Thread.currentThread().isInterrupted());
    }

    private static void printRun() {
        System.out.println("ran " + CurrentFire.get().taskName() + " on " + Thread.currentThread());
    }
}
