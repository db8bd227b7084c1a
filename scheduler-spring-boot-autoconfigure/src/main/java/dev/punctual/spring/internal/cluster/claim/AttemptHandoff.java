package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.engine.Attempt;
import dev.punctual.internal.engine.NamedRunnable;
import dev.punctual.internal.engine.PoolAccess;
import dev.punctual.internal.engine.RunLocation;
import dev.punctual.internal.engine.Work;
import dev.punctual.internal.engine.WorkResult;
import dev.punctual.internal.rules.AttemptStart;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Where a worker, which makes the attempt, meets the helper thread that holds the claim.
 *
 * <p>A worker never touches the database: with a pool of one, a connection that takes half a minute to fail would stop
 * every node task. It waits a moment for the helper to win the claim, and leaves if that is slow. The helper then queues
 * the attempt again, and takes it back if no worker comes. An interrupt of the run cannot reach the helper, so it cannot
 * keep the claim from being released.
 */
final class AttemptHandoff implements NamedRunnable {

    private enum Stage {
        /** The worker waits for the claim. */
        CLAIMING,
        /** The worker has left. */
        UNATTENDED,
        /** The attempt waits for a worker. */
        OFFERED,
        RUNNING,
        OVER
    }

    private final ClusterTask task;
    private final ReplicaContext replica;
    private final PoolAccess threads;
    private final long queuedAt;
    private final ReentrantLock lock = new ReentrantLock();
    private final Condition changed = lock.newCondition();

    // Guarded by the lock.
    private Stage stage = Stage.CLAIMING;
    private @Nullable AttemptStart start;
    private @Nullable Attempt attempt;
    private @Nullable WorkResult result;
    private boolean interrupted;
    private boolean cutOff;

    AttemptHandoff(ClusterTask task, ReplicaContext replica, PoolAccess threads, long queuedAt) {
        this.task = task;
        this.replica = replica;
        this.threads = threads;
        this.queuedAt = queuedAt;
    }

    @Override
    public String taskName() {
        return task.name();
    }

    /** For the worker that set the claim going: waits for it, and makes the attempt if it is won. */
    void serve() {
        boolean slow = locked(() -> {
            awaitPast(Stage.CLAIMING, replica.timings().shortestScanGap());
            return move(Stage.CLAIMING, Stage.UNATTENDED);
        });
        if (slow) {
            replica.health().holdClaimsBack();
            replica.poller().scanSoon();
        } else {
            makeAttempt();
        }
    }

    /** For the worker that comes after a slow claim. */
    @Override
    public void run() {
        threads.whileOpen(this::makeAttempt);
    }

    /** For the helper: has a worker begin the attempt, and says whether one did. */
    boolean begin(AttemptStart started) {
        boolean attended = locked(() -> {
            start = started;
            return move(Stage.CLAIMING, Stage.OFFERED) || !move(Stage.UNATTENDED, Stage.OFFERED);
        });
        if (!attended) {
            threads.queue(queuedAt, this);
        }
        return locked(() -> {
            awaitPast(Stage.OFFERED, replica.timings().longestScanGap());
            return !move(Stage.OFFERED, Stage.OVER) && attempt != null;
        });
    }

    /** For the helper: waits at most this long for the attempt to end, and says whether it has. */
    boolean awaitEnd(long nanos) {
        return locked(() -> awaitPast(Stage.RUNNING, nanos));
    }

    /** Returns how the attempt ended, or null if the worker broke down. For after {@link #awaitEnd}. */
    @Nullable
    WorkResult result() {
        lock.lock();
        try {
            return result;
        } finally {
            lock.unlock();
        }
    }

    /** For the helper: lets a worker that still waits go. */
    void dismiss() {
        locked(() -> move(Stage.CLAIMING, Stage.OVER));
    }

    /** Interrupts the attempt, now or as it starts, and says whether this is the first time. */
    boolean interrupt() {
        boolean first = locked(() -> {
            boolean isFirst = !interrupted && stage != Stage.OVER;
            interrupted = true;
            return isFirst;
        });
        Attempt running = attempt();
        if (first && running != null) {
            running.interrupt();
        }
        return first;
    }

    /** Interrupts the attempt because this replica is shutting down. */
    void cutOff() {
        markCutOff();
        interrupt();
    }

    /** Says whether a shutdown interrupted the attempt, which then counts as crashed however it ended. */
    boolean wasCutOff() {
        return locked(() -> cutOff);
    }

    Optional<RunLocation> locate() {
        return Optional.ofNullable(attempt()).flatMap(Attempt::locate);
    }

    private void makeAttempt() {
        Work work = task.registrations().work();
        Attempt made;
        AttemptStart started;
        lock.lock();
        try {
            started = start;
            if (started == null || work == null || interrupted) {
                move(Stage.OFFERED, Stage.OVER);
                return;
            }
            made = threads.prepare(task.name(), started, work);
            if (!move(Stage.OFFERED, Stage.RUNNING)) {
                return;
            }
            attempt = made;
        } finally {
            lock.unlock();
        }
        make(made);
    }

    private void make(Attempt made) {
        try {
            if (made.start().startsFire()) {
                replica.listeners().started(task.name(), made.start().lateness());
            }
            // Only a forced shutdown closes the pools while this worker is in use, and it interrupts them all.
            if (made.make() != null && task.local().engine().pool().isShutdown()) {
                markCutOff();
            }
            Thread.interrupted();
            task.row().counts().blocked(made.blockingNanos(threads.now()));
        } catch (RuntimeException | Error fault) {
            end(null);
            throw fault;
        }
        // Work that goes on elsewhere keeps the claim, but not this worker.
        made.whenEnded(this::end);
    }

    private void markCutOff() {
        locked(() -> cutOff |= stage != Stage.OVER);
    }

    private void end(@Nullable WorkResult outcome) {
        locked(() -> {
            result = outcome;
            return move(Stage.RUNNING, Stage.OVER);
        });
    }

    private @Nullable Attempt attempt() {
        lock.lock();
        try {
            return attempt;
        } finally {
            lock.unlock();
        }
    }

    private boolean move(Stage from, Stage to) {
        if (stage != from) {
            return false;
        }
        stage = to;
        if (to != Stage.RUNNING) {
            // The helper has nothing to do until the attempt ends, and waking it costs more than most attempts.
            changed.signalAll();
        }
        return true;
    }

    /** An interrupt ends the wait early, which every caller takes as time running out. */
    private boolean awaitPast(Stage present, long nanos) {
        long deadline = System.nanoTime() + nanos;
        try {
            for (long left = nanos; stage == present && left > 0; left = deadline - System.nanoTime()) {
                changed.await(left, TimeUnit.NANOSECONDS);
            }
        } catch (InterruptedException shuttingDown) {
            Thread.currentThread().interrupt();
        }
        return stage != present;
    }

    private boolean locked(BooleanSupplier step) {
        lock.lock();
        try {
            return step.getAsBoolean();
        } finally {
            lock.unlock();
        }
    }
}
