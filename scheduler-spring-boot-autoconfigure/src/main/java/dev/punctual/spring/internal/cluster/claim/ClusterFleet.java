package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.engine.Fleet;
import dev.punctual.internal.rules.SharedPauses;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskSettings.GroupName;
import dev.punctual.internal.rules.TaskSnapshot.Pause;
import dev.punctual.internal.time.Nanos;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The cluster's part in the {@link Fleet}. Views read replicas and groups when they ask, and in an outage get the last. */
final class ClusterFleet implements Fleet.ClusterPart {

    private final Replica replica;

    private final RowRefresher replicasRefresher;
    private final RowRefresher groupsRefresher;

    /** The groups that a view has asked for. */
    private final Map<GroupName, Fleet.Occupancy> groups = new ConcurrentHashMap<>();

    /** Null until they have been read. Written by the refresher, as is the next. */
    private volatile @Nullable List<Fleet.ReplicaStatus> replicas;

    /** For each task and method, the other replica that has been running it for longest. */
    private volatile Map<String, Fleet.ReplicaStatus> attended = Map.of();

    ClusterFleet(Replica replica) {
        this.replica = replica;

        this.replicasRefresher = new RowRefresher(this::readReplicas, replica.health, Nanos.SECOND);
        this.groupsRefresher = new RowRefresher(this::readGroups, replica.health, Nanos.SECOND);
    }

    @Override
    public void steer(String scope, TaskAction action) {
        replica.forUser("Cannot " + action.verb() + " '" + scope + "'", () -> {
            replica.pauses.change(pauses -> pauses.after(action, scope, replica.now()));
            return scope;
        });
        replica.offersChanged();
    }

    @Override
    public List<Pause> pauses() {
        return replica.pauses().inForce(replica.now());
    }

    @Override
    public boolean hasResumedAll() {
        return replica.pauses().hasEnded(SharedPauses.ALL, replica.now());
    }

    @Override
    public Fleet.Occupancy occupancyOf(GroupName group) {
        Fleet.Occupancy unknown = new Fleet.Occupancy(List.of(), List.of());
        if (groups.putIfAbsent(group, unknown) == null) {
            groupsRefresher.expire();
        }
        groupsRefresher.refresh();
        return groups.getOrDefault(group, unknown);
    }

    @Override
    public List<Fleet.ReplicaStatus> replicas() {
        replicasRefresher.refresh();
        return Objects.requireNonNullElse(replicas, List.of());
    }

    @Override
    public int runningHere() {
        return replica.runner.count();
    }

    @Override
    public void drainChanged() {
        replica.drainChanged();

        replicasRefresher.expire();
    }

    /** Says whether no live replica runs a task or method. Where that is not known, the database is reported instead. */
    boolean runsNowhere(ClusterJob job) {
        if (job.runsHere() && !replica.isDraining() && replica.engine.isRunning()) {
            return false;
        }
        replicasRefresher.refresh();
        return replicas != null && replica.health.isUp() && !attended.containsKey(job.name);
    }

    /** A replica that has missed a heartbeat or two may be dead, and vouches for nothing. */
    long runElsewhereSince(ClusterJob job, long heardAfter) {
        replicasRefresher.refresh();
        Fleet.ReplicaStatus other = attended.get(job.name);
        return other == null || !isHeardOf(other) || Nanos.sinceEpoch(other.lastSeen()) <= heardAfter
                ? Nanos.NEVER
                : Nanos.sinceEpoch(other.since());
    }

    private boolean isHeardOf(Fleet.ReplicaStatus other) {
        return replica.now() - Nanos.sinceEpoch(other.lastSeen()) <= 2 * replica.rows.timings.heartbeat();
    }

    private void readReplicas() {
        List<Fleet.ReplicaStatus> live = replica.replicas.live(replica.now());
        Map<String, Fleet.ReplicaStatus> byName = new HashMap<>();
        live.stream()
                .filter(member -> !member.draining() && !member.self())
                .sorted(Comparator.comparing((Fleet.ReplicaStatus member) -> !isHeardOf(member))
                        .thenComparing(Fleet.ReplicaStatus::since))
                .forEach(member -> member.runs().forEach(name -> byName.putIfAbsent(name, member)));
        attended = byName;
        replicas = live;
    }

    private void readGroups() {
        groups.keySet().forEach(group -> groups.put(group, replica.rows.groups.occupancyOf(group)));
    }
}
