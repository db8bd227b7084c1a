package dev.punctual.spring.internal.actuator;

import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.spring.internal.control.EnumNames;
import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A task's settings in force, in JSON. One that is "none" is left out. */
public record SettingsView(
        boolean enabled,
        String misfire,
        String grace,
        @Nullable Integer catchUpLimit,
        String dst,
        @Nullable String timeout,
        @Nullable String jitter,
        Retry retry,
        boolean dedicatedThread,
        @Nullable String expectedDuration,
        @Nullable String maxSilence,
        String scope,
        String onCrash,
        @Nullable String pool,
        @Nullable String skipWhen,
        Map<String, String> sources) {

    /** The settings under {@code retry}. */
    public record Retry(int maxAttempts, String backoff) {}

    static SettingsView of(TaskSettings settings, Schedule schedule) {
        return new SettingsView(
                settings.enabled(),
                EnumNames.of(settings.misfireFor(schedule)),
                settings.grace().toString(),
                settings.catchUpLimit(),
                EnumNames.of(settings.dst()),
                text(settings.timeout()),
                text(settings.jitter()),
                new Retry(settings.maxAttempts(), settings.backoff().toString()),
                settings.dedicatedThread(),
                text(settings.expectedDuration()),
                text(settings.maxSilence()),
                EnumNames.of(settings.scope()),
                EnumNames.of(settings.onCrash()),
                settings.pool(),
                settings.skipWhen() == null ? null : settings.skipWhen().beanName(),
                new TreeMap<>(settings.sources()));
    }

    private static @Nullable String text(@Nullable Duration duration) {
        return duration == null ? null : duration.toString();
    }
}
