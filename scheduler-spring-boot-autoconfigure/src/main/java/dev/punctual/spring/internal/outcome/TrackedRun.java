package dev.punctual.spring.internal.outcome;

import dev.punctual.internal.engine.Work;
import dev.punctual.internal.engine.Work.AttemptHandle;
import org.jspecify.annotations.Nullable;

/**
 * One attempt, as the code between the scheduler and the method sees it. Spring's {@code Runnable} and the bean's proxy
 * have no parameter for it, so it travels beside the call, on its thread.
 */
public final class TrackedRun {

    private static final ThreadLocal<@Nullable TrackedRun> CURRENT = new ThreadLocal<>();

    final AttemptHandle attempt;

    /** Set by the thread that is in the call, which for an {@code @Async} method is first one and then another. */
    private volatile boolean isTaken;

    private final boolean mayBeLockedOut;

    TrackedRun(AttemptHandle attempt, boolean mayBeLockedOut) {
        this.attempt = attempt;
        this.mayBeLockedOut = mayBeLockedOut;
    }

    /**
     * Makes each attempt of some work known to the interceptors and the reactive task inside it.
     *
     * @param mayBeLockedOut whether a call that returns without reaching the method was kept out by a lock
     */
    public static Work around(Work work, boolean mayBeLockedOut) {
        return attempt -> new TrackedRun(attempt, mayBeLockedOut).<@Nullable Void>during(() -> {
            work.run(attempt);
            return null;
        });
    }

    /** Says that the method has been reached. Returns this thread's run once, since the method may call other tasks' methods. */
    public static @Nullable TrackedRun take() {
        TrackedRun run = CURRENT.get();
        if (run == null || run.isTaken) {
            return null;
        }
        run.isTaken = true;
        return run;
    }

    /** Returns the part of this run that is on another thread. */
    TrackedRun continued() {
        return new TrackedRun(attempt, mayBeLockedOut);
    }

    <T extends @Nullable Object> T during(Call<T> call) throws Throwable {
        TrackedRun outer = CURRENT.get();
        CURRENT.set(this);
        try {
            T result = call.make();
            if (mayBeLockedOut && !isTaken) {
                attempt.lockedOut();
            }
            return result;
        } finally {
            CURRENT.set(outer);
        }
    }

    @FunctionalInterface
    interface Call<T extends @Nullable Object> {
        T make() throws Throwable;
    }
}
