package dev.punctual.internal.engine;

import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.time.Timebase;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Whether runs may start, and how many are on a thread.
 *
 * <p>A task asks {@link #isOpen()} and calls {@link #enter()} under its own lock. So once starts are refused and every
 * task's lock has been taken once, the count can only fall.
 */
final class StartPermits {

    private final AtomicInteger onThreads = new AtomicInteger();
    private volatile boolean open = true;

    /** Guarded by itself. */
    private final List<Runnable> whenEmpty = new ArrayList<>();

    private volatile boolean awaited;

    // Guarded by this.
    private CountDownLatch reopened = new CountDownLatch(0);
    private boolean closedForGood;

    boolean isOpen() {
        return open;
    }

    synchronized void setOpen(boolean open) {
        if (open) {
            reopened.countDown();
        } else if (this.open && !closedForGood) {
            reopened = new CountDownLatch(1);
        }
        this.open = open;
    }

    /** Says that a stopped engine will not start again, which releases those that wait for that. */
    synchronized void neverReopen() {
        closedForGood = true;
        reopened.countDown();
    }

    /** Is {@link #enter()} for a caller with no lock. It waits while the engine is stopped, and fails if that is for good. */
    boolean enterWhenOpen(Timebase timebase) throws InterruptedException {
        while (true) {
            enter();
            if (open) {
                return true;
            }
            exit();
            CountDownLatch latch;
            synchronized (this) {
                if (closedForGood) {
                    return false;
                }
                latch = reopened;
            }
            timebase.await(latch, Nanos.NEVER);
        }
    }

    boolean isEmpty() {
        return onThreads.get() == 0;
    }

    void enter() {
        onThreads.incrementAndGet();
    }

    void exit() {
        if (onThreads.decrementAndGet() == 0 && awaited) {
            callBack();
        }
    }

    void whenEmpty(Runnable callback) {
        synchronized (whenEmpty) {
            whenEmpty.add(callback);
            awaited = true;
        }
        callBack();
    }

    private void callBack() {
        List<Runnable> callbacks;
        synchronized (whenEmpty) {
            // Since the caller saw none left, another run may have entered, just before starts were refused.
            if (!isEmpty()) {
                return;
            }
            callbacks = List.copyOf(whenEmpty);
            whenEmpty.clear();
            awaited = false;
        }
        callbacks.forEach(Runnable::run);
    }
}
