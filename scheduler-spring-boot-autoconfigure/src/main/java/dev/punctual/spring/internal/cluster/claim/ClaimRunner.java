package dev.punctual.spring.internal.cluster.claim;

import com.github.kagkarlsson.scheduler.task.Execution;
import com.github.kagkarlsson.scheduler.task.ExecutionComplete;
import com.github.kagkarlsson.scheduler.task.ExecutionOperations;
import com.github.kagkarlsson.scheduler.task.helper.Tasks;
import dev.punctual.internal.engine.Attempt;
import dev.punctual.internal.engine.PoolAccess;
import dev.punctual.internal.engine.RunLocation;
import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.engine.WorkResult;
import dev.punctual.internal.log.Log;
import dev.punctual.internal.rules.AttemptResult;
import dev.punctual.internal.rules.AttemptStart;
import dev.punctual.internal.rules.OpenRun;
import dev.punctual.internal.rules.TaskEvent;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Content;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Row;
import dev.punctual.spring.internal.cluster.store.ClusterThreads;
import dev.punctual.spring.internal.cluster.store.ClusterTimings;
import dev.punctual.spring.internal.cluster.store.KeyQueries;
import dev.punctual.spring.internal.cluster.store.UnreadableRowException;
import java.time.Instant;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;

/**
 * The handlers that db-scheduler calls: they make a {@link Claim}'s attempt on the worker that db-scheduler was given,
 * and end the claim on it. db-scheduler renews the claim for as long as that takes.
 *
 * <p>A worker that would wait for long, for the database or for work that goes on elsewhere, is replaced in its pool, so
 * that other tasks go on.
 */
final class ClaimRunner {

    /** One claim in progress on this replica. */
    final class Held {

        final Claim claim;

        private final PoolAccess threads;

        /** The worker, until it has been replaced or is done. */
        private volatile @Nullable Thread worker;

        private volatile @Nullable Attempt attempt;
        private volatile boolean isInterrupted;
        private volatile boolean isCutOff;
        private volatile boolean isLost;

        /** Since when the end is being stored, on the monotonic clock. */
        private volatile long endingSince = Nanos.NEVER;

        private volatile long nextReview;
        private final AtomicBoolean isInReview = new AtomicBoolean();

        Held(Claim claim, PoolAccess threads, @Nullable Thread worker) {
            this.claim = claim;
            this.threads = threads;
            this.worker = worker;
            this.nextReview = replica.clock.now() + timings.longestScanGap() / 2;
        }

        Optional<RunLocation> locate() {
            return Optional.ofNullable(attempt).flatMap(Attempt::locate);
        }

        /** Interrupts the attempt, now or as it starts. One that a shutdown cuts off has crashed, however it ends. */
        void interrupt(boolean cutsOff) {
            isCutOff |= cutsOff && !claim.isEnding();
            Attempt running = attempt;
            if (!isInterrupted) {
                isInterrupted = true;
                if (running != null) {
                    running.interrupt();
                }
            }
        }

        /** Stores the state of the run and applies its commands, unless another thread is at it. */
        void review() {
            if (claim.startedAt() != 0 && isInReview.compareAndSet(false, true)) {
                try {
                    nextReview = replica.clock.now() + timings.heartbeat() / 2;
                    if (claim.review()) {
                        interrupt(false);
                    }
                } catch (DataAccessException failure) {
                    replica.health.statementFailed("store the run of task '" + name() + "'", failure);
                } finally {
                    isInReview.set(false);
                }
            }
        }

        void reviewSoon() {
            nextReview = 0;
        }

        private String name() {
            return ClusterJob.taskNameOf(claim.row.instance());
        }

        private void watch() {
            if (endingSince != Nanos.NEVER) {
                if (System.nanoTime() - endingSince > timings.shortestScanGap()) {
                    giveWay();
                }
                return;
            }
            if (claim.hasLapsed() && !isLost && attempt != null) {
                isLost = true;
                Log.warn("Task '%s' is being interrupted: this replica's claim %s, so another may be running it."
                        .formatted(
                                name(), claim.isGone() ? "is gone" : "has not been renewed for the heartbeat limit"));
                interrupt(false);
            }
            if (replica.clock.now() >= nextReview && !isInReview.get() && !claim.isGone() && replica.isConnected()) {
                ClusterThreads.execute(this::review);
            }
        }

        private void giveWay() {
            Thread waiting = worker;
            if (waiting != null) {
                threads.replace(waiting, () -> worker != null);
                worker = null;
            }
        }
    }

    private static final long BETWEEN_WARNINGS = 60 * Nanos.SECOND;

