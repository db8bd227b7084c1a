package dev.punctual.internal.engine;

import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.time.Timebase;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Delayed;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** The one future of a task's whole life. Its delay follows the next fire. */
final class TaskFuture implements ScheduledFuture<@Nullable Void> {

    private final LiveTask task;
    private final Timebase timebase;

    // Written under the task's lock; the latch publishes the other two.
    private volatile CountDownLatch done = new CountDownLatch(1);
    private boolean cancelled;
    private @Nullable Throwable failure;

    TaskFuture(LiveTask task, Timebase timebase) {
        this.task = task;
        this.timebase = timebase;
    }

    /** Ends the future unless it has ended, and says whether it did. */
    boolean end(boolean asCancelled, @Nullable Throwable cause) {
        if (isDone()) {
            return false;
        }
        cancelled = asCancelled;
        failure = cause;
        done.countDown();
        return true;
    }

    /** For virtual time, which takes a task back to its beginning between tests. */
    void reopen() {
        if (isDone()) {
            done = new CountDownLatch(1);
        }
    }

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
        return task.cancel(mayInterruptIfRunning);
    }

    @Override
    public boolean isCancelled() {
        return isDone() && cancelled;
    }

    @Override
    public boolean isDone() {
        return done.getCount() == 0;
    }

    @Override
    public @Nullable Void get() throws InterruptedException, ExecutionException {
        if (!isDone()) {
            timebase.await(done, Nanos.NEVER);
        }
        return outcome();
    }

    @Override
    public @Nullable Void get(long timeout, TimeUnit unit)
            throws InterruptedException, ExecutionException, TimeoutException {
        if (!isDone() && !timebase.await(done, unit.toNanos(timeout))) {
            throw new TimeoutException("Task '" + task.name() + "' has not ended");
        }
        return outcome();
    }

    @Override
    public long getDelay(TimeUnit unit) {
        return unit.convert(task.nanosToNextFire(), TimeUnit.NANOSECONDS);
    }

    @Override
    public int compareTo(Delayed other) {
        return equals(other) ? 0 : Long.compare(getDelay(TimeUnit.NANOSECONDS), other.getDelay(TimeUnit.NANOSECONDS));
    }

    @Override
    public String toString() {
        return "Task '" + task.name() + "'";
    }

    private @Nullable Void outcome() throws ExecutionException {
        if (cancelled) {
            throw new CancellationException("Task '" + task.name() + "' was cancelled");
        }
        if (failure != null) {
            throw new ExecutionException(failure);
        }
        return null;
    }
}
