package dev.punctual.internal.rules;

import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskSnapshot.Miss;
import dev.punctual.internal.rules.TaskSnapshot.RecordedAction;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** What a step of a {@link TaskState} did, for the history and for listeners. */
public sealed interface TaskEvent {

    /** Returns when it happened, in nanoseconds since the epoch. */
    long time();

    /**
     * A run has started. A retry is no new run.
     *
     * @param lateness in nanoseconds, or {@link #NO_FIRE}
     */
    record Started(long time, Instant due, boolean manual, long lateness) implements TaskEvent {

        /** The lateness of a run that the ledger does not count: a manual one, or the repeat of a crashed one. */
        public static final long NO_FIRE = -1;
    }

    /**
     * A run has ended, its retries included. One that was locked out has no such event.
     *
     * @param failure null for a success
     */
    record Ended(long time, TaskSnapshot.Run run, @Nullable Failure failure) implements TaskEvent {}

    /**
     * Fires were left out on purpose. Those of a pause are counted only when the task is next looked at.
     *
     * @param first when the earliest was left out, in nanoseconds since the epoch
     * @param last when the latest was
     */
    record Skipped(long time, long count, long first, long last) implements TaskEvent {

        public Skipped(long time, long count) {
            this(time, count, time, time);
        }
    }

    /**
     * Fires were lost.
     *
     * @param stretch the stretch that they belong to, as it now stands; it is new if it holds no others
     */
    record Missed(long time, MissedFires fires, Miss stretch) implements TaskEvent {

        public boolean beginsStretch() {
            return fires.count() == stretch.count();
        }
    }

    /** The task has passed its {@code max-silence}. It is said once, until the next success. */
    record Silent(long time, Duration silence) implements TaskEvent {}

    /** The first success after a failed run or after {@link Silent}. It follows that run's {@link Ended}. */
    record Recovered(long time, TaskSnapshot.Run run) implements TaskEvent {}

    /** An action was applied. */
    record Steered(long time, RecordedAction action) implements TaskEvent {}
}
