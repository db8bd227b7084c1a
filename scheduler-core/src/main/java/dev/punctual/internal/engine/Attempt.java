package dev.punctual.internal.engine;

import dev.punctual.internal.log.Log;
import dev.punctual.internal.log.Stacks;
import dev.punctual.internal.rules.Blame;
import dev.punctual.internal.rules.Failures;
import dev.punctual.internal.rules.Retries;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * One call of a task's work, with its timeout.
 *
 * <p>The thread is interrupted only under this object's lock and while {@link #thread} is set, and its flag is cleared
 * once that is unset. So an interrupt meant for this attempt reaches nothing that comes after.
 */
public final class Attempt implements Work.Attempt {

    /** How long a run may take to answer an interrupt before it is reported. */
    private static final Duration PATIENCE = Duration.ofSeconds(2);

    private static final ThreadLocal<@Nullable Attempt> CURRENT = new ThreadLocal<>();

    /**
     * How an attempt ended.
     *
     * @param failure null for a success
     * @param escaped whether the work threw the failure, so that nobody has dealt with it yet
     */
    public record Result(Outcome outcome, @Nullable Throwable failure, boolean escaped) {
        private static final Result SUCCESS = new Result(Outcome.SUCCESS, null, false);

        /** Returns the failure as views show it, if there is one. It calls foreign code. */
        public TaskSnapshot.@Nullable Failure describe(InstantSource clock) {
            return failure == null ? null : Failures.describe(failure, clock.instant());
        }
    }

    private final Attempts home;
    private final String taskName;
    private final TaskSettings settings;
    private final Instant due;
    private final int number;
    private final Work work;
    private final long start;
    private final long waitedAtStart;

    // Guarded by this.
    private @Nullable Thread thread;
    private @Nullable Future<?> alarm;
    private boolean interrupted;
    private boolean timedOut;

    private volatile @Nullable Throwable reported;

    Attempt(Attempts home, String taskName, TaskSettings settings, Instant due, int number, Work work, long start) {
        this.home = home;
        this.taskName = taskName;
        this.settings = settings;
        this.due = due;
        this.number = number;
        this.work = work;
        this.start = start;
        this.waitedAtStart = home.lane.pool().waitedAsCounted();
    }

    /** Returns the attempt that the calling thread is making. */
    public static @Nullable Attempt current() {
        return CURRENT.get();
    }

    /** Calls the work on this thread, which is left with no interrupt flag. */
    public Result make() {
        Blame.Hold<Attempt> hold = home.lane.take(this, start);
        Throwable thrown = null;
        try {
            enter();
            work.run(this);
        } catch (Throwable failure) {
            thrown = failure;
        } finally {
            leave();
            home.lane.release(hold, home.timebase.nanoTime());
        }
        Result result = resultOf(thrown);
        home.timebase.attemptEnded(taskName, result.failure());
        return result;
    }

    /** Interrupts the work if it is running, or as it starts if it has yet to. */
    public synchronized void interrupt() {
        interrupted = true;
        if (thread != null) {
            home.timebase.interrupt(thread);
        }
    }

    /** Returns how long other tasks have waited for a thread since this attempt took one. */
    public long blockingNanos() {
        return Math.max(0, home.lane.pool().waitedNanos() - waitedAtStart);
    }

    public String taskName() {
        return taskName;
    }

    public Instant due() {
        return due;
    }

    public int number() {
        return number;
    }

    @Override
    public boolean isLast() {
        return Retries.isLast(settings, number);
    }

    @Override
    public void failed(Throwable failure) {
        reported = failure;
    }

    long start() {
        return start;
    }

    /** Says where the work is, or returns null if it is not running. */
    @Nullable
    String whereabouts() {
        Thread running;
        synchronized (this) {
            running = thread;
        }
        return running == null ? null : "thread " + running.getName() + " is at " + Stacks.where(running);
    }

    private void enter() {
        CURRENT.set(this);
        home.timebase.attemptStarts(taskName);
        synchronized (this) {
            thread = Thread.currentThread();
            if (interrupted) {
                thread.interrupt();
            }
        }
        Duration timeout = settings.timeout();
        if (timeout != null) {
            setAlarm(timeout, () -> expire(timeout));
        }
    }

    private void leave() {
        synchronized (this) {
            thread = null;
            if (alarm != null) {
                alarm.cancel(false);
            }
        }
        Thread.interrupted();
        CURRENT.set(null);
    }

    private void setAlarm(Duration delay, Runnable action) {
        try {
            synchronized (this) {
                if (thread != null) {
                    alarm = home.watchdog.enqueue(Nanos.plus(home.timebase.nanoTime(), Nanos.of(delay)), action);
                }
            }
            home.watchdog.ensureWorkers();
        } catch (RejectedExecutionException shutDown) {
            // The watchdog ends only when every run has been interrupted.
        }
    }

    private void expire(Duration timeout) {
        String whereabouts = whereabouts();
        synchronized (this) {
            if (thread == null) {
                return;
            }
            timedOut = true;
            interrupt();
        }
        setAlarm(PATIENCE, this::reportIgnoredInterrupt);
        Log.warn("Task '%s' passed its timeout of %s and is being interrupted; %s."
                .formatted(taskName, Log.brief(timeout), whereabouts));
    }

    private void reportIgnoredInterrupt() {
        String whereabouts = whereabouts();
        if (whereabouts != null) {
            Log.warn("Task '%s' has ignored its interrupt for %s, and will not run again until it returns; %s."
                    .formatted(taskName, Log.brief(PATIENCE), whereabouts));
        }
    }

    private synchronized Result resultOf(@Nullable Throwable thrown) {
        Throwable failure = thrown != null ? thrown : reported;
        if (timedOut) {
            Throwable cause = failure != null ? failure : new TimeoutException("Ran past " + settings.timeout());
            return new Result(Outcome.TIMEOUT, cause, thrown != null);
        }
        return failure == null ? Result.SUCCESS : new Result(Outcome.FAILURE, failure, thrown != null);
    }
}
