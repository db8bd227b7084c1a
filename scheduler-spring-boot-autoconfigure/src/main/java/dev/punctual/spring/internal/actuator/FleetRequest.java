package dev.punctual.spring.internal.actuator;

import dev.punctual.spring.TaskControl;
import dev.punctual.spring.TaskControl.PausedFires;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A write that names no task, as it was sent. An argument that its action would ignore is refused. */
record FleetRequest(
        @Nullable String action,
        @Nullable String group,
        @Nullable String reason,
        @Nullable String until,
        @Nullable String fires) {

    static final List<String> FIELDS = List.of("action", "group", "reason", "until", "fires");

    private static final String ACTIONS = "pause, resume, drain or undrain, unless the path names a task";

    void applyTo(TaskControl control, Clock clock) {
        if (action == null) {
            throw new IllegalArgumentException("'action' is missing. It must be " + ACTIONS);
        }
        String typed = Arguments.brief("action", action).toLowerCase(Locale.ROOT);
        if (!List.of("pause", "resume", "drain", "undrain").contains(typed)) {
            throw Arguments.refusal("action", typed, ACTIONS);
        }
        if (!typed.equals("pause") && (reason != null || until != null || fires != null)) {
            throw new IllegalArgumentException(
                    "'reason', 'until' and 'fires' go with the action pause, not with " + typed);
        }
        if (group != null && typed.endsWith("drain")) {
            throw new IllegalArgumentException("'group' goes with the action pause or resume, not with " + typed);
        }
        Instant end = until == null ? null : Arguments.instantOrFromNow("until", until, clock.instant());
        switch (group == null ? typed : typed + " group") {
            case "pause" -> control.pauseAll(reason, end, firesOf(fires));
            case "resume" -> control.resumeAll();
            case "pause group" -> control.pauseGroup(Objects.requireNonNull(group), reason, end, firesOf(fires));
            case "resume group" -> control.resumeGroup(Objects.requireNonNull(group));
            case "drain" -> control.drain();
            default -> control.undrain();
        }
    }

    static PausedFires firesOf(@Nullable String fires) {
        String typed = fires == null ? "skip" : Arguments.brief("fires", fires);
        return Stream.of(PausedFires.values())
                .filter(known -> known.name().equalsIgnoreCase(typed))
                .findFirst()
                .orElseThrow(() -> Arguments.refusal("fires", typed, "skip or hold"));
    }
}
