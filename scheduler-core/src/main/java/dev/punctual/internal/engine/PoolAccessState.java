package dev.punctual.internal.engine;

import dev.punctual.internal.time.Nanos;
import java.util.concurrent.atomic.AtomicInteger;

/** What the {@link PoolAccess}s of one engine have in common: since when they are open, and how many are in use. */
final class PoolAccessState {

    final EngineContext context;
    final TaskPools pools;

    private final Runnable onLeave;
    private final AtomicInteger inUse = new AtomicInteger();

    // Monotonic times, written by whoever starts or readies the engine.
    private volatile long startedAt;
    private volatile long readyAt = Nanos.NEVER;
    private volatile boolean closed;

    PoolAccessState(EngineContext context, TaskPools pools, Runnable onLeave) {
        this.context = context;
        this.pools = pools;
        this.onLeave = onLeave;
    }

    void started() {
        startedAt = context.timebase.nanoTime();
    }

    void ready() {
        readyAt = Math.min(readyAt, context.timebase.nanoTime());
    }

    void close() {
        closed = true;
    }

    boolean isOpen() {
        return !closed && context.permits.isOpen();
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
        context.permits.enter();
        try {
            boolean open = isOpen();
            if (open) {
                work.run();
            }
            return open;
        } finally {
            context.permits.exit();
            if (inUse.decrementAndGet() == 0 && closed) {
                onLeave.run();
            }
        }
    }
}
