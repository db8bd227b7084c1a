package dev.punctual.internal.pool;

import dev.punctual.internal.queue.DeadlineQueue;
import dev.punctual.internal.queue.QueueEntry;
import dev.punctual.internal.time.Nanos;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Accounts for the time in which due tasks wait because the pool is saturated, that is, has no thread to spare.
 *
 * <p>No thread notices a task becoming due while all are busy. The time is worked out afterwards from the first
 * deadline in the queue, so the dispatcher calls {@link #countUntil} before each change to it.
 */
final class Saturation {

    private final DeadlineQueue<Job<?>> queue;

    /** {@link Nanos#NEVER} while there is a thread to spare. Written under the dispatcher's lock; anyone may read. */
    private volatile long saturatedSince = Nanos.NEVER;

    /** Written under the dispatcher's lock, so with no need of a fence; anyone may read. */
    private final AtomicLong waited = new AtomicLong();

    /** Guarded by the dispatcher, as is the field below. */
    private long countedUntil;

    /** The latest time at which no task is known to have been waiting. */
    private long lastClear;

    Saturation(DeadlineQueue<Job<?>> queue) {
        this.queue = queue;
    }

    boolean isSaturated() {
        return saturatedSince != Nanos.NEVER;
    }

    long saturatedSince() {
        return saturatedSince;
    }

    void begin(long now) {
        if (!isSaturated()) {
            saturatedSince = now;
            countedUntil = now;
            lastClear = now;
        }
    }

    void end() {
        if (isSaturated()) {
            saturatedSince = Nanos.NEVER;
        }
    }

    /** Is for a place in the pool that has come free: a due task takes it at once, and then the pool was never idle. */
    void endUnlessDue(long now) {
        if (queue.peekDue(now) == null) {
            end();
        }
    }

    void countUntil(long now) {
        if (!isSaturated() || now < countedUntil) {
            return;
        }
        QueueEntry oldest = queue.peekDue(now);
        if (oldest == null) {
            lastClear = now;
        } else {
            waited.setRelease(waited.get() + now - Math.max(oldest.deadline(), countedUntil));
        }
        countedUntil = now;
    }

    long waited() {
        return waited.get();
    }

    /**
     * Returns when the oldest task began to wait for a thread, or the soonest that one may. A task that is queued with
     * a deadline long past, as when it catches up, has not waited all that time.
     */
    long waitStart() {
        return isSaturated() ? Math.max(queue.earliest(), lastClear) : Nanos.NEVER;
    }
}
