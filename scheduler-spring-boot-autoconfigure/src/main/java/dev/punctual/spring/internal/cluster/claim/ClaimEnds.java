package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.log.Log;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.spring.internal.cluster.store.ClusterThreads;
import dev.punctual.spring.internal.cluster.store.ClusterTimings;
import dev.punctual.spring.internal.cluster.store.DatabaseHealth;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Stores the ends of claims on the cluster's own threads, so that no worker waits for the database. The ends that come
 * while others are being stored share a transaction, since a commit costs more than a short run. One that has failed is
 * tried by itself until it is stored.
 */
final class ClaimEnds {

    /** A claim that has ended, and what hears of its task as it was stored: of null, if the row is no longer ours. */
    private record EndedClaim(Claim claim, Consumer<@Nullable TaskState> then) {}

    private static final int MOST_WRITERS = 4;
    private static final int MOST_TOGETHER = 100;

    /** Runs that have ended and are not stored would be repeated after a kill, so no more is claimed past this many. */
    private static final int MOST_UNSTORED = 100;

    private final DatabaseHealth health;
    private final ClusterTimings timings;
    private final Runnable afterEach;
    private final AtomicInteger unstored = new AtomicInteger();

    // Guarded by this.
    private final Deque<EndedClaim> waiting = new ArrayDeque<>();
    private int writers;

    private volatile boolean isClosed;

    /** Takes what is to follow each write. */
    ClaimEnds(DatabaseHealth health, ClusterTimings timings, Runnable afterEach) {
        this.health = health;
        this.timings = timings;
        this.afterEach = afterEach;
    }

    void add(Claim claim, Consumer<@Nullable TaskState> then) {
        EndedClaim ended = new EndedClaim(claim, then);
        unstored.incrementAndGet();
        if (claim.wasReviewed()) {
            ClusterThreads.execute(() -> storeAlone(ended));
            return;
        }
        synchronized (this) {
            waiting.add(ended);
        }
        addWriterIf(MOST_TOGETHER);
    }

    /** Gets a writer for the ends that wait behind a write which is held up, as by a locked row. It does not block. */
    void watch() {
        addWriterIf(0);
    }

    boolean areBehind() {
        return unstored.get() >= MOST_UNSTORED;
    }

    boolean areStored() {
        return unstored.get() == 0;
    }

    /** Gives up the claims that are left, which then lapse. */
    void close() {
        isClosed = true;
    }

    private void addWriterIf(int waitingForEach) {
        synchronized (this) {
            if (writers == MOST_WRITERS || waiting.size() <= writers * waitingForEach) {
                return;
            }
            writers++;
        }
        ClusterThreads.execute(this::write);
    }

    private void write() {
        for (List<EndedClaim> some = take(); !some.isEmpty(); some = take()) {
            List<TaskState> stored = storeTogether(some);
            for (int index = 0; index < some.size(); index++) {
                EndedClaim ended = some.get(index);
                if (stored.isEmpty()) {
                    ClusterThreads.execute(() -> storeAlone(ended));
                } else {
                    finish(ended, stored.get(index));
                }
            }
            afterEach.run();
        }
    }

    private static List<TaskState> storeTogether(List<EndedClaim> some) {
        try {
            return Claim.storeEnds(some.stream().map(EndedClaim::claim).toList());
        } catch (RuntimeException | OutOfMemoryError reportedWhenTriedAlone) {
            return List.of();
        }
    }

    private synchronized List<EndedClaim> take() {
        List<EndedClaim> some = new ArrayList<>();
        while (some.size() < MOST_TOGETHER && !waiting.isEmpty()) {
            some.add(waiting.remove());
        }
        writers -= some.isEmpty() ? 1 : 0;
        return some;
    }

    /** Waits out an outage, since giving up would have a finished run repeated. */
    private void storeAlone(EndedClaim ended) {
        TaskState stored = null;
        for (int tries = 1; !isClosed; tries++) {
            try {
                stored = ended.claim().storeEnd();
                break;
            } catch (RuntimeException | OutOfMemoryError failure) {
                if (tries > 1) {
                    health.statementFailed(
                            "store the end of a run of task '"
                                    + ClusterJob.taskNameOf(ended.claim().row.instance()) + "'",
                            failure);
                    LockSupport.parkNanos(timings.longestScanGap());
                }
            }
        }
        finish(ended, stored);
        afterEach.run();
    }

    private void finish(EndedClaim ended, @Nullable TaskState stored) {
        try {
            ended.then().accept(stored);
        } catch (RuntimeException fault) {
            Log.error(
                    "What follows a run of task '"
                            + ClusterJob.taskNameOf(ended.claim().row.instance()) + "' failed.",
                    fault);
        } finally {
            unstored.decrementAndGet();
        }
    }
}
