package dev.punctual.internal.engine;

import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import java.time.Duration;

/**
 * A task as it is declared.
 *
 * @param initialDelay from the task's beginning to its first fire; a cron's first fire is the next after that
 * @param awaitsReady whether the task begins at {@link Engine#ready()} rather than when it is scheduled
 */
public record TaskSpec(
        String name, Schedule schedule, Duration initialDelay, TaskSettings settings, boolean awaitsReady, Work work) {

    /** The name that all work with no name shares. */
    public static final String ANONYMOUS = "anonymous";

    public TaskSpec with(Schedule newSchedule, Duration newDelay, TaskSettings newSettings) {
        return new TaskSpec(name, newSchedule, newDelay, newSettings, awaitsReady, work);
    }
}
