package dev.punctual.internal.engine;

import dev.punctual.internal.rules.AttemptStart;
import org.jspecify.annotations.Nullable;

/** The fire that a thread is running, behind {@code CurrentFire}. */
public record RunningFire(String taskName, AttemptStart start) {

    private static final ThreadLocal<@Nullable RunningFire> CURRENT = new ThreadLocal<>();

    public static @Nullable RunningFire current() {
        return CURRENT.get();
    }

    /** Sets the calling thread's fire, and returns the one before. */
    public static @Nullable RunningFire swap(@Nullable RunningFire fire) {
        RunningFire before = CURRENT.get();
        CURRENT.set(fire);
        return before;
    }
}
