package dev.punctual.internal.rules;

import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import org.jspecify.annotations.Nullable;

/**
 * How an attempt ended.
 *
 * @param failure what went wrong on the way, which a success can have too
 * @param returned whether the work returned normally, and so must not be run again. With an unknown
 *     outcome, whether the work of some earlier attempt has lately been seen to
 * @param lockedOut whether a lock kept the work from running, which is neither a success nor a failure
 */
public record AttemptResult(Outcome outcome, @Nullable Failure failure, boolean returned, boolean lockedOut) {

    public static final AttemptResult SUCCESS = new AttemptResult(Outcome.SUCCESS, null, true, false);
    public static final AttemptResult LOCKED_OUT = new AttemptResult(Outcome.SUCCESS, null, true, true);

    /** Says whether the work may be called again for the same run. */
    boolean allowsRetry() {
        return !returned && outcome != Outcome.UNKNOWN;
    }

    public static AttemptResult failed(Outcome outcome, @Nullable Failure failure) {
        return new AttemptResult(outcome, failure, false, false);
    }
}
