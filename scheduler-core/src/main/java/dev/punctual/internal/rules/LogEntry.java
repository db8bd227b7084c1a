package dev.punctual.internal.rules;

import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskSnapshot.Miss;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.RecordedAction;
import dev.punctual.internal.rules.TaskSnapshot.Run;
import dev.punctual.internal.rules.TaskSnapshot.RunError;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Something that has happened to a task, for its log, its history, meters and listeners. Instants are nanoseconds since
 * the epoch, and durations nanoseconds.
 */
public sealed interface LogEntry {

    long time();

    /** A run has started. A retry is no new run. */
    record Started(long time, long due, boolean manual, long lateness) implements LogEntry {

        /** The lateness of a run that the ledger does not count: a manual one, or the repeat of a crashed one. */
        public static final long NO_FIRE = -1;

        public boolean isFire() {
            return lateness != NO_FIRE;
        }
    }

    /**
     * A run has ended, its retries included. One that was locked out has no such entry.
     *
     * @param failure null for a success, and where the outcome is unknown
     */
    record Ended(
            long time,
            long due,
            long start,
            long duration,
            Outcome outcome,
            int attempts,
            boolean manual,
            @Nullable String replica,
            @Nullable Failure failure,
            @Nullable String note,
            @Nullable String by)
            implements LogEntry {

        /** Describes a run that has left no note, and that nobody asked for by name. */
        public Ended(
                long time,
                long due,
                long start,
                long duration,
                Outcome outcome,
                int attempts,
                boolean manual,
                @Nullable String replica,
                @Nullable Failure failure) {
            this(time, due, start, duration, outcome, attempts, manual, replica, failure, null, null);
        }

        public Run run() {
            return new Run(
                    Nanos.toInstant(due),
                    Nanos.toInstant(start),
                    Duration.ofNanos(duration),
                    outcome,
                    attempts,
                    manual,
                    replica,
                    note,
                    failure == null ? null : RunError.of(failure),
                    by);
        }
    }

    /** An attempt has failed, whether or not another follows. */
    record AttemptFailed(long time, Failure failure) implements LogEntry {}

    /** A fault has ended the task. */
    record EndedByFault(long time, Failure fault) implements LogEntry {}

    /** Fires were left out on purpose, the earliest at {@code first} and the latest at {@code last}. */
    record Skipped(long time, long count, long first, long last) implements LogEntry {}

    /**
     * Fires were lost.
     *
     * @param stretch the stretch that they belong to, as it now stands
     */
    record Missed(long time, long count, long first, long last, Miss stretch, boolean onCron) implements LogEntry {

        public boolean beginsStretch() {
            return count == stretch.count();
        }
    }

    /** The task has passed its {@code max-silence}. It is said once, until the next success. */
    record Silent(long time, Duration silence) implements LogEntry {}

    /** The first success after a failed run or after {@link Silent}. It follows that run's {@link Ended}. */
    record Recovered(long time, Run run) implements LogEntry {}

    /** An action was applied. */
    record Steered(long time, RecordedAction action) implements LogEntry {}

    /** A line for the application's log, about the fire that was due then. */
    record Warning(long time, long due, boolean isError, String line) implements LogEntry {}
}
