package dev.punctual.internal.rules;

import dev.punctual.internal.rules.FireSeries.Span;
import dev.punctual.internal.rules.TaskSettings.Misfire;
import dev.punctual.internal.time.Nanos;
import org.jspecify.annotations.Nullable;

/**
 * The fires of one schedule that wait, and the misfire policy that decides which are lost. Those that wait are always
 * consecutive, so the oldest and a count stand for any number. Times are on the schedule's own clock.
 *
 * <p>Each step first works out all that can fail, then changes this object and the ledger, and tells the record last. So
 * running out of memory never leaves a fire counted twice.
 */
final class WaitingFires {

    /** The most fires that are counted one by one in a single gap. */
    static final long MAX_COUNTED = 1_000_000;

    private final TaskRecord record;
    private final Ledger ledger;
    private final FireArrivals arrivals;
    private final Misfire misfire;
    private final long grace;
    private final long limit;

    /** The first fire that has not arrived. */
    private long next;

    private long oldest;
    private long waiting;

    WaitingFires(TaskRecord record, FireArrivals arrivals, Misfire misfire, TaskSettings settings, long next) {
        this.record = record;
        this.ledger = record.ledger;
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
        advance(time, reason, inFireRun, toWall, limit);
    }

    /** Lets fires arrive in downtime. A fixed rate keeps only its latest, unless it was told to catch up. */
    void advanceInDowntime(long time, boolean misfireIsExplicit, long toWall) {
        advance(time, MissReason.DOWNTIME, false, toWall, misfireIsExplicit ? limit : 1);
    }

    private void advance(long time, MissReason reason, boolean inFireRun, long toWall, long kept) {
        if (arrivals.series() == null) {
            admit(time);
        } else if (misfire == Misfire.FIRE_ONCE) {
            keepOne(time, reason, inFireRun, toWall);
        } else {
            if (admit(time) && (misfire == Misfire.DROP || kept != Long.MAX_VALUE)) {
                loseOldest(waiting, reason, toWall);
                giveUpCounting(time);
            }
            loseOldest(misfire == Misfire.DROP ? expiredBy(time) : waiting - kept, reason, toWall);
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
    void advanceHeld(long time, long toWall) {
        Span arrived = arrivals.by(next, time, countLimit());
        admit(arrived);
        if (arrivals.series() == null) {
            return;
        }
        if (arrived == null) {
            skipWaiting();
            return;
        }
        long count = waiting;
        next = isCapped(arrived, time) ? arrivals.after(time) : next;
        waiting = 0;
        ledger.skip(count);
        record.skipped(count, oldest + toWall, arrived.last() + toWall);
    }

    /** Makes one fire wait that the schedule has yet to reach, or does not name. */
    void admitEarly(long fire) {
        if (fire == next) {
            admit(new Span(1, fire));
        } else {
            restore(fire, 1);
            ledger.arrive(1);
        }
    }

    /** Takes the oldest fire that waits, to run it. */
    void start() {
        removeOldest();
        ledger.start();
    }

    void skipOldest() {
        removeOldest();
        ledger.skip(1);
        record.skipped(1);
    }

    void skipWaiting() {
        long count = waiting;
        if (count > 0) {
            waiting = 0;
            ledger.skip(count);
            record.skipped(count);
        }
    }

    void loseOldest(long count, MissReason reason, long toWall) {
        if (count > 0) {
            Span span = arrivals.take(oldest, count);
            MissedFires lost = new MissedFires(oldest + toWall, span.last() + toWall, count, reason);
            oldest = arrivals.after(span.last());
            waiting -= count;
            ledger.miss(count, reason);
            record.missed(lost);
        }
    }

    private void removeOldest() {
        if (waiting > 1) {
            oldest = arrivals.after(oldest);
        }
        waiting--;
    }

    private void keepOne(long time, MissReason reason, boolean inFireRun, long toWall) {
        if (waiting == 0 && !inFireRun) {
            admit(arrivals.by(next, time, 1));
        }
        Span span = arrivals.by(next, time, countLimit());
        if (span != null) {
            MissedFires lost = new MissedFires(next + toWall, span.last() + toWall, span.count(), reason);
            next = arrivals.after(span.last());
            ledger.arrive(span.count());
            ledger.miss(span.count(), reason);
            record.missed(lost);
            if (isCapped(span, time)) {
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
            long following = arrivals.after(arrived.last());
            oldest = first();
            next = following;
            waiting += arrived.count();
            ledger.arrive(arrived.count());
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
