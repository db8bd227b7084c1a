package dev.punctual.internal.rules;

import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * When something last went wrong with a task. It is part of the state, so whether a task had a bad night is known
 * without reading its log. Times are nanoseconds since the epoch, and zero stands for never.
 *
 * @param missed the latest fire that was lost
 * @param failed the end of the latest run that did not succeed
 * @param stuckFrom the start of the latest run that has ended after {@linkplain #isStuck far too long}
 * @param stuckUntil its end
 * @param silentFrom the start of the latest silence that passed {@code max-silence} and is over
 * @param silentUntil the success that ended it
 */
public record Setbacks(long missed, long failed, long stuckFrom, long stuckUntil, long silentFrom, long silentUntil) {

    public static final Setbacks NONE = new Setbacks(0, 0, 0, 0, 0, 0);

    /** No run is stuck before it has taken this long. */
    public static final long LONG_RUN = 60 * Nanos.SECOND;

    private static final int TIMES_THE_USUAL = 10;

    public static Setbacks missedAt(long due) {
        return new Setbacks(due, 0, 0, 0, 0, 0);
    }

    public static Setbacks failedAt(long end) {
        return new Setbacks(0, end, 0, 0, 0, 0);
    }

    public static Setbacks stuckBetween(long from, long until) {
        return new Setbacks(0, 0, from, until, 0, 0);
    }

    static Setbacks silentBetween(long from, long until) {
        return new Setbacks(0, 0, 0, 0, from, until);
    }

    /** Judges the length of a run by the task's expected or usual one, if it has either. */
    public static boolean isStuck(long length, @Nullable Duration normal) {
        return length > LONG_RUN && (normal == null || length / TIMES_THE_USUAL >= Nanos.of(normal));
    }

    /** Takes the later of each. */
    public Setbacks plus(Setbacks other) {
        Setbacks stuck = other.stuckUntil > stuckUntil ? other : this;
        Setbacks silent = other.silentUntil > silentUntil ? other : this;
        return new Setbacks(
                Math.max(missed, other.missed),
                Math.max(failed, other.failed),
                stuck.stuckFrom,
                stuck.stuckUntil,
                silent.silentFrom,
                silent.silentUntil);
    }

    public long latest() {
        return Math.max(Math.max(missed, failed), Math.max(stuckUntil, silentUntil));
    }
}
