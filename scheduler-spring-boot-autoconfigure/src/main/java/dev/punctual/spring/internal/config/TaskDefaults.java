package dev.punctual.spring.internal.config;

import dev.punctual.internal.rules.TaskSettings;
import java.time.Duration;
import java.time.ZoneId;
import org.jspecify.annotations.Nullable;

/** What {@code scheduling.defaults} says, converted once for all tasks. */
record TaskDefaults(TaskSettings settings, @Nullable ZoneId zone, Duration initialDelay) {

    static final String SECTION = "defaults";

    static TaskDefaults of(TaskValues values) {
        return new TaskDefaults(
                values.over(TaskSettings.DEFAULTS),
                values.zone().orElse(null),
                values.initialDelay().orElse(Duration.ZERO));
    }
}