    private final Replica replica;
    private final ClusterTimings timings;
    private final Map<String, Held> held = new ConcurrentHashMap<>();
    private final ThreadLocal<@Nullable Boolean> isOnWorker = new ThreadLocal<>();

    /** How many of db-scheduler's calls have yet to end their claims. */
    private final AtomicInteger unfinished = new AtomicInteger();

    private final AtomicLong nextDamageWarning = new AtomicLong(Long.MIN_VALUE);
    private volatile boolean isClosed;

    ClaimRunner(Replica replica, ClusterTimings timings) {
        this.replica = replica;
        this.timings = timings;
    }

    /** To db-scheduler the cluster is one task, and ours are its instances. */
    com.github.kagkarlsson.scheduler.task.Task<String> asTask(String cluster, PoolAccess threads) {
        return Tasks.custom(cluster, String.class)
                .onDeadExecution((dead, operations) -> takeOver(dead.getExecution(), operations))
                .execute((instance, context) ->
                        (complete, operations) -> hold(context.getExecution(), operations, threads));
    }

    /** Runs one of db-scheduler's calls with leave to make an attempt. Without that, it hands its claim back. */
    void onWorker(Runnable execution) {
        isOnWorker.set(true);
        try {
            execution.run();
        } finally {
            isOnWorker.remove();
        }
    }

    @Nullable
    Held find(String instance) {
        return held.get(instance);
    }

    Collection<Held> all() {
        return held.values();
    }

    boolean isIdle() {
        return unfinished.get() == 0;
    }

    /** Looks after the claims that take long. It does not block. */
    void watch() {
        held.values().forEach(Held::watch);
    }

    /** Gives up the claims that are left, which then lapse. */
    void close() {
        isClosed = true;
    }

    private void hold(Execution execution, ExecutionOperations<String> operations, PoolAccess threads) {
        Row row = rowOf(execution);
        Claim.Release release = releaseOf(execution, operations);
        unfinished.incrementAndGet();
        Held claim = null;
        try {
            Replica.Code runnable = replica.runnable(row.instance());
            if (runnable == null || held.containsKey(row.instance())) {
                // This replica has no code for it, or its own earlier run has outlived its claim.
                long later = runnable == null
                        ? Nanos.sinceEpoch(execution.executionTime)
                        : replica.clock.now() + timings.longestScanGap();
                replica.leaveToOthers(row.instance());
                release.with(unchanged(execution, later));
                return;
            }
            boolean hasThread = isOnWorker.get() != null;
            claim = new Held(
                    new Claim(row, runnable.job(), replica.rows), threads, hasThread ? Thread.currentThread() : null);
            held.put(row.instance(), claim);
            run(claim, runnable, release);
        } catch (UnreadableRowException unreadable) {
            setAside(execution, unreadable, release);
        } finally {
            if (claim != null) {
                claim.worker = null;
                held.remove(row.instance(), claim);
            }
            unfinished.decrementAndGet();
        }
        replica.claimEnded(row.instance());
    }

    private void run(Held claim, Replica.Code runnable, Claim.Release release) {
        AttemptStart start = claim.worker == null ? null : claim.claim.start();
        if (start == null) {
            claim.claim.handBack(claim.worker == null && claim.threads.openedAt() != Nanos.NEVER);
            end(claim, null, release);
            return;
        }
        WorkResult result = make(claim, runnable, start);
        TaskState stored;
        if (result == null || (claim.isLost && !claim.isCutOff && result.outcome() != Outcome.SUCCESS)) {
            stored = end(claim, run -> new TaskEvent.ClaimLost(), release);
        } else {
            AttemptResult described = result.describe(replica.clock::instant);
            boolean isCutOff = claim.isCutOff;
            stored = end(claim, run -> new TaskEvent.AttemptEnded(run, described, isCutOff), release);
        }
        Throwable unhandled = result == null || claim.isCutOff || claim.isLost ? null : result.unhandled();
        boolean failsFuture =
                stored != null && stored.isFinished() && runnable.finish().test(unhandled);
        if (stored != null && unhandled != null && stored.openRun() == null && !failsFuture) {
            Log.about(claim.name(), start.due(), () -> Log.error("Task '" + claim.name() + "' failed.", unhandled));
        }
    }

