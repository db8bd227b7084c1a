package dev.punctual.spring.internal.registration;

import java.util.concurrent.Delayed;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Passes every call on to another future. */
abstract class ForwardingFuture implements ScheduledFuture<@Nullable Object> {

    abstract ScheduledFuture<?> delegate();

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
        return delegate().cancel(mayInterruptIfRunning);
    }

    @Override
    public boolean isCancelled() {
        return delegate().isCancelled();
    }

    @Override
    public boolean isDone() {
        return delegate().isDone();
    }

    @Override
    public @Nullable Object get() throws InterruptedException, ExecutionException {
        return delegate().get();
    }

    @Override
    public @Nullable Object get(long timeout, TimeUnit unit)
            throws InterruptedException, ExecutionException, TimeoutException {
        return delegate().get(timeout, unit);
    }

    @Override
    public long getDelay(TimeUnit unit) {
        return delegate().getDelay(unit);
    }

    @Override
    public int compareTo(Delayed other) {
        return equals(other) ? 0 : delegate().compareTo(other);
    }
}
