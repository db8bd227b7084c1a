package dev.punctual.internal.engine;

import dev.punctual.internal.time.Nanos;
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

    TaskFuture(LiveTask task) {
        this.task = task;
    }

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
        return task.cancel(mayInterruptIfRunning);
    }

    @Override
    public boolean isCancelled() {
        return task.end.isCancelled();
    }

    @Override
    public boolean isDone() {
        return task.end.isReached();
    }

    @Override
    public @Nullable Void get() throws InterruptedException, ExecutionException {
        TaskEnd end = task.end;
        if (!end.isReached()) {
            task.context.timebase.await(latch(), Nanos.NEVER);
        }
        return outcomeOf(end);
    }

    @Override
    public @Nullable Void get(long timeout, TimeUnit unit)
            throws InterruptedException, ExecutionException, TimeoutException {
        TaskEnd end = task.end;
        if (!end.isReached() && !task.context.timebase.await(latch(), unit.toNanos(timeout))) {
            throw new TimeoutException(this + " has not ended");
        }
        return outcomeOf(end);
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
        return "Task '" + task.spec.name() + "'";
    }

    private CountDownLatch latch() {
        synchronized (task.owner) {
            return task.end.latch();
        }
    }

    private @Nullable Void outcomeOf(TaskEnd end) throws ExecutionException {
        if (end.isCancelled()) {
            throw new CancellationException(this + " was cancelled");
        }
        Throwable failure = end.failure();
        if (failure != null) {
            throw new ExecutionException(failure);
        }
        return null;
    }
}
