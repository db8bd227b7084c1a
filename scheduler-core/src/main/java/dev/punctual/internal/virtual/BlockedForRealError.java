package dev.punctual.internal.virtual;

import dev.punctual.internal.log.Log;
import dev.punctual.internal.log.Stacks;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Fails a test whose task is stuck in real time. Its cause carries the stack of the task's thread. */
final class BlockedForRealError extends AssertionError {

    private static final long serialVersionUID = 1L;

    BlockedForRealError(@Nullable String taskName, Thread thread, Duration patience) {
        super(
                ("%s has held virtual time up for %s of real time, at %s. To spend time, call VirtualTime.sleep;"
                                + " if the work is just slow, raise VirtualTime.setRealTimeLimit.")
                        .formatted(
                                taskName == null ? "A task" : "Task '" + taskName + "'",
                                Log.brief(patience),
                                Stacks.where(thread)),
                stackOf(thread));
    }

    private static Throwable stackOf(Thread thread) {
        Throwable stack = new Throwable("The stack of thread " + thread.getName());
        stack.setStackTrace(thread.getStackTrace());
        return stack;
    }
}
