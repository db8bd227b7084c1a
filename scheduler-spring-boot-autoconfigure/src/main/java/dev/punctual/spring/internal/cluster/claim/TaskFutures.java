package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.engine.Work;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Delayed;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The futures that were handed out for one name: one as a rule, but a prototype bean has a task for each instance. A
 * fire still runs once, with the work of the oldest. Cancelling takes this replica out, and leaves the row to the others.
 */
final class TaskFutures {

    private final List<Registration> live = new CopyOnWriteArrayList<>();
    private final LongSupplier nanosToNextFire;
    private final Runnable interruptRun;
    private final Runnable whenNoneIsLeft;

    TaskFutures(LongSupplier nanosToNextFire, Runnable interruptRun, Runnable whenNoneIsLeft) {
        this.nanosToNextFire = nanosToNextFire;
        this.interruptRun = interruptRun;
        this.whenNoneIsLeft = whenNoneIsLeft;
    }

    ScheduledFuture<?> add(Work work) {
        Registration registration = new Registration(work);
        live.add(registration);
        return registration;
    }

    int count() {
        return live.size();
    }

    boolean isLive() {
        return !live.isEmpty();
    }

    /** Returns what a fire is to run, unless all have been cancelled. */
    @Nullable
    Work work() {
        Iterator<Registration> oldestFirst = live.iterator();
        return oldestFirst.hasNext() ? oldestFirst.next().work : null;
    }

    /** Ends the futures of a one-time task that has had its run, on whichever replica. Says whether there were any. */
    boolean finish(@Nullable Throwable failure) {
        boolean hadAny = isLive();
        for (Registration registration : live) {
            if (failure == null ? registration.complete(null) : registration.completeExceptionally(failure)) {
                registration.leave();
            }
        }
        return hadAny;
    }

    void cancelAll() {
        live.forEach(registration -> registration.cancel(false));
    }

    private final class Registration extends CompletableFuture<@Nullable Void>
            implements ScheduledFuture<@Nullable Void> {

        private final Work work;

        Registration(Work work) {
            this.work = work;
        }

        @Override
        public boolean cancel(boolean mayInterruptIfRunning) {
            if (isDone() || !super.cancel(mayInterruptIfRunning)) {
                return false;
            }
            boolean inUse = work.equals(work());
            leave();
            if (mayInterruptIfRunning && inUse) {
                interruptRun.run();
            }
            return true;
        }

        private void leave() {
            if (live.remove(this) && live.isEmpty()) {
                whenNoneIsLeft.run();
            }
        }

        @Override
        public long getDelay(TimeUnit unit) {
            return isDone() ? 0 : unit.convert(nanosToNextFire.getAsLong(), TimeUnit.NANOSECONDS);
        }

        @Override
        public int compareTo(Delayed other) {
            return equals(other)
                    ? 0
                    : Long.compare(getDelay(TimeUnit.NANOSECONDS), other.getDelay(TimeUnit.NANOSECONDS));
        }
    }
}
