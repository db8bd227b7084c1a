package dev.punctual.spring.internal.cluster.claim;

import java.util.concurrent.CountDownLatch;

/** A task's body that stays until it is released or interrupted. */
final class Hold implements Runnable {

    private final CountDownLatch released = new CountDownLatch(1);
    private volatile boolean entered;
    private volatile boolean interrupted;

    @Override
    public void run() {
        entered = true;
        try {
            released.await();
        } catch (InterruptedException interrupt) {
            interrupted = true;
            // As a polite task does, which must not keep the claim from being released.
            Thread.currentThread().interrupt();
            throw new IllegalStateException("interrupted", interrupt);
        }
    }

    void awaitEntry() {
        Eventually.until(() -> entered);
    }

    void release() {
        released.countDown();
    }

    boolean wasInterrupted() {
        return interrupted;
    }
}
