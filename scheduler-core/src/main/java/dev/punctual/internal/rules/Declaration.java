package dev.punctual.internal.rules;

import java.time.Duration;

/**
 * What is in force for a task once its settings are laid over what its code says.
 *
 * @param initialDelay from the task's beginning to its first fire; a cron's first fire is the next after that
 */
public record Declaration(Schedule schedule, Duration initialDelay, TaskSettings settings, Role role) {

    /** Whose task it is. */
    public enum Role {
        /** The application's, which takes the defaults. */
        APPLICATION,
        /** Perhaps a library's, so neither the defaults nor a pause of everything reach it. */
        LIBRARY,
        /** A cluster task that this replica shows and steers, and leaves to the others to run and to declare. */
        OTHER_REPLICAS
    }

    public Declaration(Schedule schedule, Duration initialDelay, TaskSettings settings) {
        this(schedule, initialDelay, settings, Role.APPLICATION);
    }

    public Declaration with(Role other) {
        return new Declaration(schedule, initialDelay, settings, other);
    }

    /** Says whether two declarations are stored alike, and so give the same fires on every replica. */
    public boolean agreesWith(Declaration other) {
        return schedule.equals(other.schedule)
                && (settings.equals(other.settings) || settings.agreed().equals(other.settings.agreed()));
    }

    public Declaration with(Schedule other) {
        return new Declaration(other, initialDelay, settings, role);
    }

    public Declaration with(TaskSettings other) {
        return new Declaration(schedule, initialDelay, other, role);
    }
}
