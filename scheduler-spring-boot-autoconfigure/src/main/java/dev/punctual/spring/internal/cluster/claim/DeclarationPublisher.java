package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.log.Log;
import dev.punctual.spring.internal.cluster.store.DatabaseHealth.Probe;
import dev.punctual.spring.internal.cluster.store.ReplicaTable;
import dev.punctual.spring.internal.cluster.store.TaskTable;
import dev.punctual.spring.internal.cluster.store.TaskTable.Summary;
import dev.punctual.spring.internal.cluster.store.UnreadableRowException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Keeps the table in line with what live replicas declare. A replica publishes when it starts; later it only replaces a
 * declaration that no live replica shares. A row that means nothing here is left alone, since it may be a newer
 * replica's. One thread at a time, by this object's lock.
 */
final class DeclarationPublisher {

    private final ReplicaContext replica;
    private final ReplicaTable replicas;
    private final Collection<ClusterTask> tasks;

    private long nextSweep = System.nanoTime();

    DeclarationPublisher(ReplicaContext replica, ReplicaTable replicas, Collection<ClusterTask> tasks) {
        this.replica = replica;
        this.replicas = replicas;
        this.tasks = tasks;
    }

    /** Makes or opens a task's row, and puts this replica's declaration in force. Says whether the row is new. */
    synchronized boolean join(ClusterTask task) {
        boolean created = task.createRow();
        if (task.row().read().filter(row -> row.declaration() != task.digest()).isPresent()) {
            // First, or an older replica would find that nobody alive declares it, and put its own back.
            announce(Stream.concat(live().stream(), Stream.of(task)));
            if (task.publish(stored -> true)) {
                Log.info("Task '" + task.name() + "' is declared differently here, which now holds for all replicas.");
            }
        }
        return created;
    }

    /** Sweeps once a heartbeat, and at each call while that fails, so that the end of an outage is soon noticed. */
    synchronized void sweepIfDue() {
        long now = System.nanoTime();
        if (now - nextSweep < 0) {
            return;
        }
        try {
            replica.clock().synchronize();
            List<ClusterTask> live = live();
            announce(live.stream());
            long askedAt = replica.clock().now();
            Map<String, Summary> stored = replica.reserved().summaries();
            for (ClusterTask task : live) {
                Optional.ofNullable(stored.get(task.name()))
                        .ifPresent(row -> task.row().seeRevision(row.revision(), askedAt));
            }
            repair(live, stored);
            replica.health().succeeded(Probe.WRITE);
            nextSweep = now + replica.timings().heartbeat();
        } catch (RuntimeException failure) {
            replica.health().failed(Probe.WRITE, failure);
        }
    }

    synchronized void leave() {
        try {
            replicas.leave();
        } catch (RuntimeException failure) {
            // The others stop counting on this replica at the heartbeat limit.
        }
    }

    private void repair(List<ClusterTask> live, Map<String, Summary> stored) {
        List<String> restored = live.stream()
                .filter(task -> !stored.containsKey(task.name()) && task.createRow())
                .map(ClusterTask::name)
                .toList();
        if (!restored.isEmpty()) {
            Log.warn("The row of task '%s'%s was deleted from %s, and has been made anew with its counts at zero."
                    .formatted(
                            restored.get(0),
                            restored.size() > 1 ? " (and " + (restored.size() - 1) + " more)" : "",
                            TaskTable.NAME));
        }
        List<ClusterTask> overruled = live.stream()
                .filter(task -> storedDigest(task, stored) != task.digest())
                .toList();
        if (!overruled.isEmpty() && replica.health().mayJudgeOthers()) {
            Set<Long> living = replicas.declaredByLiveReplicas(replica.clock().now());
            overruled.forEach(task -> republish(task, storedDigest(task, stored), living));
        }
        live.forEach(ClusterTask::noticeFinish);
    }

    private static long storedDigest(ClusterTask task, Map<String, Summary> stored) {
        Summary row = stored.get(task.name());
        return row == null ? task.digest() : row.declaration();
    }

    private static void republish(ClusterTask task, long stored, Set<Long> living) {
        try {
            // Only over the one that was judged: a replica that has just started may have published since.
            if (!living.contains(stored) && task.publish(present -> present == stored)) {
                Log.info("No live replica declares task '" + task.name() + "' as it was stored, so this one's holds.");
            }
        } catch (UnreadableRowException unreadable) {
            task.markUnreadable(unreadable);
        }
    }

    private void announce(Stream<ClusterTask> declared) {
        replicas.announce(
                declared.map(ClusterTask::digest).collect(Collectors.toSet()),
                replica.clock().now());
    }

    private List<ClusterTask> live() {
        return tasks.stream().filter(task -> task.registrations().isLive()).toList();
    }
}
