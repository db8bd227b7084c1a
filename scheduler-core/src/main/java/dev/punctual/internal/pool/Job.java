package dev.punctual.internal.pool;

import dev.punctual.internal.queue.QueueEntry;
import dev.punctual.internal.time.Nanos;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Delayed;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * A task's queue entry and its future, in one object of 48 bytes.
 *
 * <p>Every change of state happens under the dispatcher's lock, which scheduling and cancelling need anyway, so there is
 * no race of its own between cancel and fire. To stay small, one field serves each phase in turn, and the rare threads
 * that wait for the outcome are kept by the {@link JobOutcomes}.
 */
abstract class Job<V extends @Nullable Object> extends QueueEntry implements RunnableScheduledFuture<V> {

    private static final byte WAITING = 0;
    private static final byte RUNNING = 1;
    private static final byte SUCCEEDED = 2;
    private static final byte FAILED = 3;
    private static final byte CANCELLED = 4;

    /** Whether {@link JobOutcomes} has a latch for this job. Guarded by the dispatcher. */
    boolean awaited;

    final Dispatcher dispatcher;

    /** Written under the dispatcher's lock, after {@link #payload}. Anyone may read it. */
    private volatile byte phase;

    /** The work, then the {@link JobRun} that runs it, then the outcome. Guarded by the dispatcher until the job is done. */
    private @Nullable Object payload;

    Job(Dispatcher dispatcher, Object work) {
        this.dispatcher = dispatcher;
        this.payload = Objects.requireNonNull(work, "The task is null");
    }

    /** Runs the work that {@link #begin} returned. Foreign code. */
    abstract @Nullable Object perform(Object work) throws Exception;

    /** Returns the line to log if the work throws, or null if the future is enough. */
    @Nullable
    String failureMessage() {
        return null;
    }

    final boolean isWaiting() {
        return phase == WAITING;
    }

    /** Returns the work of a waiting job, or the job itself if the work is no {@code Runnable}. */
    final Runnable work() {
        return payload instanceof Runnable work ? work : this;
    }

    final @Nullable JobRun currentRun() {
        return phase == RUNNING ? (JobRun) payload : null;
    }

    /** A wake-up has no outcome, and so no phases. */
    final Object begin(JobRun run) {
        Object work = Objects.requireNonNull(payload);
        if (this instanceof Wakeup wakeup) {
            wakeup.takenBy = run;
            wakeup.nextDeadline = Nanos.NEVER;
        } else {
            enter(RUNNING, run);
        }
        return work;
    }

    final void waitAgain(Object work) {
        enter(WAITING, work);
    }

    final void complete(@Nullable Object outcome, boolean failed) {
        enter(failed ? FAILED : SUCCEEDED, outcome);
    }

    final void markCancelled() {
        enter(CANCELLED, null);
    }

    /** Runs the task in the calling thread, unless it has begun or was cancelled. */
    @Override
    public final void run() {
        JobRun run = new JobRun();
        if (dispatcher.claim(this, run)) {
            run.perform();
            dispatcher.release(run);
            // As with a FutureTask, the interrupt of a cancel arrives before this method returns.
            while (run.isInterruptPending()) {
                Thread.yield();
            }
        }
    }

    @Override
    public final boolean cancel(boolean mayInterruptIfRunning) {
        return !isDone() && dispatcher.cancel(this, mayInterruptIfRunning);
    }

    @Override
    public final boolean isCancelled() {
        return phase == CANCELLED;
    }

    @Override
    public final boolean isDone() {
        return phase > RUNNING;
    }

    @Override
    public boolean isPeriodic() {
        return false;
    }

    @Override
    public final V get() throws InterruptedException, ExecutionException {
        if (!isDone()) {
            dispatcher.await(this, Nanos.NEVER);
        }
        return outcome();
    }

    @Override
    public final V get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        long nanos = unit.toNanos(timeout);
        if (!isDone() && !dispatcher.await(this, nanos)) {
            throw new TimeoutException("The task was not done within " + timeout + " " + unit);
        }
        return outcome();
    }

    @Override
    public final long getDelay(TimeUnit unit) {
        return unit.convert(dispatcher.reader.delayOf(this), TimeUnit.NANOSECONDS);
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public final int compareTo(Delayed other) {
        if (other instanceof Job<?> job && job.dispatcher == dispatcher) {
            return dispatcher.reader.compare(this, job);
        }
        return Long.compare(getDelay(TimeUnit.NANOSECONDS), other.getDelay(TimeUnit.NANOSECONDS));
    }

    private void enter(byte next, @Nullable Object nextPayload) {
        payload = nextPayload;
        phase = next;
    }

    @SuppressWarnings({"unchecked", "NullAway"}) // The payload is what the task returned, so it is a V.
    private V outcome() throws ExecutionException {
        return switch (phase) {
            case SUCCEEDED -> (V) payload;
            case FAILED -> throw new ExecutionException((Throwable) payload);
            default -> throw new CancellationException("The task was cancelled");
        };
    }

    static final class OfCallable<V extends @Nullable Object> extends Job<V> {

        OfCallable(Dispatcher dispatcher, Callable<V> work) {
            super(dispatcher, work);
        }

        @Override
        @Nullable
        Object perform(Object work) throws Exception {
            return ((Callable<?>) work).call();
        }
    }

    static class OfRunnable extends Job<@Nullable Void> {

        OfRunnable(Dispatcher dispatcher, Runnable work) {
            super(dispatcher, work);
        }

        @Override
        final @Nullable Object perform(Object work) {
            ((Runnable) work).run();
            return null;
        }
    }

    /** Work for the pool's {@link JobRunner}. */
    static final class OfRunner extends Job<@Nullable Void> {

        OfRunner(Dispatcher dispatcher, Object work) {
            super(dispatcher, work);
        }

        @Override
        @SuppressWarnings("unchecked") // Pool.run took the work and the runner together.
        @Nullable
        Object perform(Object work) throws Exception {
            ((JobRunner<Object>) dispatcher.runner()).run(work, deadline(), this);
            return null;
        }
    }

    /** Work whose outcome nobody reads. */
    static final class Unobserved extends OfRunnable {

        Unobserved(Dispatcher dispatcher, Runnable work) {
            super(dispatcher, work);
        }

        @Override
        String failureMessage() {
            return "A task failed";
        }
    }

    static final class Periodic extends OfRunnable {

        private final long period;
        private final boolean fixedRate;

        Periodic(Dispatcher dispatcher, Runnable work, long period, boolean fixedRate) {
            super(dispatcher, work);
            this.period = period;
            this.fixedRate = fixedRate;
        }

        long nextDeadline(long endOfRun) {
            return Nanos.plus(fixedRate ? deadline() : endOfRun, period);
        }

        @Override
        public boolean isPeriodic() {
            return true;
        }

        @Override
        String failureMessage() {
            return "A periodic task failed, and will not run again";
        }
    }
}
