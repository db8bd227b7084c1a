package dev.punctual.internal.rules;

import dev.punctual.internal.rules.TaskSnapshot.Failure;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** What a driver tells a {@link TaskState}. Any event may come at any time; one that does not apply changes nothing. */
public sealed interface TaskEvent {

    /** The events that carry nothing. */
    enum Signal implements TaskEvent {
        /** Nothing but that. Every other event says it too. */
        TIME_PASSED,
        /** The application is ready for the task. */
        BEGUN,
        /** A thread is there to start whatever is due. */
        THREAD_FREE,
        /** The scheduler that is watched has called the task. */
        FIRED_ELSEWHERE,
        /** The attempt that was to start was not made. */
        NOT_STARTED,
        /** The task was cancelled, or its scheduler has shut down. */
        CANCELLED,
        /** Another task has taken the place of this one, which has ended. */
        REPLACED
    }

    /** The call of the work has returned, and the work goes on elsewhere. */
    record ReturnedEarly(OpenRun run) implements TaskEvent {}

    /** An attempt has ended, perhaps because a shutdown cut it off. */
    record AttemptEnded(OpenRun run, AttemptResult result, boolean cutOff) implements TaskEvent {}

    /** The process that was making an attempt, if one was, has lost its claim on it. */
    record ClaimLost() implements TaskEvent {}

    /** A custom trigger has named the next fire, or with null said that there is none. */
    record TriggerAnswered(@Nullable Instant next) implements TaskEvent {}

    /** A fault outside the work, such as a trigger that threw, ends the task. */
    record Faulted(Failure fault) implements TaskEvent {}

    /**
     * An operator or a program asks for something.
     *
     * @param isFirst whether this is the first of the name's tasks to hear of it, which decides for all
     * @param restarted for the reset of a custom trigger, its schedule from now on
     */
    record Asked(
            TaskAction action, boolean isFirst, @Nullable Schedule restarted) implements TaskEvent {

        public Asked(TaskAction action) {
            this(action, true, null);
        }
    }

    /**
     * The task is declared anew, by a deploy, a refresh or a put.
     *
     * @param isBelated whether it may be older than the task's reschedule, which new settings alone then do not end
     */
    record Declared(Declaration declaration, boolean isBelated) implements TaskEvent {

        public Declared(Declaration declaration) {
            this(declaration, false);
        }
    }

    /**
     * A new process has opened the state. Time counts as downtime until {@link Signal#BEGUN}.
     *
     * @param isKey whether the task lasts until it is removed, where others are scheduled again at each start
     * @param wasLeftOut whether the application has run without the task meanwhile
     */
    record Restarted(Declaration declaration, boolean isKey, boolean wasLeftOut) implements TaskEvent {}

    /** Jitter is to be drawn from another seed. */
    record Reseeded(long seed) implements TaskEvent {}
}
