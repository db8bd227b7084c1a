package dev.punctual.internal.forecast;

import dev.punctual.VirtualTime;
import dev.punctual.internal.engine.ForecastInput;
import dev.punctual.internal.engine.Placement;
import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.engine.Tuning;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSettings.SkipWhen;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Predicate;

/** Builds what the forecast's tests need beyond a {@link Tuning}. */
final class ForecastTasks {

    private ForecastTasks() {}

    static TaskSettings settings(Tuning tuning, Duration expected, String pool, Predicate<Instant> calendar) {
        return tuning.build()
                .with("expectedDuration", expected)
                .with("pool", pool)
                .with("skipWhen", calendar == null ? null : new SkipWhen("holidays", calendar));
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

    static Simulation simulate(
            ForecastInput input, int threads, Duration horizon, Simulation.Mode mode, WorkLimit limit) {
        Simulation.Share main = new Simulation.Share(new Placement(null, null, threads, false), threads, input.tasks());
        return Simulation.run(input.now(), List.of(main), horizon, mode, limit);
    }
}
