package dev.punctual.spring.internal.control;

import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.spring.internal.cron.Crons;
import java.time.Duration;
import java.time.ZoneId;

/** Checks a schedule that is given at run time. */
public final class NewSchedules {

    private static final Duration LONGEST_PERIOD = Duration.ofDays(36_525);

    private NewSchedules() {}

    public static Schedule cron(String expression, ZoneId zone, TaskSettings settings) {

        Schedule.Cron cron = Crons.parse(expression, zone, settings.dst());
        if (Crons.neverFires(cron)) {
            throw new IllegalArgumentException(
                    "The cron expression '" + expression + "' never fires. To stop a task, pause it");
        }
        return cron;
    }

    public static Schedule fixedRate(Duration period) {
        return new Schedule.FixedRate(withinLimit(period, "fixed rate"));
    }

    public static Schedule fixedDelay(Duration delay) {
        return new Schedule.FixedDelay(withinLimit(delay, "fixed delay"));
    }

    private static Duration withinLimit(Duration period, String kind) {
        if (period.compareTo(LONGEST_PERIOD) > 0) {
            throw new IllegalArgumentException(
                    "A " + kind + " is at most 100 years, but this one is " + period + ". To stop a task, pause it");
        }
        return period;
    }
}
