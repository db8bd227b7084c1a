package dev.punctual.internal.engine;

import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.Moment.Stall;
import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.time.Timebase;
import org.jspecify.annotations.Nullable;

/**
 * Reads both clocks, and notices when the wall clock has stepped or the process has stood still.
 *
 * <p>Every reading looks, since after a freeze a worker may well wake before the watchdog. The offset between the clocks
 * is kept, and not measured anew each time, so that cron tasks due at one instant get one deadline. The lock is a leaf.
 */
final class Clocks {

    /** Above the coarsest tick of a wall clock (16 ms on Windows), so that a tick is not taken for a step. */
    private static final long SMALLEST_STEP = 20_000_000;

    private static final long SHORTEST_FREEZE = Nanos.SECOND;

    private static final long TRUSTED_FOR = Nanos.SECOND / 1_000;

    private record Anchor(long offset, Stall stall) {}

    /** What the wall clock showed, a monotonic time just after it did, and the anchor's offset then. */
    private record Reading(long wall, long nanos, long offset) {}

    private final Timebase timebase;

    /** Written under this object's lock. */
    private volatile Anchor anchor;

    /** When the watchdog is to look next; if it is well past, nothing can have run. Written under the lock. */
    private volatile long expectedCheck = Nanos.NEVER;

    /** Stands in for the wall clock for a millisecond. Any thread may replace it. */
    private volatile @Nullable Reading latest;

    Clocks(Timebase timebase) {
        this.timebase = timebase;
        this.anchor = new Anchor(timebase.wallOffset(), Stall.NONE);
        timebase.reportClockSteps(() -> latest = null);
    }

    /** Is {@link #now} for a caller that has just read the monotonic clock. It reads the other once a millisecond. */
    Moment at(long nanos) {
        return at(nanos, Long.MIN_VALUE);
    }

    /** Is {@link #at(long)}, but also reads the wall clock unless that has been seen to reach the given time. */
    Moment at(long nanos, long awaited) {
        Anchor known = anchor;
        Reading read = latest;
        if (read != null
                && nanos - read.nanos() < TRUSTED_FOR
                && read.wall() >= awaited
                && read.offset() == known.offset()) {
            return new Moment(nanos, read.wall() + nanos - read.nanos(), known.offset(), known.stall());
        }
        Moment now = now();
        latest = new Reading(now.wall(), timebase.nanoTime(), now.offset());
        return now;
    }

    Moment now() {
        Anchor known = anchor;
        long nanos = timebase.nanoTime();
        long wall = timebase.wallTime();
        if (isStep(wall - nanos, known) || isFreeze(nanos)) {
            known = lookCloser();
            nanos = timebase.nanoTime();
            wall = timebase.wallTime();
        } else {
            known = anchor;
        }
        return new Moment(nanos, wall, known.offset(), known.stall());
    }

    synchronized void expectCheckAt(long nanos) {
        expectedCheck = nanos;
    }

    private synchronized Anchor lookCloser() {
        Anchor known = anchor;
        long measured = timebase.wallOffset();
        long nanos = timebase.nanoTime();
        long offset = isStep(measured, known) ? measured : known.offset();
        boolean froze = isFreeze(nanos);
        Stall stall = known.stall();
        if (froze || offset > known.offset()) {
            long from = froze ? expectedCheck : nanos;
            stall = new Stall(from, nanos, from + known.offset(), nanos + offset);
        } else if (offset < known.offset()) {
            stall = Stall.NONE; // Its wall times will come again, and be lived through.
        }
        Anchor found = new Anchor(offset, stall);
        anchor = found;
        if (froze) {
            expectedCheck = Nanos.NEVER;
        }
        return found;
    }

    private static boolean isStep(long offset, Anchor known) {
        long change = Nanos.minus(offset, known.offset());
        return change > SMALLEST_STEP || change < -SMALLEST_STEP;
    }

    private boolean isFreeze(long nanos) {
        return nanos - SHORTEST_FREEZE > expectedCheck;
    }
}
