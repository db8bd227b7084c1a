package dev.punctual.spring.recipes;

import dev.punctual.CurrentFire;
import dev.punctual.spring.TaskOptions;
import java.time.Instant;
import java.time.LocalDate;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

@Component
class Payroll {

    private final Invoices invoices;

    Payroll(Invoices invoices) {
        this.invoices = invoices;
    }

    @Scheduled(cron = "0 0 18 L * *", zone = "Europe/London")
    @TaskOptions(skipWhen = "banksClosed", skipTo = "previous-day")
    void pay() {
        Instant endOfMonth = CurrentFire.get().nominalDue();
        invoices.sendFor(LocalDate.ofInstant(endOfMonth, BusinessDays.LONDON));
    }
}
