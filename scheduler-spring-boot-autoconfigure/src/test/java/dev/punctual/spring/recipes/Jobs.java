package dev.punctual.spring.recipes;

import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

@Component
class Jobs {

    private final Warehouse warehouse;

    Jobs(Warehouse warehouse) {
        this.warehouse = warehouse;
    }

    @Scheduled(cron = "0 0 2 * * *")
    void report() throws InterruptedException {
        warehouse.load("sales");
    }

    @Scheduled(cron = "*/5 * * * * *")
    void heartbeat() {
        warehouse.ping();
    }
}
