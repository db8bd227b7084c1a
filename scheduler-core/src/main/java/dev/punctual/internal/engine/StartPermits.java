package dev.punctual.internal.engine;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Whether runs may start, and how many are on a thread.
 *
 * <p>A task asks {@link #isOpen()} and calls {@link #enter()} under its own lock. So once the gate is closed and every
 * task's lock has been taken once, the count can only fall.
 */
final class StartPermits {

    private final AtomicInteger onThreads = new AtomicInteger();
    private volatile boolean open = true;

    /** Guarded by itself. */
    private final List<Runnable> whenEmpty = new ArrayList<>();

    private volatile boolean awaited;

    boolean isOpen() {
        return open;
    }

    void setOpen(boolean open) {
        this.open = open;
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
            // Since the caller saw none left, another run may have entered, and then the gate closed behind it.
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
