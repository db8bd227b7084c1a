package dev.punctual.internal.pool;

import dev.punctual.internal.log.Log;
import dev.punctual.internal.time.Timebase;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Carries a job out of the lock and its outcome back in. It belongs to one thread and is used again and again, so that
 * recording an outcome allocates nothing, not even for an {@link OutOfMemoryError}.
 */
final class JobRun {

    @Nullable
    Job<?> job;

    @Nullable
    Object work;

    @Nullable
    Object outcome;

    boolean failed;

    /** When a worker took the job, on the monotonic clock. */
    long beganAt;

    private boolean performed;

    /** Written under the dispatcher's lock. */
    private @Nullable Thread thread;

    /** Interrupts that were promised under the dispatcher's lock, and have yet to be sent outside it. */
    private final AtomicInteger pendingInterrupts = new AtomicInteger();

    void begin(Job<?> next) {
        job = next;
        if (thread == null) {
            thread = Thread.currentThread();
        }
        work = next.begin(this);
    }

    /** Says whether the calling thread is inside this job. */
    @SuppressWarnings("ReferenceEquality")
    boolean isPerforming(Job<?> candidate) {
        return thread == Thread.currentThread() && job == candidate;
    }

    /** Keeps the thread from another job until the caller has sent an interrupt. Call under the dispatcher's lock. */
    void expectInterrupt() {
        pendingInterrupts.incrementAndGet();
    }

    boolean expectInterruptIfRunning() {
        if (job != null) {
            expectInterrupt();
        }
        return job != null;
    }

    boolean isInterruptPending() {
        return pendingInterrupts.get() > 0;
    }

    /** Sends an expected interrupt. It may block, so call it outside the lock. */
    void interrupt(Timebase timebase) {
        Thread target = Objects.requireNonNull(thread);
        try {
            timebase.interrupt(target);
        } finally {
            pendingInterrupts.decrementAndGet();
            timebase.unpark(target);
        }
    }

    boolean isPending() {
        return job != null && !performed;
    }

    void perform() {
        Job<?> current = Objects.requireNonNull(job);
        performed = true;
        try {
            outcome = current.perform(Objects.requireNonNull(work));
        } catch (Throwable failure) {
            outcome = failure;
            failed = true;
            String message = current.failureMessage();
            if (message != null && !current.isCancelled()) {
                Log.error(message, failure);
            }
        }
    }

    void clear() {
        job = null;
        work = null;
        outcome = null;
        failed = false;
        performed = false;
    }
}
