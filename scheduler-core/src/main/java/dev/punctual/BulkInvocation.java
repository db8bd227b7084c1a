package dev.punctual;

import dev.punctual.internal.pool.Pool;
import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.time.Timebase;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * One call of {@code invokeAll} or {@code invokeAny}. The JDK's {@code AbstractExecutorService} has both, but waits in
 * ways that virtual time cannot see.
 */
final class BulkInvocation<T extends @Nullable Object> {

    private final Pool pool;
    private final Timebase timebase;
    private final List<Callable<T>> tasks;
    private final List<Future<T>> futures = new ArrayList<>();

    BulkInvocation(Pool pool, Timebase timebase, Collection<? extends Callable<T>> tasks) {
        this.pool = pool;
        this.timebase = timebase;
        this.tasks = List.copyOf(tasks);
    }

    List<Future<T>> all(long deadline) throws InterruptedException {
        try {
            tasks.forEach(this::submit);
            for (Future<T> future : futures) {
                if (!awaitDone(future, deadline)) {
                    break;
                }
            }
            return futures;
        } finally {
            cancelTheRest();
        }
    }

    T any(long deadline) throws InterruptedException, ExecutionException, TimeoutException {
        if (tasks.isEmpty()) {
            throw new IllegalArgumentException("invokeAny needs at least one task");
        }
        Race race = new Race();
        try {
            tasks.forEach(task -> submit(() -> race.enter(task)));
            if (!timebase.await(race.decided, timeLeft(deadline))) {
                throw new TimeoutException("No task succeeded in time");
            }
            return race.winner.get();
        } finally {
            cancelTheRest();
        }
    }

    private void submit(Callable<T> task) {
        futures.add(pool.call(timebase.nanoTime(), task));
    }

    private boolean awaitDone(Future<T> future, long deadline) throws InterruptedException {
        try {
            future.get(timeLeft(deadline), TimeUnit.NANOSECONDS);
            return true;
        } catch (ExecutionException | CancellationException keptInTheFuture) {
            return true;
        } catch (TimeoutException late) {
            return false;
        }
    }

    private long timeLeft(long deadline) {
        return deadline == Nanos.NEVER ? Nanos.NEVER : Nanos.minus(deadline, timebase.nanoTime());
    }

    /** Goes backwards, so that a worker freed by an interrupt does not begin a task that is about to be cancelled. */
    private void cancelTheRest() {
        for (int index = futures.size() - 1; index >= 0; index--) {
            futures.get(index).cancel(true);
        }
    }

    /** Decided by the first success or the last failure. */
    private final class Race {

        private final CountDownLatch decided = new CountDownLatch(1);
        private final CompletableFuture<T> winner = new CompletableFuture<>();
        private final AtomicInteger failures = new AtomicInteger();

        T enter(Callable<T> task) throws Exception {
            try {
                T result = task.call();
                winner.complete(result);
                return result;
            } catch (Throwable failure) {
                if (failures.incrementAndGet() == tasks.size()) {
                    // Wrapped, or get() would rethrow a task's CancellationException as its own.
                    winner.completeExceptionally(new CompletionException(failure));
                }
                throw failure;
            } finally {
                if (winner.isDone()) {
                    decided.countDown();
                }
            }
        }
    }
}
