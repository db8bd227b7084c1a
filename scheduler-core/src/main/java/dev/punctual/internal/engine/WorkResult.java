package dev.punctual.internal.engine;

import dev.punctual.internal.rules.AttemptResult;
import dev.punctual.internal.rules.Failures;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;

/**
 * How an attempt ended.
 *
 * @param failure what went wrong, which for work that passed its timeout and then succeeded is that
 * @param escaped whether the work threw the failure, so that nobody has dealt with it yet
 * @param returned whether the work returned normally
 */
public record WorkResult(
        Outcome outcome, @Nullable Throwable failure, boolean escaped, boolean returned, boolean lockedOut) {

    static final WorkResult SUCCESS = new WorkResult(Outcome.SUCCESS, null, false, true, false);
    static final WorkResult LOCKED_OUT = new WorkResult(Outcome.SUCCESS, null, false, true, true);

    /** The work has returned, and what it has launched has yet to end. */
    static final WorkResult GOES_ON = new WorkResult(Outcome.UNKNOWN, null, false, true, false);

    static WorkResult thrown(Throwable failure) {
        return new WorkResult(Outcome.FAILURE, failure, true, false, false);
    }

    /** Returns the result as the task rules take it. It calls foreign code. */
    public AttemptResult describe(InstantSource clock) {
        if (failure == null && outcome == Outcome.SUCCESS) {
            return lockedOut ? AttemptResult.LOCKED_OUT : AttemptResult.SUCCESS;
        }
        return new AttemptResult(
                outcome, failure == null ? null : Failures.describe(failure, clock.instant()), returned, false);
    }

    @Nullable
    Throwable failureUnlessSuccess() {
        return outcome == Outcome.SUCCESS ? null : failure;
    }

    /** Returns what the work threw, if nobody has dealt with it. */
    public @Nullable Throwable unhandled() {
        return escaped ? failure : null;
    }
}
