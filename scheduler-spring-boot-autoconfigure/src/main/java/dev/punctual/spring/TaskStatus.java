package dev.punctual.spring;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One task at one instant, as {@link TaskControl#status} reads it.
 *
 * @param name the task's name
 * @param schedule the schedule in force, in words for people
 * @param state what the task is doing
 * @param fires what became of its fires
 * @param blockedBy the tasks that hold it up now, and those behind its recent starved fires
 * @param lastError what its latest failed attempt threw, or null if none has failed
 * @param recentRuns its last 20 runs that have ended, oldest first
 * @param nextFires its next ten fires under a cron or a fixed rate, and otherwise the next one if that is known
 */
public record TaskStatus(
        String name,
        String schedule,
        State state,
        Fires fires,
        List<String> blockedBy,
        @Nullable Failure lastError,
        List<Run> recentRuns,
        List<Instant> nextFires) {

    /** What a task is doing. */
    public enum State {
        /** Its next fire is not yet due. */
        SCHEDULED,
        /** A fire is due, and its run has not started. */
        WAITING,
        /** A run is in progress. */
        RUNNING,
        /** It was paused, and has not been resumed. */
        PAUSED,
        /** Its settings or its annotation switch it off. */
        DISABLED,
        /** It was cancelled, or has no fire left. */
        FINISHED
    }

    /** How a run ended. */
    public enum Outcome {
        /** It returned. */
        SUCCESS,
        /** Its last attempt threw, or called {@link dev.punctual.CurrentFire#fail}. */
        FAILURE,
        /** Its last attempt ran past the task's timeout. */
        TIMEOUT,
        /** The replica that ran it died. */
        CRASHED,
        /** It handed its work to a thread on which Punctual cannot follow it. */
        UNKNOWN
    }

    /** Why a fire was lost. */
    public enum MissReason {
        /** Other tasks held every thread, or every place in its group. */
        STARVED,
        /** The task's own run was still going. */
        OVERRUN,
        /** The process was frozen, or the clock jumped forward. */
        STALLED,
        /** No process could run it, or a pause held it and a later fire ran in its place. */
        DOWNTIME
    }

    /**
     * A task's ledger, in which {@code due = started + missed + skipped + waiting}. Manual runs and retries are no
     * fires, and are not in it.
     *
     * @param due the fires whose time has come
     * @param started those whose run has started
     * @param missed those that were lost
     * @param skipped those left out on purpose: by a calendar, a pause, a disabled task or a stopped scheduler
     * @param waiting those that may still run
     * @param missedByReason {@code missed} in parts, with every reason as a key
     * @param missedIsLowerBound whether one gap held more than the million fires that are counted
     */
    public record Fires(
            long due,
            long started,
            long missed,
            long skipped,
            long waiting,
            Map<MissReason, Long> missedByReason,
            boolean missedIsLowerBound) {}

    /**
     * A run that has ended.
     *
     * @param due the instant of its fire, or of the request for a manual run
     * @param start when its first attempt started
     * @param duration from then to the end of its last attempt
     * @param outcome how it ended
     * @param replica where it ran, or null unless the task has cluster scope
     * @param note the last note that it left with {@link dev.punctual.CurrentFire#note}, if it left one
     * @param by who asked for a manual run and how, such as {@code admin over HTTP}, or null for a fire of the schedule
     */
    public record Run(
            Instant due,
            Instant start,
            Duration duration,
            Outcome outcome,
            @Nullable String replica,
            @Nullable String note,
            @Nullable String by) {

        /**
         * Makes a run of the schedule that left no note.
         *
         * @param due the instant of its fire
         * @param start when its first attempt started
         * @param duration from then to the end of its last attempt
         * @param outcome how it ended
         * @param replica where it ran, or null unless the task has cluster scope
         */
        public Run(Instant due, Instant start, Duration duration, Outcome outcome, @Nullable String replica) {
            this(due, start, duration, outcome, replica, null, null);
        }
    }

    /**
     * What a failed attempt threw.
     *
     * @param time when the attempt ended
     * @param type the name of the exception's class
     * @param message the exception's message, if it had one
     */
    public record Failure(
            Instant time, String type, @Nullable String message) {}
}
