package dev.punctual.spring.internal.actuator;

import dev.punctual.internal.rules.Schedule;
import dev.punctual.spring.internal.control.EngineTaskControl;
import dev.punctual.spring.internal.cron.Crons;
import java.time.ZoneId;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A write, as it was sent. An argument that its action would ignore is refused: the sender meant something else. */
record ActionRequest(
        @Nullable String action,
        @Nullable String cron,
        @Nullable String zone,
        @Nullable String fixedRate,
        @Nullable String fixedDelay) {

    private static final String ACTIONS = "pause, resume, run, reschedule or reset";

    /** A new cron with no zone keeps the zone of the cron that it replaces, or else takes the default. */
    void applyTo(String name, EngineTaskControl control, ZoneId defaultZone) {
        Schedule present = control.snapshot(name).schedule();
        if (action == null) {
            throw new IllegalArgumentException("'action' is missing. It must be " + ACTIONS);
        }
        switch (action) {
            case "pause" -> withoutSchedule(() -> control.pause(name));
            case "resume" -> withoutSchedule(() -> control.resume(name));
            case "run" -> withoutSchedule(() -> control.run(name));
            case "reset" -> withoutSchedule(() -> control.reset(name));
            case "reschedule" -> reschedule(name, control, zoneOf(present, defaultZone));
            default -> throw Arguments.refusal("action", action, ACTIONS);
        }
    }

    private void withoutSchedule(Runnable step) {
        if (schedules() > 0 || zone != null) {
            throw new IllegalArgumentException(
                    "'cron', 'zone', 'fixedRate' and 'fixedDelay' go with the action reschedule, not with " + action);
        }
        step.run();
    }

    private void reschedule(String name, EngineTaskControl control, ZoneId presentZone) {
        if (schedules() != 1) {
            throw new IllegalArgumentException("reschedule takes exactly one of 'cron', 'fixedRate' and 'fixedDelay'");
        }
        if (cron != null) {
            control.rescheduleWithCron(name, cron, zone == null ? presentZone : Crons.zone(zone));
        } else if (zone != null) {
            throw new IllegalArgumentException("'zone' goes with 'cron' alone");
        } else if (fixedRate != null) {
            control.rescheduleAtFixedRate(name, Arguments.duration("fixedRate", fixedRate));
        } else if (fixedDelay != null) {
            control.rescheduleWithFixedDelay(name, Arguments.duration("fixedDelay", fixedDelay));
        }
    }

    private long schedules() {
        return Stream.of(cron, fixedRate, fixedDelay).filter(Objects::nonNull).count();
    }

    private static ZoneId zoneOf(Schedule schedule, ZoneId defaultZone) {
        return schedule instanceof Schedule.Cron cron && cron.zone() != null ? cron.zone() : defaultZone;
    }
}
