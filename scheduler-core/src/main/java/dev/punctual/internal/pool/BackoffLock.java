package dev.punctual.internal.pool;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A lock for sections of some tens of nanoseconds. It is neither reentrant nor fair, and allocates nothing.
 *
 * <p>A thread that finds it taken spins, as the holder is about to leave. But two threads that come back for it without
 * pause would spend most of their time passing the queue's cache lines to and fro. So after a streak of collisions one
 * of them naps, and the other runs alone at full speed. Nobody wakes a napper, which makes unlocking a plain store. The
 * JDK's locks wake a waiter at each release, and cost several times as much under that load.
 *
 * <p>Naps are in real time whatever the timebase: the holder never waits for anything, so it is always about to leave.
 */
final class BackoffLock {

    private static final int SPINS = 200;
    private static final int TOLERATED_COLLISIONS = 16;

    /** Collisions closer together than this are a streak. */
    private static final long STREAK_GAP_NANOS = 5_000;

    private static final long NAP_NANOS = 50_000;
    private static final long LONGEST_NAP_NANOS = 10_000_000;

    private static final VarHandle HELD = heldHandle();

    private volatile boolean held;

    // Hints, which any thread reads and writes with no ordering. A lost update only moves a nap.
    private long lastCollision;
    private int streak;

    /** Takes the lock, and gives way if it is in constant demand. */
    void lock() {
        if (!tryLock()) {
            if (isInConstantDemand()) {
                LockSupport.parkNanos(this, NAP_NANOS);
            }
            lockPromptly();
        }
    }

    /** Takes the lock without giving way, for a thread that may have a task to start. */
    void lockPromptly() {
        long nap = NAP_NANOS;
        while (!tryLock() && !spinForLock()) {
            // The holder has lost its core, or is at something long. Naps lengthen so that a crowd leaves it a core.
            LockSupport.parkNanos(this, nap);
            nap = Math.min(nap + nap / 4, LONGEST_NAP_NANOS);
        }
    }

    void unlock() {
        HELD.setRelease(this, false);
    }

    <T extends @Nullable Object> T get(Supplier<T> section) {
        lock();
        try {
            return section.get();
        } finally {
            unlock();
        }
    }

    void run(Runnable section) {
        lock();
        try {
            section.run();
        } finally {
            unlock();
        }
    }

    private boolean tryLock() {
        return HELD.compareAndSet(this, false, true);
    }

    private boolean spinForLock() {
        for (int spin = 0; spin < SPINS; spin++) {
            Thread.onSpinWait();
            if (!held && tryLock()) {
                return true;
            }
        }
        return false;
    }

    private boolean isInConstantDemand() {
        long now = System.nanoTime();
        streak = now - lastCollision < STREAK_GAP_NANOS ? streak + 1 : 0;
        lastCollision = now;
        return streak > TOLERATED_COLLISIONS;
    }

    private static VarHandle heldHandle() {
        try {
            return MethodHandles.lookup().findVarHandle(BackoffLock.class, "held", boolean.class);
        } catch (ReflectiveOperationException impossible) {
            throw new LinkageError("BackoffLock has lost a field", impossible);
        }
    }
}
