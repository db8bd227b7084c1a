package dev.punctual.spring.recipes;

import dev.punctual.spring.KeySchedule;
import dev.punctual.spring.KeyedSchedules;
import dev.punctual.spring.KeyedTask;
import dev.punctual.spring.TaskOptions;
import java.time.LocalDate;
import org.springframework.stereotype.Component;

@Component
class Subscriptions {

    private final KeyedSchedules schedules;
    private final Mailer mailer;

    Subscriptions(KeyedSchedules schedules, Mailer mailer) {
        this.schedules = schedules;
        this.mailer = mailer;
    }

    @KeyedTask("digest")
    @TaskOptions(skipWhen = "banksClosed")
    void send(String subscriptionId) {
        mailer.sendReport(subscriptionId);
    }

    void subscribe(String subscriptionId, LocalDate firstDay, LocalDate lastDay) {
        KeySchedule mornings = KeySchedule.cron("0 0 8 * * *", BusinessDays.LONDON);
        schedules.put("digest", subscriptionId, mornings.starts(firstDay).ends(lastDay));
    }
}
