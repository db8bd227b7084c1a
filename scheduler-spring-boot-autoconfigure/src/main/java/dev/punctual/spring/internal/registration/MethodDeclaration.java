package dev.punctual.spring.internal.registration;

import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings.Dst;
import dev.punctual.spring.internal.cron.Crons;
import dev.punctual.spring.internal.registration.DeclaredTask.Source;
import java.time.Duration;
import java.time.ZoneId;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.config.DelayedTask;
import org.springframework.scheduling.config.Task;
import org.springframework.util.StringUtils;

/**
 * What only a {@code @Scheduled} annotation and its method can tell. Spring parses the rest into a {@link Task}.
 *
 * @param cron with placeholders resolved, as is the zone; empty for none
 */
record MethodDeclaration(String name, Source source, String cron, String zone, boolean hasInitialDelay) {

    boolean isDormant() {
        return cron.equals(Scheduled.CRON_DISABLED);
    }

    DeclaredTask with(Task task) {

        if (task instanceof DelayedTask delayed) {
            Duration initialDelay = hasInitialDelay ? delayed.getInitialDelayDuration() : null;
            return new DeclaredTask(name, source, Schedules.of(delayed), null, initialDelay);
        }
        ZoneId ownZone =
                zone.isBlank() ? null : StringUtils.parseTimeZoneString(zone).toZoneId();
        // Settings have the last word on the zone and on daylight saving.
        Schedule schedule = isDormant()
                ? Schedule.NONE
                : Crons.parse(cron, ownZone == null ? ZoneId.systemDefault() : ownZone, Dst.ONCE);
        return new DeclaredTask(name, source, schedule, ownZone, null);
    }
}
