package dev.punctual.spring.internal.control;

import dev.punctual.internal.rules.DateBound;
import dev.punctual.internal.rules.Dates;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSettings.SkipTo;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.KeySchedule;
import dev.punctual.spring.internal.cron.Crons;
import java.time.Duration;
import java.time.ZoneId;
import java.util.Objects;
import org.springframework.util.Assert;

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

    /** Returns the schedule without its dates. */
    public static Schedule undated(KeySchedule given, TaskSettings settings) {
        if (given.cron() != null && given.zone() != null) {
            return cron(given.cron(), given.zone(), settings);
        } else if (given.fixedRate() != null) {
            return fixedRate(given.fixedRate());
        } else if (given.fixedDelay() != null) {
            return fixedDelay(given.fixedDelay());
        }
        Assert.notNull(
                given.once(), "The schedule has no cron with its zone, no fixed rate, no fixed delay and no instant");
        return Schedule.onceAt(given.once());
    }

    public static Dates datesOf(KeySchedule given, TaskSettings settings, ZoneId clockZone) {
        return new Dates(
                given.starts() == null ? null : DateBound.parse("starts", given.starts()),
                given.ends() == null ? null : DateBound.parse("ends", given.ends()),
                given.every(),
                given.skipTo() == null ? null : SkipTo.valueOf(given.skipTo().name()),
                given.zone() != null ? given.zone() : Objects.requireNonNullElse(settings.zone(), clockZone));
    }

    /** Returns what is to replace a task's schedule. Dates that are not given stay as they are. */
    public static Schedule replacing(TaskSnapshot task, Schedule undated, Dates given) {
        return undated.withDatesOf(task.schedule())
                .with(given)
                .under(task.settings())
                .checked(given);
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
