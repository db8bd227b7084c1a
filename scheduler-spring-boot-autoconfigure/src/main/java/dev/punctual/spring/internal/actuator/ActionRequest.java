package dev.punctual.spring.internal.actuator;

import dev.punctual.internal.engine.ManagedTask;
import dev.punctual.internal.rules.TaskAction.Kind;
import dev.punctual.spring.internal.control.EngineTaskControl;
import dev.punctual.spring.internal.control.EnumNames;
import java.time.Clock;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A write, as it was sent. An argument that its action would ignore is refused: the sender meant something else. */
record ActionRequest(
        @Nullable String action,
        ScheduleRequest schedule,
        @Nullable String reason,
        @Nullable String due,
        @Nullable String until,
        @Nullable String fires) {

    ActionRequest(
            @Nullable String action,
            ScheduleRequest schedule,
            @Nullable String reason,
            @Nullable String due,
            @Nullable String until) {
        this(action, schedule, reason, due, until, null);
    }

    private static final String ACTIONS = "pause, resume, run, interrupt, replay, reschedule or reset";

    void applyTo(ManagedTask task, EngineTaskControl control, Clock clock) {
        String name = task.name();
        Kind kind = kind();
        onlyWith(
                !schedule.dates().equals(DatesRequest.NONE),
                "'starts', 'ends', 'every' and 'skipTo' go",
                kind,
                Kind.RESCHEDULE);
        onlyWith(!schedule.isEmpty(), "'cron', 'zone', 'fixedRate' and 'fixedDelay' go", kind, Kind.RESCHEDULE);
        onlyWith(reason != null, "'reason' goes", kind, Kind.PAUSE);
        onlyWith(fires != null, "'fires' goes", kind, Kind.PAUSE);
        onlyWith(due != null, "'due' goes", kind, Kind.REPLAY);
        onlyWith(until != null, "'until' goes", kind, Kind.PAUSE, Kind.REPLAY);
        switch (kind) {
            case PAUSE ->
                control.pause(
                        name,
                        reason,
                        until == null ? null : Arguments.instantOrFromNow("until", until, clock.instant()),
                        FleetRequest.firesOf(fires));
            case RESUME -> control.resume(name);
            case RUN -> control.run(name);
            case INTERRUPT -> control.interrupt(name);
            case REPLAY -> replay(name, control);
            case RESCHEDULE -> control.reschedule(name, schedule.toSchedule(task.snapshot(), clock.getZone()));
            case RESET -> control.reset(name);
        }
    }

    private Kind kind() {
        if (action == null) {
            throw new IllegalArgumentException("'action' is missing. It must be " + ACTIONS);
        }
        String typed = Arguments.brief("action", action);
        return Arrays.stream(Kind.values())
                .filter(kind -> kind.name().equalsIgnoreCase(typed))
                .findFirst()
                .orElseThrow(() -> Arguments.refusal("action", typed, ACTIONS));
    }

    private void replay(String name, EngineTaskControl control) {
        if (due == null) {
            throw new IllegalArgumentException("replay needs 'due', the instant of the first fire to run again");
        }
        if (until == null) {
            control.replay(name, Arguments.instant("due", due));
        } else {
            control.replay(name, Arguments.instant("due", due), Arguments.instant("until", until));
        }
    }

    private static void onlyWith(boolean isGiven, String fieldsGo, Kind asked, Kind... takers) {
        if (isGiven && !List.of(takers).contains(asked)) {
            String actions = Arrays.stream(takers).map(EnumNames::of).collect(Collectors.joining(" or "));
            throw new IllegalArgumentException(
                    fieldsGo + " with the action " + actions + ", not with " + EnumNames.of(asked));
        }
    }
}
