package dev.punctual.internal.virtual;

import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.virtual.SequencedThread.Wait;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Lets real threads run one at a time, in a fixed order, and moves the clock when none can go on.
 *
 * <p>Only the current thread runs. When it waits it picks the next one, which is often itself at a later time, so a
 * fire costs no switch of threads. Between advances no thread is current and the clock stands still. Running
 * every task on the test's thread was turned down: a run could then not be left asleep while others go on.
 */
final class ThreadSequencer {

    static final Duration DEFAULT_PATIENCE = Duration.ofSeconds(10);

    private static final int SPINS_BEFORE_PARKING = 50;
    private static final long CHECK_INTERVAL = TimeUnit.MILLISECONDS.toNanos(50);

    /** Past this many steps at one instant the threads may be going in circles, so a step no longer shows progress. */
    private static final int MOST_STEPS_AT_ONE_INSTANT = 1_000_000;

    /** Admits one advancer at a time. Taken before this object's lock. */
    private final Object advanceLock = new Object();

    // Guarded by this.
    private final List<SequencedThread> threads = new ArrayList<>();
    private long waits;
    private long target;
    private @Nullable CountDownLatch stopLatch;
    private @Nullable Thread advancer;

    // Written under the lock.
    private volatile long now;
    private volatile @Nullable SequencedThread current;

    /** Set by any sign that the current thread makes progress, and cleared by the advancer. */
    private volatile boolean progressed;

    /** Since the clock moved or the advance began. Any thread counts, and a count that is lost does no harm. */
    private int stepsAtThisInstant;

    /** How long, in real time, the current thread may show no progress. */
    volatile Duration patience = DEFAULT_PATIENCE;

    /** Returns the time to a task, which may read its clock all day and still be stuck. */
    long peek() {
        return now;
    }

    /** Returns the time to the scheduler, which reads it between runs. */
    long now() {
        countStep();
        return now;
    }

    synchronized void add(SequencedThread sequenced, Thread thread) {
        sequenced.thread = thread;
        sequenced.wait = Wait.START;
        sequenced.order = waits++;
        threads.add(sequenced);
    }

    synchronized void remove(SequencedThread sequenced) {
        threads.remove(sequenced);
        switchFrom(sequenced);
    }

    /** Lets other threads run until the wait is over. An interrupt is left in the thread's flag. */
    void await(SequencedThread self, Wait wait, long deadline, @Nullable CountDownLatch latch) {
        synchronized (this) {
            self.interrupted |= Thread.interrupted();
            self.wait = wait;
            self.deadline = deadline;
            self.latch = latch;
            self.order = waits++;
            switchFrom(self);
        }
        awaitResume(self);
    }

    /** Returns once the thread is the current one. */
    void awaitResume(SequencedThread self) {
        for (int spins = 0; !self.equals(current); spins++) {
            if (spins < SPINS_BEFORE_PARKING) {
                Thread.yield();
            } else {
                LockSupport.park(this);
            }
            if (Thread.interrupted()) {
                interrupt(Thread.currentThread());
            }
        }
        synchronized (this) {
            self.permit &= self.wait != Wait.PARK;
            self.wait = Wait.NONE;
            if (self.interrupted) {
                self.interrupted = false;
                Thread.currentThread().interrupt();
            }
        }
    }

    synchronized void unpark(Thread thread) {
        SequencedThread sequenced = find(thread);
        if (sequenced != null) {
            sequenced.permit = true;
        }
    }

    synchronized void interrupt(Thread thread) {
        SequencedThread sequenced = find(thread);
        if (sequenced == null || sequenced.wait == Wait.NONE) {
            thread.interrupt();
        } else {
            sequenced.interrupted = true;
        }
    }

    /**
     * Lets the threads run until none can go on before the time, or until the latch is open and none can go on now.
     *
     * @throws BlockedForRealError if the current thread shows no progress within the patience
     */
    void advance(long until, @Nullable CountDownLatch latch) {
        synchronized (advanceLock) {
            synchronized (this) {
                target = Math.max(until, now);
                stopLatch = latch;
                advancer = Thread.currentThread();
                stepsAtThisInstant = 0;
                switchThread();
            }
            awaitQuiet();
        }
    }

    private void awaitQuiet() {
        boolean interrupted = false;
        long lastProgress = System.nanoTime();
        try {
            while (current != null) {
                LockSupport.parkNanos(this, CHECK_INTERVAL);
                interrupted |= Thread.interrupted();
                if (progressed) {
                    progressed = false;
                    lastProgress = System.nanoTime();
                } else if (System.nanoTime() - lastProgress > Nanos.of(patience)) {
                    abandonCurrent();
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Goes on without a thread that is stuck. Should it come free, it rejoins at its next wait. */
    private synchronized void abandonCurrent() {
        SequencedThread stuck = current;
        if (stuck != null && stuck.thread != null && stuck.wait == Wait.NONE) {
            BlockedForRealError error = new BlockedForRealError(stuck.taskName, stuck.thread, patience);
            current = null;
            stuck.thread.interrupt();
            throw error;
        }
    }

    private void switchFrom(SequencedThread sequenced) {
        if (sequenced.equals(current)) {
            switchThread();
        }
    }

    private void countStep() {
        if (stepsAtThisInstant < MOST_STEPS_AT_ONE_INSTANT) {
            stepsAtThisInstant++;
            if (!progressed) {
                progressed = true;
            }
        }
    }

    private void switchThread() {
        SequencedThread next = firstRunnable();
        while (next == null && moveClock()) {
            stepsAtThisInstant = 0;
            next = firstRunnable();
        }
        countStep();
        current = next;
        Thread woken = next == null ? advancer : next.thread;
        if (!Thread.currentThread().equals(woken)) {
            LockSupport.unpark(woken);
        }
    }

    private @Nullable SequencedThread firstRunnable() {
        SequencedThread first = null;
        for (SequencedThread sequenced : threads) {
            if (sequenced.isRunnable(now) && (first == null || sequenced.goesBefore(first))) {
                first = sequenced;
            }
        }
        return first;
    }

    /** Moves to the next deadline, or to the target if that comes first, and says whether the clock moved. */
    private boolean moveClock() {
        long next = target;
        for (SequencedThread sequenced : threads) {
            if (sequenced.wait != Wait.NONE) {
                next = Math.min(next, sequenced.deadline);
            }
        }
        if (next == now || next == Nanos.NEVER || (stopLatch != null && stopLatch.getCount() == 0)) {
            return false;
        }
        now = next;
        return true;
    }

    private @Nullable SequencedThread find(Thread thread) {
        for (SequencedThread sequenced : threads) {
            if (thread.equals(sequenced.thread)) {
                return sequenced;
            }
        }
        return null;
    }
}
