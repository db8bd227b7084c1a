package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.log.Log;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.DatabaseHealth.Probe;
import dev.punctual.spring.internal.cluster.store.JdbcStore;
import dev.punctual.spring.internal.cluster.store.ReplicaTable;
import dev.punctual.spring.internal.cluster.store.UnreadableRowException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the table in line with what live replicas declare. A replica writes its declaration when it starts; later it only
 * replaces one that no live replica shares. A row that means nothing here is left alone, since it may be a newer
 * replica's. A replica that leaves a task to the others writes only a row that is missing, and one that has it off waits until no live
 * replica has it on. One thread at a time, by this object's lock.
 */
final class Declarations {

    private static final long BETWEEN_RESTORE_WARNINGS = 60 * Nanos.SECOND;

    /** In heartbeats, which at the standard pace makes ten minutes: longer than a rolling deploy takes. */
    private static final int LONG_DISAGREEMENT = 120;

    private final Replica replica;
    private final ReplicaTable replicas;
    private final Collection<ClusterTask> tasks;
    /** The tasks that are off here and on elsewhere, with the sweeps that have found them so. */
    private final Map<ClusterTask, Integer> disagreements = new WeakHashMap<>();

    /** When it last found that a job may not run here yet, as before the application is ready. */
    private long closedAt;

    private long nextSweep = System.nanoTime();
    private long nextRestoreWarning = System.nanoTime();

    Declarations(Replica replica, Collection<ClusterTask> tasks) {
        this.replica = replica;
        this.replicas = replica.replicas;
        this.tasks = tasks;
    }

    /** Makes or opens a task's row, and puts this replica's declaration in force. Says whether a run is still to come. */
    synchronized boolean join(ClusterTask task) {
        OpenRow stored = replica.rows.view(task.job, task.read(), List.of(), replica.now());
        boolean declares = !task.job.isLeftToOthers();
        boolean differs = stored != null
                && declares
                && !stored.state.declaration().agreesWith(task.job.declaration)
                && !isOffHereAlone(task);
        if (differs) {
            // First, or an older replica would find that nobody alive declares it, and put its own back.
            announce(Stream.concat(live().stream(), Stream.of(task)));
            Log.info("Task '" + task.name() + "' is declared differently here, which now holds for all replicas.");
        }
        boolean moves = stored != null && declares && task.isAtInstant() && !Rows.hasHadItsRun(stored.state);
        if (stored == null || differs || moves) {
            publish(task, moves ? Command.Kind.MOVE : Command.Kind.PUT);
        }
        TaskState state = task.open().state;
        if (stored != null && moves) {
            logMove(
                    task,
                    Math.min(stored.state.waitingSince(), stored.state.nextFire()),
                    Math.min(state.waitingSince(), state.nextFire()));
        }
        return stored == null || !(task.isAtInstant() ? Rows.hasHadItsRun(state) : state.isOver(false));
    }

    /** Sweeps once a heartbeat, and at each call while that fails, so that the end of an outage is soon noticed. */
    synchronized void sweepIfDue() {
        long now = System.nanoTime();
        if (now - nextSweep < 0 && !replica.sweepsSoon) {
            return;
        }
        replica.sweepsSoon = false;
        try {
            replica.clock.synchronize();
            List<ClusterTask> live = live();
            announce(live.stream());
            Map<ClusterTask, Long> versions =
                    live.stream().collect(Collectors.toMap(task -> task, task -> task.highestVersion.get()));
            Map<String, JdbcStore.Summary> stored = replica.store.summaries();
            versions.forEach((task, before) -> checkForRestore(task, before, stored.get(task.name())));
            replica.knownTasks.removeIf(name -> !replica.members.containsKey(name) && !stored.containsKey(name));
            stored.forEach((name, row) -> {
                if (row.hasWakeTime()) {
                    replica.knownTasks.add(name);
                } else if (!replica.members.containsKey(name)) {
                    replica.knownTasks.remove(name);
                }
            });
            repair(live, stored);
            replica.health.succeeded(Probe.WRITE);
            nextSweep = now + replica.rows.timings.heartbeat();
        } catch (RuntimeException failure) {
            replica.health.failed(Probe.WRITE, failure);
            // After a failover an old connection may still answer, from a server that has become read-only.
            replica.sql.connections().disconnect();
        }
    }

    synchronized void leave() {
        try {
            replicas.leave();
        } catch (RuntimeException failure) {
            // The others stop counting on this replica at the heartbeat limit.
        }
    }

    private void publish(ClusterTask task, Command.Kind kind) {
        replica.rows.submit(task.job, task.name(), Command.declaring(kind, task.job.declaration, replica.now()));
        task.read();
    }

    private static void logMove(ClusterTask task, long before, long after) {
        if (before != Nanos.NEVER && Math.abs(after - before) > Nanos.SECOND) {
            Log.info("Task '%s' was due at %s, and is now due at %s, for all replicas."
                    .formatted(task.name(), Nanos.toInstant(before), Nanos.toInstant(after)));
        }
    }

