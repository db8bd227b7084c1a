package dev.punctual.spring.internal.control;

import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSettings.SkipWhen;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.time.Nanos;
import java.time.Instant;
import java.util.List;
import java.util.function.LongUnaryOperator;
import java.util.stream.LongStream;

/** Previews fires. Only a cron and a fixed rate name theirs in advance; a custom trigger is never asked. Fires that {@code skip-when} accepts are left out. */
public final class NextFires {

    private static final int COUNT = 10;

    /** Bounds the calls to a calendar that skips nearly everything. */
    private static final int MOST_ASKED = 1_000;

    private NextFires() {}

    /** Returns the fires that are not yet due. */
    public static List<Instant> of(TaskSnapshot task) {
        Instant next = task.nextFire();
        return next == null ? List.of() : startingWith(Nanos.sinceEpoch(next), task.schedule(), task.settings());
    }

    /** Returns the fires that a task would have if it were given the schedule now. */
    public static List<Instant> ifRescheduled(Schedule schedule, TaskSettings settings, Instant now) {
        long time = Nanos.sinceEpoch(now);
        long first = schedule instanceof Schedule.FixedDelay delay
                ? Nanos.plus(time, Nanos.of(delay.delay()))
                : successor(schedule).applyAsLong(time);
        return startingWith(first, schedule, settings);
    }

    /** Returns the fires strictly after an instant. Only a cron can look back before the task's next fire. */
    public static List<Instant> after(Instant from, TaskSnapshot task) {
        long time = Nanos.sinceEpoch(from);
        if (task.schedule() instanceof Schedule.Cron cron) {
            return startingWith(cron.fires().after(time), cron, task.settings());
        }
        Instant next = task.nextFire();
        if (next == null || next.isAfter(from)) {
            return of(task);
        }
        if (task.schedule() instanceof Schedule.FixedRate rate) {
            long period = Nanos.of(rate.period());
            long latestUpToFrom = time - (time - Nanos.sinceEpoch(next)) % period;
            return startingWith(Nanos.plus(latestUpToFrom, period), rate, task.settings());
        }
        return List.of();
    }

    private static List<Instant> startingWith(long first, Schedule schedule, TaskSettings settings) {
        SkipWhen calendar = settings.skipWhen();
        return LongStream.iterate(first, fire -> fire != Nanos.NEVER, successor(schedule))
                .limit(MOST_ASKED)
                .mapToObj(Nanos::toInstant)
                .filter(fire -> calendar == null || !calendar.accepts().test(fire))
                .limit(COUNT)
                .toList();
    }

    private static LongUnaryOperator successor(Schedule schedule) {
        if (schedule instanceof Schedule.Cron cron) {
            return cron.fires()::after;
        }
        if (schedule instanceof Schedule.FixedRate rate) {
            return fire -> Nanos.plus(fire, Nanos.of(rate.period()));
        }
        return fire -> Nanos.NEVER;
    }
}
