package dev.punctual.internal.engine;

import dev.punctual.internal.rules.RunReport;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** The fire that a thread is running, behind {@code CurrentFire}. */
public record RunningFire(
        String taskName,
        Instant due,
        Instant nominalDue,
        int attempt,
        boolean manual,
        @Nullable Instant lastSuccessfulDue,
        RunReport report) {

    /** Each thread keeps its holder, so that a run looks it up once and writes no thread-local. */
    private static final ThreadLocal<@Nullable Object[]> CURRENT = ThreadLocal.withInitial(() -> new Object[1]);

    public static @Nullable RunningFire current() {
        Object held = holder()[0];
        return held instanceof Attempt attempt ? attempt.fire() : (RunningFire) held;
    }

    /** Makes this the calling thread's fire, and returns the step that undoes that. */
    public Runnable enter() {
        @Nullable Object[] holder = holder();
        Object outer = holder[0];
        holder[0] = this;
        return () -> holder[0] = outer;
    }

    /** Returns where the calling thread keeps its fire or its attempt. It is no class of ours, so it holds no loader. */
    static @Nullable Object[] holder() {
        return CURRENT.get();
    }
}