    private void repair(List<ClusterTask> live, Map<String, JdbcStore.Summary> stored) {
        List<String> deleted = new ArrayList<>();
        List<ClusterTask> overruled = new ArrayList<>();
        for (ClusterTask task : live) {
            JdbcStore.Summary row = stored.get(task.name());
            if (row == null) {
                if (!task.job.isLeftToOthers()) {
                    publish(task, Command.Kind.PUT);
                    deleted.add(task.name());
                }
                continue;
            }
            if (row.declaration() == task.digest()) {
                disagreements.remove(task);
            } else if (!task.job.isLeftToOthers()) {
                overruled.add(task);
            }
            if (!row.hasWakeTime()) {
                task.noticeFinish();
            }
        }
        if (!deleted.isEmpty()) {
            Log.warn("The row of task '%s'%s was deleted from %s, and has been made anew with its counts at zero."
                    .formatted(
                            deleted.get(0),
                            deleted.size() > 1 ? " (and " + (deleted.size() - 1) + " more)" : "",
                            replica.tables.schedules()));
        }
        if (!overruled.isEmpty() && replica.health.mayJudgeOthers()) {
            overruled.forEach(this::republish);
        }
    }

    /** The row is read before the replicas are, so one that has just written its declaration is among them. */
    private void republish(ClusterTask task) {
        try {
            OpenRow row = replica.rows.view(task.job, task.read(), List.of(), replica.now());
            long stored = row == null ? task.digest() : OpenRow.CODEC.digest(task.name(), row.state.declaration());
            if (row == null || stored == task.digest()) {
                return;
            }
            if (isOffHereAlone(task)) {
                warnIfLong(task);
            } else if ((task.job.runsHere() && !row.state.settings().enabled())
                    || !replicas.declaredByLiveReplicas(replica.now()).contains(stored)) {
                publish(task, Command.Kind.PUT);
                Log.info("No live replica declares task '" + task.name() + "' as it was stored, so this one's holds.");
            }
        } catch (UnreadableRowException notOursToChange) {
            // The claim that meets it reports it.
        }
    }

    private boolean isOffHereAlone(ClusterTask task) {
        return !task.job.runsHere()
                && replicas.live(replica.now()).stream()
                        .anyMatch(other -> !other.self() && other.runs().contains(task.name()));
    }

    private void warnIfLong(ClusterTask task) {
        if (disagreements.merge(task, 1, Integer::sum) == LONG_DISAGREEMENT) {
            Log.warn(("Task '%1$s' is off on this replica, and another has long had it on and runs it. To stop it, set"
                            + " scheduling.tasks.%1$s.enabled=false on all. For a replica that is to run nothing, set"
                            + " scheduling.enabled=false or scheduling.defaults.enabled=false instead.")
                    .formatted(task.name()));
        }
    }

    /** One restore moves many rows back, and gets one warning. */
    private void checkForRestore(ClusterTask task, long before, JdbcStore.@Nullable Summary row) {
        if (row == null || row.version() >= before) {
            task.highestVersion.accumulateAndGet(row == null ? 0 : row.version(), Math::max);
            return;
        }
        task.highestVersion.set(row.version());
        if (System.nanoTime() - nextRestoreWarning >= 0) {
            nextRestoreWarning = System.nanoTime() + BETWEEN_RESTORE_WARNINGS;
            Log.warn("Rows of " + replica.tables.schedules()
                    + " have gone back to an earlier state, as when a backup is restored."
                    + " Counts follow the database, and fires since that state may run again.");
        }
    }

    private void announce(Stream<ClusterTask> declared) {
        List<ClusterTask> own =
                declared.filter(task -> !task.job.isLeftToOthers()).toList();
        Stream<ClusterJob> methods =
                replica.members.values().stream().map(Replica.Member::job).filter(job -> job.isKeyed);
        List<ClusterJob> running = Stream.concat(own.stream().map(task -> task.job), methods)
                .filter(ClusterJob::runsHere)
                .toList();
        if (running.stream().anyMatch(job -> job.threads.openSince() == Nanos.NEVER)) {
            closedAt = replica.now();
        }
        long since = Math.max(closedAt, replica.inTouchSince());
        replicas.announce(
                new ReplicaTable.Announcement(
                        own.stream().map(ClusterTask::digest).collect(Collectors.toSet()),
                        running.stream().map(job -> job.name).collect(Collectors.toSet()),
                        replica.isDraining() || !replica.engine.isRunning(),
                        running.stream().mapToLong(job -> job.turnedOnAt).reduce(since, Math::max)),
                replica.now());
    }

    private List<ClusterTask> live() {
        return tasks.stream().filter(task -> task.futures.isLive()).toList();
    }
}
