package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.engine.WorkResult;
import dev.punctual.internal.log.Log;
import dev.punctual.internal.rules.AttemptResult;
import dev.punctual.internal.rules.AttemptStart;
import dev.punctual.internal.rules.TaskSettings.SkipWhen;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.claim.TaskRow.Opened;
import dev.punctual.spring.internal.cluster.store.TaskTable.Row;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;

/**
 * What a helper thread does with a row that is due: claim it and store the start, see one attempt made, store its end. The
 * start is stored first, so that a successor knows which fire crashed. db-scheduler renews the claim for as long as
 * {@link #hold} lasts.
 */
final class Claim {

    private final ClusterTask task;
    private final ReplicaContext replica;
    private final AttemptHandoff handoff;

    private final String holder;
    private final long began = System.nanoTime();

    /** The row as this claim last knew it. Written by the helper; the heartbeat thread reads its version. */
    private volatile @Nullable Row row;

    /** Written by the helper as the claim begins, and then by the heartbeat thread. */
    private volatile long renewedAt;

    /** Whether the run was interrupted for want of a claim. Set by the helper or the heartbeat thread. */
    private volatile boolean lost;

    /** Whether the row is known to be no longer ours. Set by the heartbeat thread. */
    private volatile boolean gone;

    /** The start that has been stored. Set by the helper. */
    private volatile @Nullable AttemptStart start;

    /** The step that stored the start, until the end goes on from it. Only the helper touches it. */
    private @Nullable Opened atStart;

    /** Whether the attempt has ended, after which the claim is meant to vanish. Set by the helper. */
    private volatile boolean ending;

    Claim(ClusterTask task, ReplicaContext replica, AttemptHandoff handoff) {
        this.task = task;
        this.replica = replica;
        this.handoff = handoff;
        this.holder = replica.name();
    }

    AttemptHandoff handoff() {
        return handoff;
    }

    /**
     * Takes the step that a free row is due for, and returns the row as it then is: claimed if the step starts an attempt.
     * Empty if another replica was quicker.
     */
    Optional<Row> take(Row free) {
        Opened opened = task.row().open(free);
        // A row that was freed by hand still names its run.
        Runnable reportCrash = task.crash(opened.task(), false);
        skipIfCalendarSays(opened.task());
        AttemptStart starting = opened.task().start(holder);
        Optional<Row> stored =
                starting == null ? task.row().store(opened, true) : task.row().claim(opened);
        stored.ifPresent(written -> {
            renewedAt = written.lastHeartbeat();
            row = written;
            start = starting;
            atStart = opened;
            reportCrash.run();
        });
        return stored;
    }

    /** Sees the attempt made that {@link #take} has started. */
    void hold() {
        AttemptStart started = Objects.requireNonNull(start);
        task.queuedClaim().started();
        if (hasLapsed() || !handoff.begin(started)) {
            release(state -> {
                state.postpone();
                return () -> {};
            });
            return;
        }
        while (!handoff.awaitEnd(lost ? Nanos.SECOND : Math.min(timeLeft(), Nanos.SECOND))) {
            if (hasLapsed()) {
                loseClaim("has not been renewed for the heartbeat limit");
            }
            if (Thread.interrupted()) {
                // The application has closed, and the run ignores its interrupt. The claim lapses.
                return;
            }
        }
        storeEnd(handoff.result(), started.due());
    }

    /** Renews the claim, if it is on the given version of the row. */
    void renew(long version, Instant time) {
        Row held = row;
        if (held == null || held.version() != version) {
            return;
        }
        if (replica.reserved().renew(held.task(), version, holder, time)) {
            renewedAt = Nanos.sinceEpoch(time);
        } else {
            gone = true;
            loseClaim("is gone");
        }
    }

    boolean holds(Row present) {
        Row held = row;
        return held != null && held.version() == present.version() && !gone;
    }

    boolean isRunning() {
        return start != null && !ending;
    }

    boolean isOlderThan(long nanos) {
        return System.nanoTime() - began >= nanos;
    }

    private static void skipIfCalendarSays(TaskState state) {
        SkipWhen calendar = state.settings().skipWhen();
        for (Instant due = state.dueFire();
                calendar != null && due != null && calendar.accepts().test(due);
                due = state.dueFire()) {
            state.skipFire();
        }
    }

    private void storeEnd(@Nullable WorkResult result, Instant due) {
        if (result == null || handoff.wasCutOff() || (lost && result.outcome() != Outcome.SUCCESS)) {
            release(state -> task.crash(state, handoff.wasCutOff()));
            return;
        }
        AttemptResult described = result.describe(replica.clock()::instant);
        release(state -> {
            state.endAttempt(described);
            return () -> report(state, result.unhandled(), due);
        });
    }

    private void report(TaskState state, @Nullable Throwable unhandled, Instant due) {
        if (state.isFinished()) {
            task.registrations().finish(unhandled);
        } else if (unhandled != null && !state.hasOpenRun()) {
            Log.about(task.name(), due, () -> Log.error("Task '" + task.name() + "' failed.", unhandled));
        }
    }

    /**
     * Stores a last step and frees the row, waiting out an outage: giving up would have a finished run repeated.
     *
     * @param step returns what to do once it is stored
     */
    private void release(Function<TaskState, Runnable> step) {
        ending = true;
        long end = replica.clock().now();
        Row ours = row;
        while (ours != null && !gone) {
            try {
                Opened opened = task.row().openOwn(ours, atStart, end);
                atStart = null;
                Runnable afterwards = step.apply(opened.task());
                if (task.row().store(opened, true).isPresent()) {
                    afterwards.run();
                    return;
                }
                ours = reread(ours);
            } catch (DataAccessException failure) {
                if (Thread.currentThread().isInterrupted()) {
                    throw failure;
                }
                replica.health().statementFailed("store the end of a run of task '" + task.name() + "'", failure);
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

    private void loseClaim(String reason) {
        if (!ending) {
            lost = true;
            if (handoff.interrupt()) {
                Log.warn("Task '%s' is being interrupted: this replica's claim %s, so another may be running it."
                        .formatted(task.name(), reason));
            }
        }
    }
}
