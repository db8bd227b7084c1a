package dev.punctual.internal.forecast;

import dev.punctual.VirtualTime;
import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.engine.Tuning;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSettings.SkipWhen;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.function.Predicate;

/** Builds what the forecast's tests need beyond a {@link Tuning}. */
final class ForecastTasks {

    private ForecastTasks() {}

    static TaskSettings settings(Tuning tuning, Duration expected, String pool, Predicate<Instant> calendar) {
        TaskSettings base = tuning.build();
        return new TaskSettings(
                base.enabled(),
                base.misfire(),
                base.grace(),
                base.catchUpLimit(),
                base.dst(),
                base.timeout(),
                base.jitter(),
                base.maxAttempts(),
                base.backoff(),
                base.dedicatedThread(),
                expected,
                null,
                base.scope(),
                base.onCrash(),
                pool,
                calendar == null ? null : new SkipWhen("holidays", calendar),
                Map.of());
    }

    static TaskSettings lasting(Duration expected) {
        return settings(new Tuning(), expected, null, null);
    }

    /** Returns a task whose runs last as long as its settings expect. */
    static TaskSpec spec(String name, Schedule schedule, TaskSettings settings) {
        return new TaskSpec(
                name,
                schedule,
                Duration.ZERO,
                settings,
                false,
                attempt -> VirtualTime.sleep(settings.expectedDuration()));
    }
}
