package dev.punctual.spring.recipes;

import dev.punctual.spring.TaskControl;
import dev.punctual.spring.TaskListener;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

@Component
class Pipeline implements TaskListener {

    private final Warehouse warehouse;
    private final TaskControl tasks;

    Pipeline(Warehouse warehouse, TaskControl tasks) {
        this.warehouse = warehouse;
        this.tasks = tasks;
    }

    @Scheduled(cron = "0 0 2 * * *")
    void extract() throws InterruptedException {
        warehouse.load("orders");
    }

    @Scheduled(cron = "-") // no schedule of its own
    void summarize() throws InterruptedException {
        warehouse.load("totals");
    }

    @Override
    public void succeeded(EndedEvent event) {
        if (event.task().equals("pipeline.extract")) {
            tasks.run("pipeline.summarize");
        }
    }
}
