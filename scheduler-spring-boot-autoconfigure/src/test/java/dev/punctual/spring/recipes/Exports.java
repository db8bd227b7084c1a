package dev.punctual.spring.recipes;

import dev.punctual.spring.TaskOptions;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

@Component
class Exports {

    private final Warehouse warehouse;

    Exports(Warehouse warehouse) {
        this.warehouse = warehouse;
    }

    @TaskOptions(pool = "heavy")
    @Scheduled(cron = "0 0 2 * * *")
    void orders() throws InterruptedException {
        warehouse.load("orders");
    }

    @TaskOptions(pool = "heavy")
    @Scheduled(cron = "0 0 2 * * *")
    void stock() throws InterruptedException {
        warehouse.load("stock");
    }

    @TaskOptions(pool = "heavy")
    @Scheduled(cron = "0 0 2 * * *")
    void customers() throws InterruptedException {
        warehouse.load("customers");
    }
}
