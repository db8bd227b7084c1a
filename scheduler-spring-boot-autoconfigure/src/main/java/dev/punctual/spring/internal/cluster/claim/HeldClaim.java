package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.engine.Attempt;
import dev.punctual.internal.engine.PoolAccess;
import dev.punctual.internal.engine.RunLocation;
import dev.punctual.internal.log.Log;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.ClusterThreads;
import dev.punctual.spring.internal.cluster.store.ClusterTimings;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;

/**
 * One claim in progress on this replica, with its worker and its attempt. It interrupts a run whose claim has lapsed, has a
 * long run stored, and gets the pool another thread for a worker that has to wait. Any thread may call it.
 */
final class HeldClaim {

    final Claim claim;

    final PoolAccess threads;
    private final Replica replica;
    private final ClusterTimings timings;

    /** The worker, until it has been replaced or is done. */
    volatile @Nullable Thread worker;

    volatile @Nullable Attempt attempt;
    volatile boolean isInterrupted;
    volatile boolean isCutOff;
    volatile boolean isLost;

    /** Since when the start is being stored, on the monotonic clock. */
    volatile long storingSince = Nanos.NEVER;

    private volatile long nextReview;
    private final AtomicBoolean isInReview = new AtomicBoolean();

    HeldClaim(Replica replica, Claim claim, PoolAccess threads, @Nullable Thread worker) {
        this.replica = replica;
        this.timings = replica.rows.timings;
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
        if (claim.startedAt() != 0 && !claim.isEnding() && isInReview.compareAndSet(false, true)) {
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

    String name() {
        return ClusterJob.taskNameOf(claim.row.instance());
    }

    void watch() {
        if (claim.isEnding()) {
            return;
        }
        if (storingSince != Nanos.NEVER) {
            if (System.nanoTime() - storingSince > timings.shortestScanGap()) {
                giveWay();
            }
            return;
        }
        if (claim.hasLapsed() && !isLost && attempt != null) {
            isLost = true;
            Log.warn("Task '%s' is being interrupted: this replica's claim %s, so another may be running it."
                    .formatted(name(), claim.isGone() ? "is gone" : "has not been renewed for the heartbeat limit"));
            interrupt(false);
        }
        // A report is stored after one scan gap, where other reviews are half a heartbeat apart.
        long sooner = claim.wasReviewed() && claim.hasNewReport()
                ? Math.max(0, timings.heartbeat() / 2 - timings.longestScanGap())
                : 0;
        if (replica.clock.now() >= nextReview - sooner
                && !isInReview.get()
                && !claim.isGone()
                && replica.isConnected()) {
            ClusterThreads.execute(this::review);
        }
    }

    void giveWay() {
        Thread waiting = worker;
        if (waiting != null) {
            threads.replace(waiting, () -> worker != null);
            worker = null;
        }
    }
}
