package dev.punctual.internal.engine;

import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;

/** Whether and how a task has ended. Written under the task's lock, and published by the latch. */
final class TaskEnd {

    final CountDownLatch latch = new CountDownLatch(1);
    private boolean cancelled;
    private @Nullable Throwable failure;

    /** Ends the task unless it has ended, and says whether it did. */
    boolean reach(boolean byCancelling, @Nullable Throwable cause) {
        if (isReached()) {
            return false;
        }
        cancelled = byCancelling;
        failure = cause;
        latch.countDown();
        return true;
    }

    boolean isReached() {
        return latch.getCount() == 0;
    }

    boolean isCancelled() {
        return isReached() && cancelled;
    }

    @Nullable
    Throwable failure() {
        return failure;
    }
}
