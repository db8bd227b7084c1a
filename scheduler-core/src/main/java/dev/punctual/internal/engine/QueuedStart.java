package dev.punctual.internal.engine;

import dev.punctual.internal.log.Log;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.time.Nanos;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * A task's place in the queue, and what a worker does on reaching it: the steps of an attempt that call foreign code, and
 * so hold no lock. One that its task has replaced does nothing.
 */
final class QueuedStart implements NamedRunnable {

    private static final long WAIT_FOR_MEMORY = Nanos.SECOND / 10;

    final QueuedTask task;
    final long deadline;
    final long order;

    /** Guarded by the lock of the task's name. */
    @Nullable
    Future<?> timer;

    // Touched only by the worker, which needs them to carry on after a fault.
    private @Nullable Attempt attempt;
    private @Nullable WorkResult result;
    private boolean made;

    QueuedStart(QueuedTask task, long deadline) {
        this.task = task;
        this.deadline = deadline;
        this.order = task.context.queueings.incrementAndGet();
    }

    @Override
    public String taskName() {
        return task.spec.name();
    }

    @Override
    public void run() {
        try {
            Attempt claimed = task.claim(this);
            if (claimed != null) {
                task.owner.announce(claimed);
                made = true;
                result = claimed.make();
                Thread.interrupted();
                finish(claimed);
            }
            task.askTrigger();
        } catch (Throwable fault) {
            recover(fault);
            Log.error("Task '" + taskName() + "' met an error outside its work, and goes on.", fault);
        } finally {
            if (attempt != null) {
                task.context.permits.exit();
            }
        }
    }

    /** Call under the lock of the task's name. */
    void enter(Attempt begun) {
        task.context.permits.enter();
        attempt = begun;
    }

    private void finish(Attempt claimed) {
        if (result != null) {
            task.conclude(claimed, result);
        } else {
            task.follow(claimed);
        }
    }

    /** Memory ran out, or the application's clock threw. The task must not be left running or unplanned. */
    private void recover(Throwable fault) {
        while (true) {
            try {
                if (attempt != null && made) {
                    task.conclude(
                            attempt, result != null ? result : new WorkResult(Outcome.FAILURE, fault, true, false));
                }
                task.recover(attempt);
                return;
            } catch (OutOfMemoryError stillShort) {
                task.context.timebase.parkUntil(task.context.timebase.nanoTime() + WAIT_FOR_MEMORY);
            } catch (RuntimeException lasting) {
                task.context.timebase.parkUntil(task.context.timebase.nanoTime() + WAIT_FOR_MEMORY);
                if (task.pool.pool().isShutdown()) {
                    throw lasting;
                }
            }
        }
    }
}