    /** Returns null if the attempt's end was not seen. */
    private @Nullable WorkResult make(Held claim, Replica.Code runnable, AttemptStart start) {
        ClusterJob job = claim.claim.job;
        Attempt attempt =
                claim.threads.prepare(new TaskSpec(claim.name(), job.declaration, false, runnable.work()), start);
        claim.attempt = attempt;
        if (claim.isInterrupted) {
            attempt.interrupt();
        }
        WorkResult result = attempt.make();
        // Only a forced shutdown closes the pools while this worker is in use, and it interrupts them all.
        claim.isCutOff |= result != null && claim.threads.isShutDown();
        Thread.interrupted();
        job.counts.addBlocking(attempt.blockingNanos(claim.threads.now()));
        if (result != null) {
            return result;
        }
        CompletableFuture<WorkResult> later = new CompletableFuture<>();
        attempt.whenEnded(later::complete);
        claim.giveWay();
        while (!isClosed) {
            try {
                return later.get(timings.shortestScanGap(), TimeUnit.NANOSECONDS);
            } catch (InterruptedException shuttingDown) {
                claim.interrupt(true);
            } catch (TimeoutException | ExecutionException goesOn) {
                // The claim is renewed meanwhile.
            }
        }
        return null;
    }

    /** Waits out an outage, since giving up would have a finished run repeated. */
    private @Nullable TaskState end(Held claim, @Nullable Function<OpenRun, TaskEvent> event, Claim.Release release) {
        long end = replica.clock.now();
        claim.endingSince = System.nanoTime();
        for (int tries = 1; !isClosed; tries++) {
            try {
                Thread.interrupted();
                return claim.claim.end(end, event, release);
            } catch (RuntimeException failure) {
                if (tries > 1) {
                    claim.giveWay();
                    replica.health.statementFailed("store the end of a run of task '" + claim.name() + "'", failure);
                    LockSupport.parkNanos(timings.longestScanGap());
                }
            }
        }
        return null;
    }

    private void takeOver(Execution dead, ExecutionOperations<String> operations) {
        Row row = rowOf(dead);
        ClusterJob job = replica.jobOf(row.instance());
        Held own = held.get(row.instance());
        // After an outage, others that were cut off too get the time to renew their claims.
        if (job == null
                || !replica.health.mayJudgeOthers()
                || (own != null && own.claim.row.version() == row.version())) {
            return;
        }
        Claim.Release release = releaseOf(dead, operations);
        try {
            try {
                Claim.takeOver(row, job, replica.rows, release);
            } catch (UnreadableRowException unreadable) {
                setAside(dead, unreadable, release);
            }
        } catch (com.github.kagkarlsson.scheduler.exceptions.ExecutionException anotherWasQuicker) {
            // The row has moved on.
        } catch (RuntimeException failure) {
            replica.health.statementFailed("take over task '" + ClusterJob.taskNameOf(row.instance()) + "'", failure);
        }
    }

    /** A damaged key is not claimed again until it is put. Any other row may be readable to another replica, or mended. */
    private void setAside(Execution execution, UnreadableRowException unreadable, Claim.Release release) {
        Row row = rowOf(execution);
        long now = replica.clock.now();
        boolean isKey = !ClusterJob.ownerOf(row.instance()).equals(row.instance());
        if (isKey && unreadable.isDamaged()) {
            replica.rows.store.setTrouble(row, KeyQueries.DAMAGED);
            release.with(new Content(row.data(), Nanos.NEVER, 0, 0, 0));
        } else {
            release.with(unchanged(execution, now + timings.heartbeatLimit()));
        }
        long next = nextDamageWarning.get();
        if (now >= next && nextDamageWarning.compareAndSet(next, now + BETWEEN_WARNINGS)) {
            Log.warn("Task '%s' cannot run on this replica: %s. %s Health names any others."
                    .formatted(ClusterJob.taskNameOf(row.instance()), unreadable.getMessage(), unreadable.fix()));
        }
    }

    private static Content unchanged(Execution execution, long wakeAt) {
        long silentSince = execution.lastSuccess == null ? 0 : Nanos.sinceEpoch(execution.lastSuccess);
        return new Content(rowOf(execution).data(), wakeAt, silentSince, 0, 0);
    }

    private static Row rowOf(Execution claimed) {
        return new Row(
                claimed.getId(),
                (String) claimed.taskInstance.getData(),
                claimed.pickedBy,
                Nanos.sinceEpoch(claimed.lastHeartbeat),
                claimed.version);
    }

    /** db-scheduler stores the time of a completion as the row's last success. */
    private static Claim.Release releaseOf(Execution execution, ExecutionOperations<String> operations) {
        return content -> {
            Instant silentSince = Nanos.toInstant(content.silentSince());
            operations.reschedule(
                    ExecutionComplete.success(execution, silentSince, silentSince),
                    Nanos.toInstant(content.wakeAt()),
                    content.data());
        };
    }
}
