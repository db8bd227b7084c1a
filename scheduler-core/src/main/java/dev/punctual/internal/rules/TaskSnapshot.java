package dev.punctual.internal.rules;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One task at one instant.
 *
 * @param schedule the one in force
 * @param rescheduled whether that is not the declared one
 * @param lockedOut the runs that a lock, such as ShedLock's, kept from doing their work
 * @param blockedBy the tasks that hold it up now, and those behind its recent starved fires
 * @param endedBy why the task has ended, unless that was a cancel, a shutdown or its last fire
 * @param paused present during a run too
 * @param replaysWaiting the past fires that are yet to be run again
 * @param recentRuns the last 20, oldest first
 * @param recentMisses the last 20 stretches, oldest first
 * @param actions the last 20, oldest first
 * @param waitingSince the due instant of the oldest fire that waits
 * @param nextFire the first fire that is not yet due; a fixed rate's later fires follow from it
 * @param silence the time since the last success or registration, paused and disabled time aside
 */
public record TaskSnapshot(
        String name,
        Schedule schedule,
        boolean rescheduled,
        State state,
        TaskSettings settings,
        Fires fires,
        long manualRuns,
        long retries,
        long lockedOut,
        List<String> blockedBy,
        @Nullable Failure lastError,
        @Nullable Failure endedBy,
        @Nullable LastSuccess lastSuccess,
        @Nullable Running running,
        @Nullable Pause paused,
        int replaysWaiting,
        List<Run> recentRuns,
        List<Miss> recentMisses,
        List<RecordedAction> actions,
        @Nullable Instant waitingSince,
        @Nullable Instant nextFire,
        Duration silence) {

    /** The one test of {@code max-silence} for all views. A task that has finished as it should owes no success. */
    public boolean silenceExceeded() {
        return settings.isTooSilent(silence) && (state != State.FINISHED || endedBy != null);
    }

    /** What a task is doing. */
    public enum State {
        SCHEDULED,
        WAITING,
        RUNNING,
        PAUSED,
        DISABLED,
        FINISHED
    }

    /** How a run ended. */
    public enum Outcome {
        SUCCESS,
        FAILURE,
        TIMEOUT,
        CRASHED
    }

    /**
     * What a failed attempt threw, within the bounds of {@link Failures}.
     *
     * @param causes outermost first
     * @param stack of the deepest cause that passed through the application's code
     */
    public record Failure(
            Instant time, String type, @Nullable String message, List<Cause> causes, List<String> stack) {

        /** Describes a failure that is no exception, such as a crash. */
        public Failure(Instant time, String type, @Nullable String message) {
            this(time, type, message, List.of(), List.of());
        }
    }

    /** One cause of a failure. */
    public record Cause(String type, @Nullable String message) {}

    /**
     * The successes so far.
     *
     * @param due the latest fire that has succeeded, so a replay of an older one does not move it back
     * @param end when the latest successful run ended
     */
    public record LastSuccess(Instant due, Instant end) {}

    /** The run in progress. Only a cluster task names a replica. */
    public record Running(
            Instant due,
            Instant start,
            int attempt,
            @Nullable String replica) {}

    /**
     * Who paused the task. A pause that an earlier release stored has no {@code by} and no {@code at}.
     *
     * @param until when it ends by itself
     */
    public record Pause(
            @Nullable String by,
            @Nullable Instant at,
            @Nullable String reason,
            @Nullable Instant until) {}

    /** A run that has ended, its retries included. Only a cluster task names a replica. */
    public record Run(
            Instant due,
            Instant start,
            Duration duration,
            Outcome outcome,
            int attempts,
            boolean manual,
            @Nullable String replica) {}

    /** Consecutive fires lost for one reason, and the tasks whose runs held the threads meanwhile. */
    public record Miss(Instant first, Instant last, long count, MissReason reason, List<String> blockedBy) {}

    /**
     * An action that was applied.
     *
     * @param action as requests spell it
     * @param detail its arguments, in words
     */
    public record RecordedAction(
            String by, Instant at, String action, @Nullable String detail) {}
}
