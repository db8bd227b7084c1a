package dev.punctual.spring.internal.actuator;

import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.spring.internal.control.NewSchedules;
import dev.punctual.spring.internal.cron.Crons;
import java.time.ZoneId;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A new schedule as it was sent, to apply or to preview. */
record ScheduleRequest(
        @Nullable String cron,
        @Nullable String zone,
        @Nullable String fixedRate,
        @Nullable String fixedDelay,
        DatesRequest dates) {

    static final ScheduleRequest NONE = new ScheduleRequest(null, null, null, null, DatesRequest.NONE);

    /** Takes empty arguments as left out. */
    static ScheduleRequest ofGiven(
            @Nullable String cron, @Nullable String zone, @Nullable String fixedRate, @Nullable String fixedDelay) {
        return new ScheduleRequest(
                Arguments.given(cron),
                Arguments.given(zone),
                Arguments.given(fixedRate),
                Arguments.given(fixedDelay),
                DatesRequest.NONE);
    }

    ScheduleRequest with(DatesRequest other) {
        return new ScheduleRequest(cron, zone, fixedRate, fixedDelay, other);
    }

    boolean isEmpty() {
        return equals(NONE);
    }

    /** Dates alone apply to the cron, rate or delay that is in force. */
    Schedule toSchedule(TaskSnapshot task, ZoneId defaultZone) {
        Schedule present = task.schedule();
        boolean keepsPresent = with(DatesRequest.NONE).isEmpty()
                && !isEmpty()
                && present.isStorable()
                && (present.namesFires() || present.interval() > 0);
        Schedule undated = keepsPresent ? present : undated(task, defaultZone);
        ZoneId taskZone = Objects.requireNonNullElse(task.settings().zone(), defaultZone);
        return NewSchedules.replacing(
                task, undated, dates.toDates(Objects.requireNonNullElse(undated.zone(), taskZone)));
    }

    /** A new cron with no zone keeps the zone of the cron that it replaces, or else takes the default. */
    private Schedule undated(TaskSnapshot task, ZoneId defaultZone) {
        if (Stream.of(cron, fixedRate, fixedDelay).filter(Objects::nonNull).count() != 1) {
            throw new IllegalArgumentException("reschedule takes exactly one of 'cron', 'fixedRate' and 'fixedDelay'");
        }
        if (cron != null) {
            ZoneId chosen = zone == null ? zoneOf(task.schedule(), defaultZone) : Crons.zone(zone);
            return NewSchedules.cron(cron, chosen, task.settings());
        }
        if (zone != null) {
            throw new IllegalArgumentException("'zone' goes with 'cron' alone");
        }
        return fixedRate != null
                ? NewSchedules.fixedRate(Arguments.duration("fixedRate", fixedRate))
                : NewSchedules.fixedDelay(Arguments.duration("fixedDelay", Objects.requireNonNull(fixedDelay)));
    }

    private static ZoneId zoneOf(Schedule schedule, ZoneId defaultZone) {
        if (schedule.hidesZone()) {
            throw new IllegalArgumentException(
                    "'zone' is needed: the task's CronTrigger was built in code, and does not show which zone it has");
        }
        return Objects.requireNonNullElse(schedule.zone(), defaultZone);
    }
}
