package dev.punctual.spring.recipes;

import dev.punctual.spring.KeyedSchedules;
import dev.punctual.spring.KeyedTask;
import dev.punctual.spring.TaskOptions;
import java.time.LocalTime;
import java.time.ZoneId;
import org.springframework.stereotype.Component;

@Component
class TenantReports {

    private final KeyedSchedules schedules;
    private final Mailer mailer;

    TenantReports(KeyedSchedules schedules, Mailer mailer) {
        this.schedules = schedules;
        this.mailer = mailer;
    }

    @KeyedTask("report")
    @TaskOptions(scope = "cluster", timeout = "5m")
    void send(String tenantId) {
        mailer.sendReport(tenantId);
    }

    void subscribe(String tenantId, LocalTime time, ZoneId zone) {
        String mondays = "0 %d %d * * MON".formatted(time.getMinute(), time.getHour());
        schedules.putCron("report", tenantId, mondays, zone);
    }

    void unsubscribe(String tenantId) {
        schedules.remove("report", tenantId);
    }
}
