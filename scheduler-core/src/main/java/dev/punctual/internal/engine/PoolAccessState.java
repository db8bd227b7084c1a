package dev.punctual.internal.engine;

import dev.punctual.internal.time.Nanos;
import java.util.concurrent.atomic.AtomicInteger;

/** What the {@link PoolAccess}s of one engine have in common: since when they are open, and how many are in use. */
final class PoolAccessState {

    final EngineContext shared;
    final TaskPools lanes;

    private final Runnable onLeave;
    private final AtomicInteger inUse = new AtomicInteger();

    // Monotonic times, written by whoever starts or readies the engine.
    private volatile long startedAt;
    private volatile long readyAt = Nanos.NEVER;
    private volatile boolean closed;

    PoolAccessState(EngineContext shared, TaskPools lanes, Runnable onLeave) {
        this.shared = shared;
        this.lanes = lanes;
        this.onLeave = onLeave;
    }

    void started() {
        startedAt = shared.timebase().nanoTime();
    }

    void ready() {
        readyAt = Math.min(readyAt, shared.timebase().nanoTime());
    }

    void close() {
        closed = true;
    }

    boolean isOpen() {
        return !closed && shared.gate().isOpen();
    }

    long openedAt(boolean awaitsReady) {
        return isOpen() ? Math.max(startedAt, awaitsReady ? readyAt : 0) : Nanos.NEVER;
    }

    boolean areInUse() {
        return inUse.get() > 0;
    }

    /** Counts itself in before it looks, so whoever closes and then counts cannot miss it. */
    boolean whileOpen(Runnable work) {
        inUse.incrementAndGet();
        shared.gate().enter();
        try {
            boolean open = isOpen();
            if (open) {
                work.run();
            }
            return open;
        } finally {
            shared.gate().exit();
            if (inUse.decrementAndGet() == 0 && closed) {
                onLeave.run();
            }
        }
    }
}
