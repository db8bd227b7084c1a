package dev.punctual.internal.engine;

import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;

/** Whether and how a task has ended. Written under the task's lock, and published by {@code reached}. */
final class TaskEnd {

    private volatile boolean reached;

    /** Made when someone waits, which for most tasks is never. */
    private @Nullable CountDownLatch latch;

    private boolean cancelled;
    private @Nullable Throwable failure;

    /** Ends the task unless it has ended, and says whether it did. */
    boolean reach(boolean byCancelling, @Nullable Throwable cause) {
        if (isReached()) {
            return false;
        }
        cancelled = byCancelling;
        failure = cause;
        reached = true;
        if (latch != null) {
            latch.countDown();
        }
        return true;
    }

    /** Returns a latch that opens at the end. Call under the task's lock. */
    CountDownLatch latch() {
        if (latch == null) {
            latch = new CountDownLatch(reached ? 0 : 1);
        }
        return latch;
    }

    boolean isReached() {
        return reached;
    }

    boolean isCancelled() {
        return isReached() && cancelled;
    }

    @Nullable
    Throwable failure() {
        return failure;
    }
}
