package dev.punctual.internal.engine;

import dev.punctual.internal.log.Log;
import dev.punctual.internal.pool.Pool;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.time.Timebase;
import java.time.Duration;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** Checks the wall clock on the watchdog while a cron task exists, and has tasks planned again after a step. */
final class ClockChecker {

    private final Clocks clocks;
    private final Timebase timebase;
    private final Pool watchdog;
    private final long interval;
    private final Runnable replan;
    private final boolean polls;

    // Guarded by this.
    private int cronTasks;
    private boolean closed;
    private @Nullable Future<?> nextCheck;
    private Moment lastSeen;

    ClockChecker(Clocks clocks, Timebase timebase, Pool watchdog, Duration interval, Runnable replan) {
        this.clocks = clocks;
        this.timebase = timebase;
        this.watchdog = watchdog;
        this.interval = Nanos.of(interval);
        this.replan = replan;
        this.lastSeen = clocks.now();
        this.polls = !timebase.reportClockSteps(this::checkAtOnce);
    }

    /** Counts a cron task in or out. Calls no foreign code: follow it with {@link Pool#ensureWorkers()}. */
    synchronized void count(int change) {
        boolean wasWatching = isWatching();
        cronTasks += change;
        if (wasWatching != isWatching()) {
            lastSeen = clocks.now();
            planCheck();
        }
    }

    synchronized void close() {
        closed = true;
        planCheck();
    }

    private boolean isWatching() {
        return cronTasks > 0 && interval > 0 && !closed;
    }

    private void planCheck() {
        if (nextCheck != null) {
            nextCheck.cancel(false);
        }
        long deadline = isWatching() && polls ? Nanos.plus(timebase.nanoTime(), interval) : Nanos.NEVER;
        clocks.expectCheckAt(deadline);
        nextCheck = deadline == Nanos.NEVER ? null : watchdog.enqueue(deadline, this::check);
    }

    private void checkAtOnce() {
        synchronized (this) {
            if (isWatching()) {
                nextCheck = watchdog.enqueue(timebase.nanoTime(), this::check);
            }
        }
        watchdog.ensureWorkers();
    }

    private void check() {
        Moment before;
        Moment now;
        synchronized (this) {
            before = lastSeen;
            try {
                now = clocks.now();
                lastSeen = now;
            } finally {
                planCheck();
            }
        }
        long step = now.offset() - before.offset();
        long freeze = now.stall().equals(before.stall())
                ? 0
                : now.stall().toNanos() - now.stall().fromNanos();
        if (step != 0 || freeze != 0) {
            replan.run();
            report(step, freeze);
        }
    }

    private static void report(long step, long freeze) {
        if (step != 0) {
            Log.warn("The wall clock stepped %s by %s. Cron tasks follow the new time."
                    .formatted(step > 0 ? "forward" : "back", Log.brief(Duration.ofNanos(Math.abs(step)))));
        }
        if (freeze != 0) {
            Log.warn("The process stood still for at least %s. Fires lost meanwhile count as stalled."
                    .formatted(Log.brief(Duration.ofNanos(freeze))));
        }
    }
}
