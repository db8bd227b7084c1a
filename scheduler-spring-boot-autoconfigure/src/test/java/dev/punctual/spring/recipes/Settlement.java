package dev.punctual.spring.recipes;

import dev.punctual.CurrentFire;
import dev.punctual.spring.TaskName;
import dev.punctual.spring.TaskOptions;
import java.time.LocalDate;
import java.time.ZoneOffset;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

@Component
class Settlement {

    private final Invoices invoices;

    Settlement(Invoices invoices) {
        this.invoices = invoices;
    }

    @TaskName("settlement")
    @TaskOptions(scope = "cluster")
    @Scheduled(cron = "0 0 2 * * *", zone = "UTC")
    void settle() {
        invoices.sendFor(LocalDate.ofInstant(CurrentFire.get().due(), ZoneOffset.UTC));
    }
}
