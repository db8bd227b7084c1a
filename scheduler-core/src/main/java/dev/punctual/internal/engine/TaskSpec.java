package dev.punctual.internal.engine;

import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import java.time.Duration;

/**
 * A task as it is declared.
 *
 * @param awaitsReady whether the task begins at {@link Engine#ready()} rather than when it is scheduled
 */
public record TaskSpec(String name, Declaration declaration, boolean awaitsReady, Work work) {

    /** The name that all work with no name shares. */
    public static final String ANONYMOUS = "anonymous";

    public TaskSpec(
            String name,
            Schedule schedule,
            Duration initialDelay,
            TaskSettings settings,
            boolean awaitsReady,
            Work work) {
        this(name, new Declaration(schedule, initialDelay, settings), awaitsReady, work);
    }

    public Schedule schedule() {
        return declaration.schedule();
    }

    public TaskSettings settings() {
        return declaration.settings();
    }

    public TaskSpec with(Declaration anew) {
        return new TaskSpec(name, anew, awaitsReady, work);
    }
}
