package dev.punctual.internal.pool;

import dev.punctual.internal.time.Nanos;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * A pool's one alarm on the watchdog, for what its own threads cannot do: grow, warn of starvation, and try again to
 * start a thread. Guarded by the dispatcher, whose lock is always taken before the watchdog's.
 *
 * <p>A pool of one is saturated during every run, so setting and clearing the alarm each time would double the cost of
 * a run. Instead it is only ever brought forward. One that goes off with nothing to do is not set again.
 */
final class PoolAlarm {

    private static final long FIRST_RETRY_DELAY = Nanos.SECOND / 10;
    private static final long LONGEST_RETRY_DELAY = 5 * Nanos.SECOND;

    private final @Nullable Pool watchdog;
    private final Runnable onAlarm;
    private final WorkerSet workers;
    private final Saturation saturation;
    private final long growAfter;

    private @Nullable Future<?> alarm;
    private long alarmTime = Nanos.NEVER;

    private @Nullable Runnable warning;
    private long warnAfter;
    private long lastWarning = Long.MIN_VALUE;

    private long retryTime = Nanos.NEVER;

    /** Zero unless the last attempt to start a thread failed. */
    private long retryDelay;

    PoolAlarm(@Nullable Pool watchdog, Runnable onAlarm, WorkerSet workers, Saturation saturation, long growAfter) {
        this.watchdog = watchdog;
        this.onAlarm = onAlarm;
        this.workers = workers;
        this.saturation = saturation;
        this.growAfter = growAfter;
    }

    void warnAfter(long threshold, Runnable action) {
        warnAfter = threshold;
        warning = action;
    }

    /** Plans another attempt, and says whether this failure is the first in a row. */
    boolean startFailed(long now) {
        boolean first = retryDelay == 0;
        retryDelay = first ? FIRST_RETRY_DELAY : Math.min(2 * retryDelay, LONGEST_RETRY_DELAY);
        retryTime = Nanos.plus(now, retryDelay);
        return first;
    }

    void startSucceeded() {
        retryDelay = 0;
    }

    /** Says whether the last attempt to start a thread failed. */
    boolean isStartFailing() {
        return retryDelay != 0;
    }

    /** Says whether starting threads is left to the alarm for now. */
    boolean isBackingOff() {
        return retryTime != Nanos.NEVER && alarmTime <= retryTime;
    }

    /** Brings the alarm forward if something now needs it sooner. */
    void review() {
        if (watchdog == null) {
            return;
        }
        long needed = Math.min(retryTime, Math.min(growthTime(), warningTime()));
        if (needed < alarmTime) {
            try {
                Future<?> sooner = watchdog.enqueue(needed, onAlarm);
                clear();
                alarm = sooner;
                alarmTime = needed;
            } catch (RejectedExecutionException | OutOfMemoryError ignored) {
                // The pool's own work must go on. The next review tries again.
            }
        }
    }

    /** Does what has come due, and returns the warning if that must now run, outside the lock. */
    @Nullable
    Runnable handle(long now) {
        if (now >= retryTime) {
            retryTime = Nanos.NEVER;
        }
        if (now >= growthTime()) {
            workers.grow(now);
        }
        if (now < warningTime()) {
            return null;
        }
        lastWarning = now;
        return warning;
    }

    void clear() {
        if (alarm != null) {
            alarm.cancel(false);
            alarm = null;
            alarmTime = Nanos.NEVER;
        }
    }

    private long growthTime() {
        return workers.canGrow() ? Nanos.plus(saturation.waitStart(), growAfter) : Nanos.NEVER;
    }

    private long warningTime() {
        return warning == null ? Nanos.NEVER : Nanos.plus(Math.max(saturation.waitStart(), lastWarning), warnAfter);
    }
}
