package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.rules.TaskEvent;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.spring.internal.cluster.claim.TaskRow.Opened;
import dev.punctual.spring.internal.cluster.store.UnreadableRowException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.dao.DataAccessException;

/**
 * Stores what befalls a task between its runs' starts and ends: fires lost behind a long run, a retry or a busy pool, and
 * a silence that has grown too long. Otherwise meters and listeners would hear of these only when the trouble is over.
 * It also brings an interrupt, asked for on any replica, to the run. One thread at a time calls it.
 */
final class RowReview {

    /** An overloaded replica has many tasks waiting, and must not add a write for each of them to its load. */
    private static final int MOST_UNCLAIMED_AT_ONCE = 50;

    private final ReplicaContext replica;
    private final Collection<ClusterTask> tasks;

    /** When each task that needs reviews had its last, on the database's clock. */
    private Map<ClusterTask, Long> reviewed = new HashMap<>();

    RowReview(ReplicaContext replica, Collection<ClusterTask> tasks) {
        this.replica = replica;
        this.tasks = tasks;
    }

    void run() {
        long now = replica.clock().now();
        Map<ClusterTask, Long> before = reviewed;
        reviewed = new HashMap<>();
        List<ClusterTask> unclaimed = new ArrayList<>();
        for (ClusterTask task : tasks) {
            Claim claim = task.queuedClaim().claim();
            if (claim != null ? claim.isOlderThan(replica.timings().longestScanGap()) : needsReview(task)) {
                long last = before.getOrDefault(task, 0L);
                reviewed.put(task, last);
                if (Math.abs(now - last) < replica.timings().heartbeat() / 2) {
                    continue;
                }
                if (claim != null) {
                    review(task, () -> reviewOwn(task, claim));
                } else {
                    unclaimed.add(task);
                }
            }
        }
        unclaimed.sort(Comparator.comparingLong(task -> before.getOrDefault(task, 0L)));
        unclaimed.stream()
                .limit(MOST_UNCLAIMED_AT_ONCE)
                .filter(task -> replica.health().isUp())
                .forEach(task -> review(task, () -> reviewUnclaimed(task)));
    }

    private boolean needsReview(ClusterTask task) {
        Duration maxSilence = task.local().spec().settings().maxSilence();
        return task.isClaimable()
                && (isStarving(task)
                        || task.row().awaitsRetry()
                        || (maxSilence != null && task.row().sinceSuccess().compareTo(maxSilence) > 0));
    }

    private boolean isStarving(ClusterTask task) {
        return task.queuedClaim().hasWaitedFor(replica.timings().shortestScanGap());
    }

    private void review(ClusterTask task, Runnable step) {
        reviewed.put(task, replica.clock().now());
        try {
            step.run();
        } catch (UnreadableRowException unreadable) {
            task.markUnreadable(unreadable);
        } catch (DataAccessException failure) {
            replica.health().statementFailed("bring the row of task '" + task.name() + "' up to date", failure);
        }
    }

    /** On the reserved connection, since the run may be holding all the others. */
    private void reviewOwn(ClusterTask task, Claim claim) {
        task.row().read(replica.reserved()).filter(claim::holds).ifPresent(row -> {
            long now = replica.clock().now();
            if (claim.isRunning()) {
                Opened opened = task.row().openOwn(row, null, now);
                if (opened.task().isInterruptWanted()) {
                    claim.handoff().interrupt();
                }
                if (hasNews(opened)) {
                    task.row().store(opened, false, replica.reserved());
                }
            }
        });
    }

    /** A starving task is marked, so that a replica that joins does not take its losses for downtime. */
    private void reviewUnclaimed(ClusterTask task) {
        task.row().read(replica.reserved()).filter(row -> !row.claimed()).ifPresent(row -> {
            Opened opened = task.row().open(row);
            TaskState state = opened.task();
            long now = state.now().wall();
            RowExtras extras = RowExtras.of(state);
            boolean marks = isStarving(task)
                    && now - extras.starvedAt() >= replica.timings().heartbeat() / 2;
            if (marks) {
                new RowExtras(now, extras.history()).attachTo(state);
            }
            if (marks || hasNews(opened)) {
                task.row().store(opened, false, replica.reserved());
            }
            task.row().seeWhetherRetryWaits(state);
        });
    }

    private static boolean hasNews(Opened opened) {
        return opened.events().stream().anyMatch(event -> !(event instanceof TaskEvent.Skipped));
    }
}
