package dev.punctual.internal.time;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.TimeUnit;

/** Arithmetic on nanoseconds that stops at the ends of {@code long} (292 years either way) rather than wrapping. */
public final class Nanos {

    /** A time that does not come. */
    public static final long NEVER = Long.MAX_VALUE;

    public static final long SECOND = 1_000_000_000L;

    private Nanos() {}

    public static long of(Duration duration) {
        return TimeUnit.NANOSECONDS.convert(duration);
    }

    public static long sinceEpoch(Instant instant) {
        return plus(TimeUnit.SECONDS.toNanos(instant.getEpochSecond()), instant.getNano());
    }

    public static Instant toInstant(long sinceEpoch) {
        return Instant.ofEpochSecond(0, sinceEpoch);
    }

    public static long plus(long left, long right) {
        long sum = left + right;
        boolean overflowed = ((left ^ sum) & (right ^ sum)) < 0;
        return overflowed ? limitOnTheSideOf(left) : sum;
    }

    public static long minus(long left, long right) {
        long difference = left - right;
        boolean overflowed = ((left ^ right) & (left ^ difference)) < 0;
        return overflowed ? limitOnTheSideOf(left) : difference;
    }

    private static long limitOnTheSideOf(long value) {
        return value < 0 ? Long.MIN_VALUE : Long.MAX_VALUE;
    }
}
