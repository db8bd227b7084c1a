package dev.punctual.internal.pool;

import java.time.Duration;
import java.util.concurrent.ThreadFactory;

/**
 * How a {@link Pool} gets its threads.
 *
 * @param size the threads that it keeps; with {@code threadPerRun}, the limit on concurrent runs, which may be
 *     {@link Integer#MAX_VALUE}
 * @param maxSize the threads to which it may grow; no effect with {@code threadPerRun}
 * @param growAfter how long a due task waits before a thread is added
 * @param keepAlive how long an added thread stays after the pool last needed it
 * @param spin how long before a deadline the leader stops sleeping and busy-waits; no effect in virtual time
 * @param threadPerRun whether each worker exits after one run, as suits virtual threads
 */
public record PoolSettings(
        int size,
        int maxSize,
        Duration growAfter,
        Duration keepAlive,
        Duration spin,
        boolean threadPerRun,
        ThreadFactory threads) {

    public static final Duration DEFAULT_GROW_AFTER = Duration.ofMillis(100);
    public static final Duration DEFAULT_KEEP_ALIVE = Duration.ofSeconds(60);

    public PoolSettings {
        if (size < 1) {
            throw new IllegalArgumentException("The pool size must be at least 1, but is " + size);
        }
        if (maxSize < size && !threadPerRun) {
            throw new IllegalArgumentException(
                    "The maximum pool size must be at least the pool size, " + size + ", but is " + maxSize);
        }
        requireNotNegative(growAfter, "growAfter");
        requireNotNegative(keepAlive, "keepAlive");
        requireNotNegative(spin, "spin");
    }

    public static PoolSettings fixed(int size, ThreadFactory threads) {
        return new PoolSettings(size, size, DEFAULT_GROW_AFTER, DEFAULT_KEEP_ALIVE, Duration.ZERO, false, threads);
    }

    private static void requireNotNegative(Duration duration, String name) {
        if (duration.isNegative()) {
            throw new IllegalArgumentException(name + " must not be negative, but is " + duration);
        }
    }
}
