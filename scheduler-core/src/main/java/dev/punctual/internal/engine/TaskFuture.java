package dev.punctual.internal.engine;

import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.time.Timebase;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Delayed;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** The one future of a task's whole life. Its delay follows the next fire. */
final class TaskFuture implements ScheduledFuture<@Nullable Void> {

    private final Timebase timebase;

    /** Replaced only by a {@link Checkpoint}. */
    private volatile LiveTask task;

    TaskFuture(LiveTask task, Timebase timebase) {
        this.task = task;
        this.timebase = timebase;
    }

    LiveTask task() {
        return task;
    }

    void standFor(LiveTask successor) {
        task = successor;
    }

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
        return task.cancel(mayInterruptIfRunning);
    }

    @Override
    public boolean isCancelled() {
        return task.ending().isCancelled();
    }

    @Override
    public boolean isDone() {
        return task.ending().isReached();
    }

    @Override
    public @Nullable Void get() throws InterruptedException, ExecutionException {
        TaskEnd ending = task.ending();
        if (!ending.isReached()) {
            timebase.await(ending.latch, Nanos.NEVER);
        }
        return outcomeOf(ending);
    }

    @Override
    public @Nullable Void get(long timeout, TimeUnit unit)
            throws InterruptedException, ExecutionException, TimeoutException {
        TaskEnd ending = task.ending();
        if (!ending.isReached() && !timebase.await(ending.latch, unit.toNanos(timeout))) {
            throw new TimeoutException(this + " has not ended");
        }
        return outcomeOf(ending);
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

    private @Nullable Void outcomeOf(TaskEnd ending) throws ExecutionException {
        if (ending.isCancelled()) {
            throw new CancellationException(this + " was cancelled");
        }
        Throwable failure = ending.failure();
        if (failure != null) {
            throw new ExecutionException(failure);
        }
        return null;
    }
}
