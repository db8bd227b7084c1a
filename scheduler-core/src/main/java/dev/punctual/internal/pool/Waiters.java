package dev.punctual.internal.pool;

import java.util.IdentityHashMap;
import java.util.concurrent.CountDownLatch;

/** The latches of unfinished jobs on which {@code get} was called. Guarded by the dispatcher. */
final class Waiters {

    private final IdentityHashMap<Job<?>, CountDownLatch> latches = new IdentityHashMap<>(2);

    CountDownLatch latchFor(Job<?> job) {
        if (job.isDone()) {
            return new CountDownLatch(0);
        }
        job.awaited = true;
        return latches.computeIfAbsent(job, unused -> new CountDownLatch(1));
    }

    void release(Job<?> job) {
        CountDownLatch latch = job.awaited ? latches.remove(job) : null;
        if (latch != null) {
            latch.countDown();
        }
    }
}
