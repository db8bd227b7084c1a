package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.spring.internal.cluster.store.ClusterStore.Change;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Row;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Stored;
import dev.punctual.spring.internal.cluster.store.ReplicaTable;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Keeps the tasks whose futures are all done from piling up, in memory and in the table. The latest stay listed, as on a
 * node. A row is deleted only for a task that code has scheduled and cancelled: a method's task is also cancelled by a
 * deploy, and a finished task's row is what keeps it from running again.
 */
final class EndedTasks {

    static final int KEPT = 1_000;

    private static final int MOST_DELETED_AT_ONCE = 500;

    private final Replica replica;
    private final ReplicaTable replicas;
    private final Predicate<ClusterTask> forget;

    // Guarded by this.
    private final Set<ClusterTask> listed = new LinkedHashSet<>();
    private final Set<ClusterTask> cancelled = new HashSet<>();

    /** The tasks whose rows are to go, with the time from which they may. Guarded by this. */
    private final Map<ClusterTask, Long> toDelete = new LinkedHashMap<>();

    /** Takes what drops a task from memory, and says whether it is gone. */
    EndedTasks(Replica replica, Predicate<ClusterTask> forget) {
        this.replica = replica;
        this.replicas = replica.replicas;
        this.forget = forget;
    }

    /** Any thread may call it, under any lock. */
    void add(ClusterTask task) {
        boolean wasCancelled = !task.local.fromMethod() && task.local.engine().isRunning() && !task.isFinished();
        synchronized (this) {
            listed.add(task);
            if (wasCancelled && task.isAtInstant()) {
                deleteLater(task);
            } else if (wasCancelled) {
                cancelled.add(task);
            }
        }
    }

    /** Drops the oldest from memory. One whose run is still going stays. */
    void trim() {
        List<ClusterTask> oldest;
        synchronized (this) {
            oldest = listed.stream().limit(Math.max(0, listed.size() - KEPT)).toList();
        }
        for (ClusterTask task : oldest) {
            if (forget.test(task)) {
                synchronized (this) {
                    listed.remove(task);
                    if (cancelled.remove(task)) {
                        deleteLater(task);
                    }
                }
            }
        }
    }

    /** The task has been scheduled again, or is gone with its row. */
    synchronized void remove(ClusterTask task) {
        listed.remove(task);
        cancelled.remove(task);
        toDelete.remove(task);
    }

    /** Deletes the rows that are to go, but for those that a live replica has, or may have and not have announced yet. */
    void deleteRows() {
        long now = replica.now();
        List<ClusterTask> due;
        synchronized (this) {
            due = toDelete.entrySet().stream()
                    .filter(entry -> entry.getValue() <= now)
                    .limit(MOST_DELETED_AT_ONCE)
                    .map(Map.Entry::getKey)
                    .toList();
        }
        if (due.isEmpty() || !replica.health.mayJudgeOthers()) {
            return;
        }
        Set<Long> declared = replicas.declaredByLiveReplicas(now);
        for (ClusterTask task : due) {
            if (declared.contains(task.digest()) || deleteRow(task, declared, now)) {
                synchronized (this) {
                    toDelete.remove(task);
                }
            }
        }
    }

    /** Returns false if it is to be tried again. */
    private boolean deleteRow(ClusterTask task, Set<Long> declared, long now) {
        Stored stored = task.read();
        Row row = stored.row();
        if (row == null || task.isFinished()) {
            return true;
        }
        OpenRow open = OpenRow.of(task.job, task.name(), row.data());
        if (declared.contains(OpenRow.CODEC.digest(task.name(), open.state.declaration()))) {
            return true;
        }
        if (row.isClaimed() || !stored.commands().isEmpty() || now - open.time() < announcementTime()) {
            return false;
        }
        if (forget.test(task) && replica.store.commit(task.job.lane, List.of(new Change(stored, null, open.logId)))) {
            remove(task);
        }
        return true;
    }

    private void deleteLater(ClusterTask task) {
        toDelete.put(task, replica.now() + announcementTime());
    }

    private long announcementTime() {
        return 2 * replica.rows.timings.heartbeat();
    }
}
