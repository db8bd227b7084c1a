package dev.punctual.spring.recipes;

import dev.punctual.spring.TaskOptions;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

@Component
class Prices {

    private final Warehouse warehouse;

    Prices(Warehouse warehouse) {
        this.warehouse = warehouse;
    }

    @Resilient
    @TaskOptions(retryBackoff = "10s")
    @Scheduled(cron = "@hourly")
    void refresh() throws InterruptedException {
        warehouse.load("prices");
    }
}
