package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.engine.Attempt.Result;
import dev.punctual.internal.log.Log;
import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.Run;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.claim.SharedTask.Start;
import dev.punctual.spring.internal.cluster.claim.TaskRow.Opened;
import dev.punctual.spring.internal.cluster.store.TaskTable.Row;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;

/**
 * What a helper thread does with a row that db-scheduler has picked: store the start, see one attempt made, store its
 * end. The start is stored first, so that a successor knows which fire crashed. db-scheduler renews the claim for as long
 * as {@link #hold} lasts.
 */
final class Claim {

    private final ClusterTask task;
    private final ReplicaContext replica;
    private final AttemptHandoff handover;

    /** The row as this claim last knew it. Written by the helper; the heartbeat thread reads its version. */
    private volatile @Nullable Row row;

    /** Written by the helper as the claim begins, and then by the heartbeat thread. */
    private volatile long renewedAt;

    /** Whether the run was interrupted for want of a claim. Set by the helper or the heartbeat thread. */
    private volatile boolean forfeited;

    /** Whether the attempt has ended, after which the claim is meant to vanish. Set by the helper. */
    private volatile boolean ending;

    Claim(ClusterTask task, ReplicaContext replica, AttemptHandoff handover) {
        this.task = task;
        this.replica = replica;
        this.handover = handover;
    }

    AttemptHandoff handover() {
        return handover;
    }

    void hold(Row picked) {
        renewedAt = picked.lastHeartbeat();
        row = picked;
        Start start = storeStart(picked);
        if (start == null) {
            return;
        }
        task.turn().started();
        if (hasLapsed() || !handover.begin(start)) {
            release(Claim::postpone, (run, shared) -> {});
            return;
        }
        while (!handover.awaitEnd(forfeited ? Nanos.SECOND : Math.min(timeLeft(), Nanos.SECOND))) {
            if (hasLapsed()) {
                forfeit("has not been renewed for the heartbeat limit");
            }
        }
        storeEnd(handover.result());
    }

    /** Takes in the answer to a heartbeat for the given version of the row. */
    void heartbeat(long version, long time, boolean stillOurs) {
        Row held = row;
        if (held == null || held.version() != version) {
            return;
        }
        if (stillOurs) {
            renewedAt = time;
        } else {
            forfeit("is gone");
        }
    }

    private @Nullable Start storeStart(Row picked) {
        for (Row ours = picked; ours != null; ours = reread(picked)) {
            Opened opened = task.row().open(ours);
            // A row that was freed by hand still names its run.
            Run crashed = opened.task().crash();
            Start start = opened.task().start(replica.name());
            Optional<Row> stored = task.row().store(opened, start == null);
            if (stored.isPresent()) {
                row = stored.get();
                if (crashed != null) {
                    task.reportCrash(crashed, start != null && start.due().equals(crashed.due()));
                }
                return start;
            }
        }
        return null;
    }

    private static @Nullable Run postpone(SharedTask shared) {
        shared.postpone();
        return null;
    }

    private void storeEnd(@Nullable Result result) {
        if (result == null || (forfeited && result.outcome() != Outcome.SUCCESS)) {
            release(SharedTask::crash, (run, shared) -> task.reportCrash(run, shared.hasOpenRun()));
            return;
        }
        Failure failure = result.describe(replica.clock()::instant);
        release(shared -> shared.endAttempt(result.outcome(), failure), (run, shared) -> report(run, shared, result));
    }

    private void report(Run run, SharedTask shared, Result result) {
        Throwable escaped = result.escaped() ? result.failure() : null;
        replica.listeners().ended(task.name(), run.outcome(), Nanos.of(run.duration()), result.failure());
        if (shared.isFinished()) {
            task.registrations().finish(escaped);
        } else if (escaped != null) {
            Log.error("Task '" + task.name() + "' failed.", escaped);
        }
    }

    /**
     * Stores a last step and frees the row, waiting out an outage: giving up would have a finished run repeated.
     *
     * @param step returns the run that it ends, if any
     */
    private void release(Function<SharedTask, @Nullable Run> step, BiConsumer<Run, SharedTask> whenRunEnded) {
        ending = true;
        long end = replica.clock().now();
        Row ours = row;
        while (ours != null) {
            try {
                Opened opened = task.row().openAfterRun(ours, end);
                Run ended = step.apply(opened.task());
                if (task.row().store(opened, true).isPresent()) {
                    if (ended != null) {
                        whenRunEnded.accept(ended, opened.task());
                    }
                    return;
                }
                ours = reread(ours);
            } catch (DataAccessException failure) {
                if (Thread.currentThread().isInterrupted()) {
                    throw failure;
                }
                replica.contact().stumbled("store the end of a run of task '" + task.name() + "'", failure);
                LockSupport.parkNanos(replica.timings().longestScanGap());
            }
        }
    }

    /** Returns the row as an operator has just left it, or null if the claim is no longer ours. */
    private @Nullable Row reread(Row ours) {
        return task.row()
                .read()
                .filter(present -> present.version() == ours.version())
                .orElse(null);
    }

    private boolean hasLapsed() {
        return timeLeft() <= 0;
    }

    private long timeLeft() {
        return renewedAt + replica.timings().heartbeatLimit() - replica.clock().now();
    }

    private void forfeit(String reason) {
        if (!ending) {
            forfeited = true;
            if (handover.interrupt()) {
                Log.warn("Task '%s' is being interrupted: this replica's claim %s, so another may be running it."
                        .formatted(task.name(), reason));
            }
        }
    }
}
