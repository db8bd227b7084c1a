package dev.punctual.spring.internal.cluster.claim;

import com.github.kagkarlsson.scheduler.task.Execution;
import com.github.kagkarlsson.scheduler.task.helper.Tasks;
import dev.punctual.internal.engine.Attempt;
import dev.punctual.internal.engine.PoolAccess;
import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.engine.WorkResult;
import dev.punctual.internal.log.Log;
import dev.punctual.internal.rules.AttemptResult;
import dev.punctual.internal.rules.AttemptStart;
import dev.punctual.internal.rules.TaskEvent;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Change;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Content;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Row;
import dev.punctual.spring.internal.cluster.store.ClusterTimings;
import dev.punctual.spring.internal.cluster.store.KeyQueries;
import dev.punctual.spring.internal.cluster.store.UnreadableRowException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The handlers that db-scheduler calls: they make a {@link Claim}'s attempt on the worker that db-scheduler was given, and
 * leave its end to {@link ClaimEnds}. db-scheduler renews the claim for as long as the attempt takes.
 *
 * <p>A worker that would wait for long, for the database or for work that goes on elsewhere, is replaced in its pool,
 * so that other tasks go on.
 */
final class ClaimRunner {

    private static final long BETWEEN_WARNINGS = 60 * Nanos.SECOND;

    final ClaimEnds ends;

    private final Replica replica;
    private final ClusterTimings timings;
    private final Map<String, HeldClaim> claims = new ConcurrentHashMap<>();
    private final ThreadLocal<@Nullable Boolean> isOnWorker = new ThreadLocal<>();

    /** How many of db-scheduler's calls have yet to return. */
    private final AtomicInteger unfinished = new AtomicInteger();

    private final AtomicLong nextDamageWarning = new AtomicLong(Long.MIN_VALUE);
    private volatile boolean isClosed;

    ClaimRunner(Replica replica, ClusterTimings timings) {
        this.replica = replica;
        this.timings = timings;
        this.ends = new ClaimEnds(replica.health, timings, replica::afterClaims);
    }

