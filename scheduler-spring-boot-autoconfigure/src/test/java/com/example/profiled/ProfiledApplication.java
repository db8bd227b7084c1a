package com.example.profiled;

import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ComponentScan;
import org.springframework.scheduling.annotation.Scheduled;

/** An application in a package of its own, since it is scanned. Only its workers run tasks. */
@ComponentScan
@AutoConfigurationPackage
public class ProfiledApplication {

    @Bean
    Job job() {
        return new Job();
    }

    static class Job {
        @Scheduled(cron = "@yearly")
        void tick() {}
    }
}
