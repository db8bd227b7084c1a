package dev.punctual.internal.rules;

import dev.punctual.internal.rules.TaskSnapshot.Cause;
import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.Running;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A run that has not ended: on a thread, going on elsewhere, or waiting for its next attempt. */
public final class OpenRun {

    final Instant due;
    final boolean manual;

    /** When the first attempt started, on the wall clock and on the monotonic one. */
    long start;

    long startNanos;

    /** How many have started; none while a crashed run waits to be repeated. */
    int attempts;

    /** The monotonic time from which the next attempt may start, or {@link Nanos#NEVER} while one is going. */
    long resumeAt = Nanos.NEVER;

    @Nullable
    String replica;

    int crashes;

    /** Who has asked for it to be interrupted. */
    @Nullable
    String interruptedBy;

    OpenRun(Instant due, boolean manual) {
        this.due = due;
        this.manual = manual;
    }

    boolean isInAttempt() {
        return resumeAt == Nanos.NEVER;
    }

    void startAttempt(@Nullable String onReplica, Moment now) {
        if (attempts++ == 0) {
            start = now.wall();
            startNanos = now.nanos();
        }
        replica = onReplica;
        resumeAt = Nanos.NEVER;
    }

    /** Returns the result that counts: a run that was interrupted fails, whatever its work made of the interrupt. */
    AttemptResult resultOf(AttemptResult result, Moment now) {
        if (interruptedBy == null) {
            return result;
        }
        Failure thrown = result.failure();
        Instant time = Nanos.toInstant(now.wall());
        String message = "Interrupted, as asked by " + interruptedBy;
        return AttemptResult.failed(
                Outcome.FAILURE,
                thrown == null
                        ? new Failure(time, "interrupted", message)
                        : new Failure(
                                time,
                                "interrupted",
                                message,
                                List.of(new Cause(thrown.type(), thrown.message())),
                                thrown.stack()));
    }

    Running running() {
        return new Running(due, Nanos.toInstant(start), attempts, replica);
    }

    TaskSnapshot.Run ended(Outcome outcome, Moment now) {
        return new TaskSnapshot.Run(
                due,
                Nanos.toInstant(start),
                Duration.ofNanos(now.nanos() - startNanos),
                outcome,
                attempts,
                manual,
                replica);
    }

    OpenRun copy() {
        OpenRun copy = new OpenRun(due, manual);
        copy.start = start;
        copy.startNanos = startNanos;
        copy.attempts = attempts;
        copy.resumeAt = resumeAt;
        return copy;
    }
}
