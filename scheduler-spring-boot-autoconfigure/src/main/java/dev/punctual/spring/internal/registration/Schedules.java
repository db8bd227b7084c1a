package dev.punctual.spring.internal.registration;

import dev.punctual.internal.rules.Schedule;
import dev.punctual.spring.internal.cron.Crons;
import java.time.Clock;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.config.DelayedTask;
import org.springframework.scheduling.config.FixedDelayTask;
import org.springframework.scheduling.config.FixedRateTask;
import org.springframework.scheduling.support.CronTrigger;
import org.springframework.scheduling.support.SimpleTriggerContext;
import org.springframework.util.ClassUtils;

/** Turns Spring's triggers and intervals into schedules. */
final class Schedules {

    private Schedules() {}

    /** Asks the trigger for its first fire, and returns null if it has none. */
    static @Nullable Schedule of(Trigger trigger, Clock clock) {
        SimpleTriggerContext context = new SimpleTriggerContext(clock);
        Instant first = trigger.nextExecution(context);
        if (first == null) {
            return null;
        }
        if (trigger.getClass() == CronTrigger.class) {
            return Crons.of((CronTrigger) trigger, clock);
        }
        return Schedule.custom(ClassUtils.getShortName(trigger.getClass()), first, (due, start, end) -> {
            context.update(due, start, end);
            return trigger.nextExecution(context);
        });
    }

    static Schedule of(DelayedTask task) {
        if (task instanceof FixedRateTask rate) {
            return Schedule.fixedRate(rate.getIntervalDuration());
        }
        return task instanceof FixedDelayTask delay ? Schedule.fixedDelay(delay.getIntervalDuration()) : Schedule.ONCE;
    }
}
