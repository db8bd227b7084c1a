package dev.punctual.internal.engine;

import dev.punctual.internal.rules.AttemptResult;
import dev.punctual.internal.rules.Failures;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;

/**
 * How an attempt ended.
 *
 * @param failure null for a success
 * @param escaped whether the work threw the failure, so that nobody has dealt with it yet
 */
public record WorkResult(Outcome outcome, @Nullable Throwable failure, boolean escaped, boolean lockedOut) {

    static final WorkResult SUCCESS = new WorkResult(Outcome.SUCCESS, null, false, false);
    static final WorkResult LOCKED_OUT = new WorkResult(Outcome.SUCCESS, null, false, true);

    /** Returns the result as the task rules take it. It calls foreign code. */
    public AttemptResult describe(InstantSource clock) {
        if (failure == null) {
            return lockedOut ? AttemptResult.LOCKED_OUT : AttemptResult.SUCCESS;
        }
        return AttemptResult.failed(outcome, Failures.describe(failure, clock.instant()));
    }

    /** Returns what the work threw, if nobody has dealt with it. */
    public @Nullable Throwable unhandled() {
        return escaped ? failure : null;
    }
}
