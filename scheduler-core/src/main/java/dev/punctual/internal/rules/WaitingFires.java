package dev.punctual.internal.rules;

import dev.punctual.internal.rules.FireSeries.Span;
import dev.punctual.internal.rules.TaskSettings.Misfire;
import dev.punctual.internal.time.Nanos;
import org.jspecify.annotations.Nullable;

/**
 * The fires of one schedule that wait, and the misfire policy that decides which are lost. Those that wait are always
 * consecutive, so the oldest and a count stand for any number. Times are on the schedule's own clock.
 */
final class WaitingFires {

    /** The most fires that are counted one by one in a single gap. */
    static final long MAX_COUNTED = 1_000_000;

    private final Ledger ledger;
    private final FireArrivals arrivals;
    private final Misfire misfire;
    private final long grace;
    private final long limit;

    /** The first fire that has not arrived. */
    private long next;

    private long oldest;
    private long waiting;

    WaitingFires(Ledger ledger, FireArrivals arrivals, Misfire misfire, TaskSettings settings, long next) {
        this.ledger = ledger;
        this.arrivals = arrivals;
        this.misfire = misfire;
        this.grace = Nanos.of(settings.grace());
        Integer catchUpLimit = settings.catchUpLimit();
        this.limit = catchUpLimit == null ? Long.MAX_VALUE : Math.max(1, catchUpLimit);
        this.next = next;
    }

    long next() {
        return next;
    }

    long waiting() {
        return waiting;
    }

    /** Returns the oldest fire that waits, or else the next. */
    long first() {
        return waiting > 0 ? oldest : next;
    }

    /** Returns when {@link #first()} arrives. */
    long firstArrival() {
        return arrivals.of(first());
    }

    void plan(long fire) {
        next = fire;
    }

    void restore(long oldestWaiting, long count) {
        oldest = oldestWaiting;
        waiting = count;
    }

    /**
     * Lets fires arrive up to the time, and enters those that the policy loses.
     *
     * @param inFireRun whether a fire's own run is going, which under {@code fire-once} leaves no place to wait in
     * @param toWall what to add to a fire to get its instant on the wall clock
     */
    void advance(long time, MissReason reason, boolean inFireRun, long toWall) {
        if (arrivals.series() == null) {
            admit(time);
        } else if (misfire == Misfire.FIRE_ONCE) {
            keepOne(time, reason, inFireRun, toWall);
        } else {
            if (admit(time) && (misfire == Misfire.DROP || limit != Long.MAX_VALUE)) {
                loseOldest(waiting, reason, toWall);
                giveUpCounting(time);
            }
            loseOldest(misfire == Misfire.DROP ? expiredBy(time) : waiting - limit, reason, toWall);
        }
    }

    /**
     * Deals with the usual case, in which an idle task's fire has come and no other, and says whether that was all.
     */
    boolean admitAlone(long time) {
        if (waiting > 0 || misfire == Misfire.DROP) {
            return false;
        }
        admit(arrivals.by(next, time, 1));
        return next > time;
    }

    /** Lets fires arrive up to the time while the task is held: a lone fire waits, and a series' are skipped. */
    void advanceHeld(long time) {
        boolean capped = admit(time);
        if (arrivals.series() != null) {
            skipWaiting();
            if (capped) {
                next = arrivals.after(time);
            }
        }
    }

    /** Takes the oldest fire that waits, to run it. */
    void start() {
        ledger.start();
        if (--waiting > 0) {
            oldest = arrivals.after(oldest);
        }
    }

    void skipWaiting() {
        ledger.skip(waiting);
        waiting = 0;
    }

    void loseOldest(long count, MissReason reason, long toWall) {
        if (count > 0) {
            Span lost = arrivals.take(oldest, count);
            ledger.miss(new MissedFires(oldest + toWall, lost.last() + toWall, count, reason));
            waiting -= count;
            oldest = arrivals.after(lost.last());
        }
    }

    private void keepOne(long time, MissReason reason, boolean inFireRun, long toWall) {
        if (waiting == 0 && !inFireRun) {
            admit(arrivals.by(next, time, 1));
        }
        Span lost = arrivals.by(next, time, countLimit());
        if (lost != null) {
            ledger.arrive(lost.count());
            ledger.miss(new MissedFires(next + toWall, lost.last() + toWall, lost.count(), reason));
            next = arrivals.after(lost.last());
            if (isCapped(lost, time)) {
                giveUpCounting(time);
            }
        }
    }

    /** Makes the fires that have arrived wait, and says whether there were more than can be counted. */
    private boolean admit(long time) {
        Span arrived = arrivals.by(next, time, countLimit());
        admit(arrived);
        return arrived != null && isCapped(arrived, time);
    }

    private void admit(@Nullable Span arrived) {
        if (arrived != null) {
            oldest = first();
            waiting += arrived.count();
            ledger.arrive(arrived.count());
            next = arrivals.after(arrived.last());
        }
    }

    private long expiredBy(long time) {
        Span expired = waiting == 0 ? null : arrivals.by(oldest, Nanos.minus(Nanos.minus(time, grace), 1), waiting);
        return expired == null ? 0 : expired.count();
    }

    /** A fixed rate is counted by division, so it needs no limit. */
    private long countLimit() {
        return arrivals.series() instanceof FixedRateSeries ? Long.MAX_VALUE : MAX_COUNTED;
    }

    private boolean isCapped(Span counted, long time) {
        return counted.count() == countLimit() && arrivals.of(next) <= time;
    }

    private void giveUpCounting(long time) {
        ledger.markLowerBound();
        next = arrivals.after(time);
    }
}
