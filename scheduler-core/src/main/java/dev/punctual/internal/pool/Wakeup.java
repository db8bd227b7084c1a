package dev.punctual.internal.pool;

import dev.punctual.internal.time.Nanos;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A place in a pool's queue that is used again and again. While its work runs it is out of the queue, and the worker puts
 * it back under the lock that it takes anyway for its next job. So a repeating task allocates no entry, and its end takes
 * no lock of the pool's.
 */
public final class Wakeup extends Job<@Nullable Void> {

    /** What a worker does on reaching a wake-up. What it throws is logged. */
    public interface Handler extends Runnable {

        /** Takes the monotonic time at which the worker did. */
        void run(Wakeup reached, long now);
    }

    /** Where to go back into the queue. Written while the work runs: by its worker, or under the dispatcher's lock. */
    long nextDeadline = Nanos.NEVER;

    /** The run that has taken it out of the queue. Written under the dispatcher's lock, by that run's thread. */
    @Nullable
    JobRun takenBy;

    /** Written under the dispatcher's lock. */
    long waitedWhenQueued;

    private final Handler action;

    Wakeup(Dispatcher dispatcher, Handler action) {
        super(dispatcher, action);
        this.action = action;
    }

    /**
     * Moves to a deadline, or with {@link Nanos#NEVER} out of the queue. It keeps its place if that is its deadline
     * already. Calls must not overlap. It calls no foreign code: follow it with {@link Pool#ensureWorkers}.
     *
     * @param now the caller's latest reading of the clock
     */
    public void moveTo(long deadline, long now) {
        JobRun run = takenBy;
        if (run != null && run.isPerforming(this)) {
            nextDeadline = deadline;
        } else {
            dispatcher.move(this, deadline, now);
        }
    }

    /** Returns the pool's total of waiting when this was last queued ahead of its deadline. */
    public long waitedWhenQueued() {
        return dispatcher.reader.locked(() -> waitedWhenQueued);
    }

    /** Returns its deadline and its order of arrival, or null while it is not in the queue. */
    public @Nullable Position place() {
        return dispatcher.reader.locked(() -> isQueued() ? new Position(deadline(), sequence()) : null);
    }

    /** A place in the queue. */
    public record Position(long deadline, long order) {}

    @Override
    @Nullable
    Object perform(Object work) {
        action.run(this, Objects.requireNonNull(takenBy).beganAt);
        return null;
    }

    @Override
    String failureMessage() {
        return "A task failed";
    }
}
