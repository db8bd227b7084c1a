package dev.punctual.internal.engine;

import dev.punctual.internal.rules.TaskState;
import dev.punctual.internal.time.Nanos;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Delayed;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** The one future of a task's whole life. Its delay follows the next fire. Its end is written under the task's lock. */
final class TaskFuture implements ScheduledFuture<@Nullable Void> {

    private final TaskDriver task;

    /** Publishes the two fields that follow. */
    private volatile boolean done;

    private boolean cancelled;
    private @Nullable Throwable failure;

    /** Made when someone waits, which for most tasks is never. */
    private @Nullable CountDownLatch latch;

    TaskFuture(TaskDriver task) {
        this.task = task;
    }

    /** Ends the future unless it has ended, and says whether it did. */
    boolean end(boolean byCancelling, @Nullable Throwable cause) {
        if (done) {
            return false;
        }
        cancelled = byCancelling;
        failure = cause;
        done = true;
        if (latch != null) {
            latch.countDown();
        }
        return true;
    }

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
        return task.cancel(mayInterruptIfRunning);
    }

    @Override
    public boolean isCancelled() {
        return done && cancelled;
    }

    @Override
    public boolean isDone() {
        return done;
    }

    @Override
    public @Nullable Void get() throws InterruptedException, ExecutionException {
        if (!done) {
            task.context.timebase.await(latch(), Nanos.NEVER);
        }
        return outcome();
    }

    @Override
    public @Nullable Void get(long timeout, TimeUnit unit)
            throws InterruptedException, ExecutionException, TimeoutException {
        if (!done && !task.context.timebase.await(latch(), unit.toNanos(timeout))) {
            throw new TimeoutException(this + " has not ended");
        }
        return outcome();
    }

    @Override
    public long getDelay(TimeUnit unit) {
        return unit.convert(task.read(TaskState::nanosToNextFire), TimeUnit.NANOSECONDS);
    }

    @Override
    public int compareTo(Delayed other) {
        return equals(other) ? 0 : Long.compare(getDelay(TimeUnit.NANOSECONDS), other.getDelay(TimeUnit.NANOSECONDS));
    }

    @Override
    public String toString() {
        return "Task '" + task.spec.name() + "'";
    }

    private CountDownLatch latch() {
        synchronized (task.owner) {
            if (latch == null) {
                latch = new CountDownLatch(done ? 0 : 1);
            }
            return latch;
        }
    }

    private @Nullable Void outcome() throws ExecutionException {
        if (cancelled) {
            throw new CancellationException(this + " was cancelled");
        }
        if (failure != null) {
            throw new ExecutionException(failure);
        }
        return null;
    }
}