    /** To db-scheduler the cluster is one task, and ours are its instances. */
    com.github.kagkarlsson.scheduler.task.Task<String> asTask(String cluster, PoolAccess threads) {
        return Tasks.custom(cluster, String.class)
                .onDeadExecution((dead, operations) -> takeOver(dead.getExecution()))
                .execute((instance, context) -> (complete, operations) -> hold(context.getExecution(), threads));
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
    HeldClaim find(String instance) {
        return claims.get(instance);
    }

    Collection<HeldClaim> all() {
        return claims.values();
    }

    /** Returns the claims that have been taken up, and whose ends have yet to be stored. */
    int count() {
        return Math.max(unfinished.get(), claims.size());
    }

    boolean isIdle() {
        return unfinished.get() == 0 && ends.areStored();
    }

    /** Looks after the claims that take long. It does not block. */
    void watch() {
        claims.values().forEach(HeldClaim::watch);
        ends.watch();
    }

    /** Gives up the claims that are left, which then lapse. */
    void close() {
        isClosed = true;
        ends.close();
    }

    private void hold(Execution execution, PoolAccess threads) {
        Row row = rowOf(execution);

        unfinished.incrementAndGet();
        try {
            Replica.Code runnable = replica.runnable(row.instance());
            HeldClaim earlier = claims.get(row.instance());
            if (runnable == null || (earlier != null && !earlier.claim.isEnding())) {
                // This replica has no code for it, or its own earlier run has outlived its claim.
                long later = runnable == null
                        ? Nanos.sinceEpoch(execution.executionTime)
                        : replica.clock.now() + timings.longestScanGap();
                replica.leaveToOthers(row.instance());
                handBackUnopened(execution, later);
                return;
            }
            Thread worker = isOnWorker.get() == null || replica.isDraining() ? null : Thread.currentThread();
            run(new HeldClaim(replica, new Claim(row, runnable.job(), replica.rows), threads, worker), runnable);
        } catch (UnreadableRowException unreadable) {
            setAside(execution, unreadable);
        } finally {
            unfinished.decrementAndGet();
        }
    }

    private void run(HeldClaim held, Replica.Code runnable) {
        claims.put(held.claim.row.instance(), held);
        AttemptStart start = null;
        WorkResult result = null;
        try {
            boolean hasThread = held.worker != null;
            held.storingSince = System.nanoTime();
            start = hasThread ? held.claim.start() : null;
            held.storingSince = Nanos.NEVER;
            if (start == null) {
                held.claim.handBack(!hasThread && !replica.isDraining() && held.threads.openedAt() != Nanos.NEVER);
                return;
            }
            result = make(held, runnable, start);
            if (result != null && (!held.isLost || held.isCutOff || result.outcome() == Outcome.SUCCESS)) {
                AttemptResult described = result.describe(replica.clock::instant);
                boolean isCutOff = held.isCutOff;
                held.claim.end(run -> new TaskEvent.AttemptEnded(run, described, isCutOff));
            }
        } finally {
            held.worker = null;
            if (!held.claim.isEnding()) {
                held.claim.end(run -> new TaskEvent.ClaimLost());
            }
            AttemptStart made = start;
            Throwable unhandled = result == null || held.isCutOff || held.isLost ? null : result.unhandled();
            ends.add(held.claim, stored -> afterEnd(held, runnable, made, unhandled, stored));
        }
    }

    private void afterEnd(
            HeldClaim held,
            Replica.Code runnable,
            @Nullable AttemptStart start,
            @Nullable Throwable unhandled,
            @Nullable TaskState stored) {
        claims.remove(held.claim.row.instance(), held);
        replica.claimEnded(held.claim.row.instance());
        if (start == null || stored == null) {
            return;
        }
        boolean failsFuture = stored.isOver(false) && runnable.finish().test(unhandled);
        if (unhandled != null && stored.openRun() == null && !failsFuture) {
            Log.about(held.name(), start.due(), () -> Log.error("Task '" + held.name() + "' failed.", unhandled));
        }
    }

    /** Returns null if the attempt's end was not seen. */
    private @Nullable WorkResult make(HeldClaim held, Replica.Code runnable, AttemptStart start) {
        ClusterJob job = held.claim.job;
        Attempt attempt =
                held.threads.prepare(new TaskSpec(held.name(), job.declaration, false, runnable.work()), start);
        held.attempt = attempt;
        if (held.isInterrupted) {
            attempt.interrupt();
        }
        WorkResult result = attempt.make();
        // Only a forced shutdown closes the pools while this worker is in use, and it interrupts them all.
        held.isCutOff |= result != null && held.threads.isShutDown();
        Thread.interrupted();
        job.counts.addBlocking(attempt.blockingNanos(held.threads.now()));
        if (result != null) {
            return result;
        }
        CompletableFuture<WorkResult> later = new CompletableFuture<>();
        attempt.whenEnded(later::complete);
        held.giveWay();
        while (!isClosed) {
            try {
                return later.get(timings.shortestScanGap(), TimeUnit.NANOSECONDS);
            } catch (InterruptedException shuttingDown) {
                held.interrupt(true);
            } catch (TimeoutException | ExecutionException goesOn) {
                // The claim is renewed meanwhile.
            }
        }
        return null;
    }

    private void takeOver(Execution dead) {
        Row row = rowOf(dead);
        ClusterJob job = replica.jobOf(row.instance());
        HeldClaim own = claims.get(row.instance());
        // After an outage, others that were cut off too get the time to renew their claims.
        if (job == null
                || !replica.health.mayJudgeOthers()
                || (own != null && own.claim.row.version() == row.version())) {
            return;
        }

        try {
            try {
                Claim.takeOver(row, job, replica.rows);
            } catch (UnreadableRowException unreadable) {
                setAside(dead, unreadable);
            }

        } catch (RuntimeException failure) {
            replica.health.statementFailed("take over task '" + ClusterJob.taskNameOf(row.instance()) + "'", failure);
        }
    }

    /** A damaged key is not claimed again until it is put. Any other row may be readable to another replica, or mended. */
    private void setAside(Execution execution, UnreadableRowException unreadable) {
        Row row = rowOf(execution);
        long now = replica.clock.now();
        boolean isKey = !ClusterJob.ownerOf(row.instance()).equals(row.instance());
        if (isKey && unreadable.isDamaged()) {
            Content aside = new Content(row.data(), Nanos.NEVER, KeyQueries.DAMAGED);
            replica.rows.store.release(List.of(new Change(row, aside)));
        } else {
            handBackUnopened(execution, now + timings.heartbeatLimit());
        }
        long next = nextDamageWarning.get();
        if (now >= next && nextDamageWarning.compareAndSet(next, now + BETWEEN_WARNINGS)) {
            Log.warn("Task '%s' cannot run on this replica: %s. %s Health names any others."
                    .formatted(ClusterJob.taskNameOf(row.instance()), unreadable.getMessage(), unreadable.fix()));
        }
    }

    private void handBackUnopened(Execution execution, long wakeAt) {
        replica.rows.store.releaseUnchanged(rowOf(execution), wakeAt);
    }

    private static Row rowOf(Execution claimed) {
        return new Row(
                claimed.getId(),
                (String) claimed.taskInstance.getData(),
                claimed.pickedBy,
                Nanos.sinceEpoch(claimed.lastHeartbeat),
                claimed.version);
    }
}
