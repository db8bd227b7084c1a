package dev.punctual.internal.forecast;

import dev.punctual.internal.engine.ForecastInput.ForecastTask;
import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.rules.TaskLog;
import java.time.Duration;

/** How long one attempt of a task is taken to last, and why. */
public record Estimate(Duration duration, Basis source) {

    private static final Estimate UNKNOWN = new Estimate(Duration.ZERO, Basis.UNKNOWN);

    /** Where a duration comes from. */
    public enum Basis {
        EXPECTED,
        MEASURED,
        UNKNOWN
    }

    /** Takes the setting, else the median of the recent runs. */
    static Estimate of(ForecastTask task) {
        Duration expected = task.state().settings().expectedDuration();
        if (expected != null) {
            return new Estimate(expected, Basis.EXPECTED);
        }
        Duration usual = TaskLog.usualDuration(task.recentRuns());
        return usual == null || task.name().equals(TaskSpec.ANONYMOUS) ? UNKNOWN : new Estimate(usual, Basis.MEASURED);
    }
}
