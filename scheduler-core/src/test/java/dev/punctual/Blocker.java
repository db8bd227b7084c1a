package dev.punctual;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;

/** A task that holds its thread until it is released or interrupted. */
public final class Blocker implements Runnable {

    private final CountDownLatch started = new CountDownLatch(1);
    private final CountDownLatch released = new CountDownLatch(1);
    private final CompletableFuture<Boolean> interrupted = new CompletableFuture<>();
    private final AtomicInteger runs = new AtomicInteger();

    @Override
    public void run() {
        runs.incrementAndGet();
        started.countDown();
        try {
            released.await();
            interrupted.complete(Thread.interrupted());
        } catch (InterruptedException interrupt) {
            interrupted.complete(true);
        }
    }

    public void awaitStart() {
        Waits.await(started);
    }

    public void release() {
        released.countDown();
    }

    /** Waits for the first run to end. */
    public boolean wasInterrupted() {
        return Waits.result(interrupted);
    }

    public int runs() {
        return runs.get();
    }
}
