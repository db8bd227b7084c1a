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
 * @param blockedBy the tasks that hold it up now, and those behind its recent starved fires
 * @param recentRuns the last 20, oldest first
 * @param recentMisses the last 20 stretches, oldest first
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
        List<String> blockedBy,
        @Nullable Failure lastError,
        @Nullable Running running,
        List<Run> recentRuns,
        List<Miss> recentMisses,
        @Nullable Instant waitingSince,
        @Nullable Instant nextFire,
        Duration silence) {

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

    /** What a failed attempt threw. */
    public record Failure(
            Instant time, String type, @Nullable String message) {
        private static final int LONGEST_MESSAGE = 2_000;

        /** Keeps the start of a long message, so that a task's record stays small. */
        public static Failure of(Instant time, Class<?> type, @Nullable String message) {
            String kept = message != null && message.length() > LONGEST_MESSAGE
                    ? message.substring(0, LONGEST_MESSAGE) + "…"
                    : message;
            return new Failure(time, type.getName(), kept);
        }
    }

    /** The run in progress. Only a cluster task names a replica. */
    public record Running(
            Instant due,
            Instant start,
            int attempt,
            @Nullable String replica) {}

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
}
