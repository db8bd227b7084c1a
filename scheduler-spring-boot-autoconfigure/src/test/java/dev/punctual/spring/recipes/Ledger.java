package dev.punctual.spring.recipes;

import dev.punctual.spring.TaskOptions;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

@Component
class Ledger {

    private final Warehouse warehouse;

    Ledger(Warehouse warehouse) {
        this.warehouse = warehouse;
    }

    @TaskOptions(scope = "cluster", group = "ledger")
    @Scheduled(cron = "0 0 * * * *", zone = "UTC")
    void post() throws InterruptedException {
        warehouse.load("postings");
    }

    @TaskOptions(scope = "cluster", group = "ledger")
    @Scheduled(cron = "0 0 2 * * *", zone = "UTC")
    void balance() throws InterruptedException {
        warehouse.load("balances");
    }
}
