package dev.punctual.spring.internal.control;

import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cron.Crons;
import java.time.Duration;
import java.time.ZoneId;

/** Checks a schedule that is given at run time. */
public final class NewSchedules {

    private static final Duration LONGEST_PERIOD = Duration.ofDays(36_525);

    private NewSchedules() {}

    public static Schedule cron(String expression, ZoneId zone, TaskSettings settings) {

        Schedule cron = Crons.parse(expression, zone, settings.dst());
        if (cron.neverFires()) {
            throw new IllegalArgumentException(
                    "The cron expression '" + expression + "' never fires. To stop a task, pause it");
        }
        return cron;
    }

    public static Schedule fixedRate(Duration period) {
        return Schedule.fixedRate(withinLimit(period, "fixed rate"));
    }

    public static Schedule fixedDelay(Duration delay) {
        return Schedule.fixedDelay(withinLimit(delay, "fixed delay"));
    }

    /** Refuses a schedule that is too fast for a key, whether it is put or set by an action. */
    public static Schedule forKey(Schedule schedule) {
        if (schedule.interval() > 0 && schedule.interval() < Nanos.SECOND) {
            throw new IllegalArgumentException(
                    "A key runs at most once a second, so " + Duration.ofNanos(schedule.interval()) + " is too short.");
        }
        return schedule;
    }

    private static Duration withinLimit(Duration period, String kind) {
        if (period.compareTo(LONGEST_PERIOD) > 0) {
            throw new IllegalArgumentException(
                    "A " + kind + " is at most 100 years, but this one is " + period + ". To stop a task, pause it");
        }
        return period;
    }
}
