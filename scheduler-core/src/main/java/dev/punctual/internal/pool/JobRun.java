package dev.punctual.internal.pool;

import dev.punctual.internal.log.Log;
import java.util.Objects;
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

    private boolean performed;

    void begin(Job<?> next) {
        job = next;
        work = next.begin(Thread.currentThread());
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
