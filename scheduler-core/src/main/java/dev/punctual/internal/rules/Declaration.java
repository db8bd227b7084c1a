package dev.punctual.internal.rules;

import java.time.Duration;

/**
 * What is in force for a task once its settings are laid over what its code says.
 *
 * @param initialDelay from the task's beginning to its first fire; a cron's first fire is the next after that
 * @param isLeftToOthers whether it is a cluster task that this replica only shows and steers, while others run and declare it
 */
public record Declaration(
        Schedule schedule, Duration initialDelay, TaskSettings settings, Role role, boolean isLeftToOthers) {

    /** Whose task it is. */
    public enum Role {
        /** The application's, which takes the defaults. */
        APPLICATION,
        /** Perhaps a library's, so neither the defaults nor a pause of everything reach it. */
        LIBRARY
    }

    public Declaration(Schedule schedule, Duration initialDelay, TaskSettings settings) {
        this(schedule, initialDelay, settings, Role.APPLICATION, false);
    }

    public Declaration with(Role other) {
        return new Declaration(schedule, initialDelay, settings, other, isLeftToOthers);
    }

    /** Returns this task as a replica has it that does not run it. */
    public Declaration leftToOthers() {
        return new Declaration(schedule, initialDelay, settings, role, true);
    }

    /** Says whether two declarations are stored alike, and so give the same fires on every replica. */
    public boolean agreesWith(Declaration other) {
        return schedule.equals(other.schedule)
                && (settings.equals(other.settings) || settings.agreed().equals(other.settings.agreed()));
    }

    public Declaration with(Schedule other) {
        return new Declaration(other, initialDelay, settings, role, isLeftToOthers);
    }

    public Declaration with(TaskSettings other) {
        return new Declaration(schedule, initialDelay, other, role, isLeftToOthers);
    }
}
