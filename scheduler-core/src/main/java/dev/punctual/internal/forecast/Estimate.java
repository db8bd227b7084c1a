package dev.punctual.internal.forecast;

import dev.punctual.internal.engine.ForecastInput.ForecastTask;
import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.rules.TaskSnapshot.Run;
import java.time.Duration;
import java.util.List;

/** How long one attempt of a task is taken to last, and why. */
public record Estimate(Duration duration, Source source) {

    private static final Estimate UNKNOWN = new Estimate(Duration.ZERO, Source.UNKNOWN);

    /** Where a duration comes from. */
    public enum Source {
        EXPECTED,
        MEASURED,
        UNKNOWN
    }

    /** Takes the setting, else the median of the recent runs. Those with retries say little, as they include waits. */
    static Estimate of(ForecastTask task) {
        Duration expected = task.state().settings().expectedDuration();
        if (expected != null) {
            return new Estimate(expected, Source.EXPECTED);
        }
        List<Duration> measured = task.recentRuns().stream()
                .filter(run -> run.attempts() == 1)
                .map(Run::duration)
                .sorted()
                .toList();
        // The runs under the shared name are those of unrelated tasks.
        if (measured.isEmpty() || task.name().equals(TaskSpec.ANONYMOUS)) {
            return UNKNOWN;
        }
        return new Estimate(measured.get(measured.size() / 2), Source.MEASURED);
    }
}
