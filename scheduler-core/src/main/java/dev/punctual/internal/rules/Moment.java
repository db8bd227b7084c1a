package dev.punctual.internal.rules;

import dev.punctual.internal.time.Nanos;

/**
 * One reading of both clocks, in nanoseconds.
 *
 * @param nanos the monotonic time
 * @param wall the time since the epoch
 * @param offset wall less monotonic time; it changes only when the wall clock steps, so that one instant always gives
 *     one deadline
 * @param stall the latest that is known
 */
public record Moment(long nanos, long wall, long offset, Stall stall) {

    /** A stretch that the process did not live through, on both clocks. A step forward has no monotonic length. */
    public record Stall(long fromNanos, long toNanos, long fromWall, long toWall) {
        public static final Stall NONE = new Stall(Long.MIN_VALUE, Long.MIN_VALUE, Long.MIN_VALUE, Long.MIN_VALUE);
    }

    /** Returns a reading of a single clock that serves as both. */
    public static Moment at(long wall) {
        return new Moment(wall, wall, 0, Stall.NONE);
    }

    /** Returns what the wall clock will read at a monotonic time, if it does not step. */
    public long wallAt(long nanoTime) {
        return nanoTime == Nanos.NEVER ? Nanos.NEVER : reachable(Nanos.plus(nanoTime, offset));
    }

    /** Returns the monotonic time at which the wall clock will read this, if it does not step. */
    public long nanosAt(long wallTime) {
        return wallTime == Nanos.NEVER ? Nanos.NEVER : Nanos.minus(wallTime, offset);
    }

    /** Returns what the wall clock read at an earlier monotonic time, minding the latest step forward. */
    long wallBackAt(long nanoTime) {
        boolean beforeStall = nanoTime < stall.fromNanos();
        return beforeStall ? Nanos.minus(stall.fromWall(), Nanos.minus(stall.fromNanos(), nanoTime)) : wallAt(nanoTime);
    }

    /** A time centuries away is still a time, and must not read as never. */
    static long reachable(long time) {
        return Math.min(time, Nanos.NEVER - 1);
    }
}
