package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.engine.NamedRunnable;
import dev.punctual.internal.engine.PoolAccess;
import dev.punctual.internal.time.Nanos;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * A due task's place in the scheduler's queue. The claim is made only when a worker reaches it, so a busy replica leaves
 * the fire to a free one. A task has one place however often it is offered, and one claim at a time.
 */
final class QueuedClaim implements NamedRunnable {

    private final ClusterTask task;
    private final ReplicaContext replica;

    // Guarded by this.
    private @Nullable Runnable pickAndExecute;
    private @Nullable Future<?> place;
    private @Nullable Claim claim;

    /** When the task joined the queue, on the scheduler's clock, for as long as that wait explains its losses. */
    private volatile long queuedAt = Nanos.NEVER;

    QueuedClaim(ClusterTask task, ReplicaContext replica) {
        this.task = task;
        this.replica = replica;
    }

    @Override
    public String taskName() {
        return task.name();
    }

    /** Queues db-scheduler's step for this task, in place of any earlier one, which it has made stale. */
    synchronized void offer(Runnable step) {
        if (claim == null) {
            pickAndExecute = step;
            if (place == null) {
                queuedAt = threads().now();
                place = threads().queue(queuedAt, this);
            }
        }
    }

    /** Leaves the queue, since the task is no longer due. */
    synchronized void withdraw() {
        if (place != null) {
            place.cancel(false);
            place = null;
            pickAndExecute = null;
            queuedAt = Nanos.NEVER;
        }
    }

    @Override
    public void run() {
        boolean open = threads().whileOpen(() -> {
            Claim begun = beginClaim();
            if (begun != null) {
                begun.handoff().serve();
            }
        });
        if (!open) {
            withdraw();
        }
    }

    /** Returns the claim that is being made or held. */
    synchronized @Nullable Claim claim() {
        return claim;
    }

    /** Interrupts the run, for a cancel. At shutdown that leaves its fire to another replica. */
    void interrupt() {
        Claim held = claim();
        if (held != null) {
            if (task.local().engine().isShutdown()) {
                held.handoff().cutOff();
            } else {
                held.handoff().interrupt();
            }
        }
    }

    /** Says whether the task has been waiting for a thread for this many nanoseconds. */
    synchronized boolean hasWaitedFor(long nanos) {
        return place != null && threads().now() - queuedAt >= nanos;
    }

    List<String> blockers() {
        return threads().culprits(queuedAt);
    }

    /** The wait is over, and accounted for. */
    void started() {
        queuedAt = Nanos.NEVER;
    }

    private PoolAccess threads() {
        return task.local().threads();
    }

    private synchronized @Nullable Claim beginClaim() {
        Runnable step = pickAndExecute;
        pickAndExecute = null;
        place = null;
        if (step == null || !replica.health().isFitForClaims()) {
            return null;
        }
        Claim begun = new Claim(task, replica, new AttemptHandoff(task, replica, threads(), queuedAt));
        try {
            replica.helpers().execute(() -> make(begun, step));
        } catch (RejectedExecutionException closed) {
            return null;
        }
        claim = begun;
        return begun;
    }

    private void make(Claim begun, Runnable step) {
        try {
            step.run();
        } finally {
            synchronized (this) {
                claim = null;
                started();
            }
            begun.handoff().dismiss();
            replica.poller().offerAgain(task.name());
        }
    }
}
