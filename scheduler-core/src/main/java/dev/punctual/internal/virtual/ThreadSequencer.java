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
 * <p>Only the holder of the baton runs. When it waits it picks the next holder itself, which is often itself at a later
 * time, so a fire costs no switch of threads. Between drives nobody holds the baton and the clock stands still. Running
 * every task on the test's thread was turned down: a run could then not be left asleep while others go on.
 */
final class ThreadSequencer {

    static final Duration DEFAULT_PATIENCE = Duration.ofSeconds(10);

    private static final int SPINS_BEFORE_PARKING = 50;
    private static final long LOOK_INTERVAL = TimeUnit.MILLISECONDS.toNanos(50);

    /** Past this many steps at one instant the actors may be going in circles, so a step no longer shows progress. */
    private static final int MOST_STEPS_AT_ONE_INSTANT = 1_000_000;

    /** Admits one driver at a time. Taken before this object's lock. */
    private final Object drivers = new Object();

    // Guarded by this.
    private final List<SequencedThread> actors = new ArrayList<>();
    private long waits;
    private long target;
    private @Nullable CountDownLatch goal;
    private @Nullable Thread driver;

    // Written under the lock.
    private volatile long now;
    private volatile @Nullable SequencedThread holder;

    /** Set by any sign that the holder is getting on with things, and cleared by the driver. */
    private volatile boolean progressed;

    /** Since the clock moved or the drive began. Any thread counts, and a count that is lost does no harm. */
    private int stepsAtThisInstant;

    /** How long, in real time, the holder may show no progress. */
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

    synchronized void add(SequencedThread actor, Thread thread) {
        actor.thread = thread;
        actor.wait = Wait.START;
        actor.order = waits++;
        actors.add(actor);
    }

    synchronized void remove(SequencedThread actor) {
        actors.remove(actor);
        passOnFrom(actor);
    }

    /** Gives up the baton until the wait is over, and returns holding it. An interrupt is left in the thread's flag. */
    void await(SequencedThread self, Wait wait, long deadline, @Nullable CountDownLatch latch) {
        synchronized (this) {
            self.interrupted |= Thread.interrupted();
            self.wait = wait;
            self.deadline = deadline;
            self.latch = latch;
            self.order = waits++;
            passOnFrom(self);
        }
        receive(self);
    }

    /** Returns once the actor holds the baton. */
    void receive(SequencedThread self) {
        for (int spins = 0; !self.equals(holder); spins++) {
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
        SequencedThread actor = actorOn(thread);
        if (actor != null) {
            actor.permit = true;
        }
    }

    synchronized void interrupt(Thread thread) {
        SequencedThread actor = actorOn(thread);
        if (actor == null || actor.wait == Wait.NONE) {
            thread.interrupt();
        } else {
            actor.interrupted = true;
        }
    }

    /**
     * Lets the actors run until none can go on before the time, or until the latch is open and none can go on now.
     *
     * @throws BlockedForRealError if the holder shows no progress within the patience
     */
    void drive(long until, @Nullable CountDownLatch latch) {
        synchronized (drivers) {
            synchronized (this) {
                target = Math.max(until, now);
                goal = latch;
                driver = Thread.currentThread();
                stepsAtThisInstant = 0;
                passOn();
            }
            watchHolders();
        }
    }

    private void watchHolders() {
        boolean interrupted = false;
        long lastProgress = System.nanoTime();
        try {
            while (holder != null) {
                LockSupport.parkNanos(this, LOOK_INTERVAL);
                interrupted |= Thread.interrupted();
                if (progressed) {
                    progressed = false;
                    lastProgress = System.nanoTime();
                } else if (System.nanoTime() - lastProgress > Nanos.of(patience)) {
                    leaveHolderBehind();
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Takes the baton from a thread that is stuck. Should it come free, it rejoins at its next wait. */
    private synchronized void leaveHolderBehind() {
        SequencedThread stuck = holder;
        if (stuck != null && stuck.thread != null && stuck.wait == Wait.NONE) {
            BlockedForRealError error = new BlockedForRealError(stuck.taskName, stuck.thread, patience);
            holder = null;
            stuck.thread.interrupt();
            throw error;
        }
    }

    private void passOnFrom(SequencedThread actor) {
        if (actor.equals(holder)) {
            passOn();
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

    private void passOn() {
        SequencedThread next = firstToGoOn();
        while (next == null && moveClock()) {
            stepsAtThisInstant = 0;
            next = firstToGoOn();
        }
        countStep();
        holder = next;
        Thread woken = next == null ? driver : next.thread;
        if (!Thread.currentThread().equals(woken)) {
            LockSupport.unpark(woken);
        }
    }

    private @Nullable SequencedThread firstToGoOn() {
        SequencedThread first = null;
        for (SequencedThread actor : actors) {
            if (actor.canGoOn(now) && (first == null || actor.goesBefore(first))) {
                first = actor;
            }
        }
        return first;
    }

    /** Moves to the next deadline, or to the target if that comes first, and says whether the clock moved. */
    private boolean moveClock() {
        long next = target;
        for (SequencedThread actor : actors) {
            if (actor.wait != Wait.NONE) {
                next = Math.min(next, actor.deadline);
            }
        }
        if (next == now || next == Nanos.NEVER || (goal != null && goal.getCount() == 0)) {
            return false;
        }
        now = next;
        return true;
    }

    private @Nullable SequencedThread actorOn(Thread thread) {
        for (SequencedThread actor : actors) {
            if (thread.equals(actor.thread)) {
                return actor;
            }
        }
        return null;
    }
}
