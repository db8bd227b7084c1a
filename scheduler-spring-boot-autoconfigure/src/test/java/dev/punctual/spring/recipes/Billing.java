package dev.punctual.spring.recipes;

import dev.punctual.CurrentFire;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

@Component
class Billing {

    private final Invoices invoices;

    Billing(Invoices invoices) {
        this.invoices = invoices;
    }

    @Scheduled(cron = "0 0 2 * * *", zone = "Europe/Berlin")
    void run() {
        Instant due = CurrentFire.get().due(); // 02:00 on the fire's own day, however late the run is
        invoices.sendFor(LocalDate.ofInstant(due, ZoneId.of("Europe/Berlin")));
    }
}
