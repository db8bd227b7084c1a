package dev.punctual.internal.engine;

import dev.punctual.internal.rules.SharedPauses;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSettings.GroupName;
import dev.punctual.internal.rules.TaskSettings.Scope;
import dev.punctual.internal.rules.TaskSnapshot.Pause;
import dev.punctual.internal.time.Timebase;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What concerns many tasks at once, in this process and in its cluster: their pauses, their groups, and whether this
 * replica is draining. The schedulers of one context share it. This object's lock orders the changes of pauses.
 */
public final class Fleet {

    /** The cluster's part. A read gives what was last known if the database is out of reach. */
    public interface ClusterPart {

        /** Pauses or resumes a scope on all replicas, or throws and changes nothing. */
        void steer(String scope, TaskAction action);

        List<Pause> pauses();

        /** Says whether the latest pause of everything has ended. */
        boolean hasResumedAll();

        Occupancy occupancyOf(GroupName group);

        List<ReplicaStatus> replicas();

        /** Returns the cluster runs on this replica whose ends have yet to be stored. */
        int runningHere();

        /** Hears that this replica has begun or ceased to drain. */
        void drainChanged();
    }

    /** The tasks that hold a group's places, and the first that wait for one. */
    public record Occupancy(List<String> holders, List<String> waiting) {}

    /** A group as the views show it. */
    public record GroupStatus(
            String name,
            Scope scope,
            int limit,
            List<String> holders,
            List<String> waiting,
            @Nullable Pause paused) {}

    /** A live replica, with the cluster tasks and keyed methods that it runs, and since when it has without a break. */
    public record ReplicaStatus(
            String name, boolean self, Instant lastSeen, boolean draining, List<String> runs, Instant since) {}

    /** A group's latest settings, and the task that brought them. Only a group in node scope has places here. */
    private record Group(
            GroupName name, String task, @Nullable NodeGroup places) {

        Scope scope() {
            return places == null ? Scope.CLUSTER : Scope.NODE;
        }
    }

    private final Timebase timebase;
    private final List<Runnable> afterPause = new CopyOnWriteArrayList<>();
    private final Map<String, Group> groups = new ConcurrentSkipListMap<>();

    // Written under the lock.
    private volatile SharedPauses pauses = SharedPauses.NONE;
    private volatile long steeredAt = Long.MIN_VALUE;
    private @Nullable StateStore store;

    private volatile @Nullable ClusterPart cluster;
    private volatile @Nullable String whyNotJoined;
    private volatile boolean isDraining;

    /** Takes what has the tasks of an engine look at their pauses again. */
    Fleet(Timebase timebase, Runnable afterPause) {
        this.timebase = timebase;
        this.afterPause.add(afterPause);
    }

    /** Returns the pauses of the tasks that this process drives. */
    public SharedPauses nodePauses() {
        SharedPauses known = pauses;
        long latest = steeredAt;
        return latest == Long.MIN_VALUE ? known : known.withoutEnded(timebase.wallTime(), latest);
    }

    /** Returns the pauses in force, each scope's once. */
    public List<Pause> pauses() {
        ClusterPart joined = cluster;
        Map<@Nullable String, Pause> byScope = new LinkedHashMap<>();
        Stream.concat(
                        joined == null ? Stream.empty() : joined.pauses().stream(),
                        nodePauses().inForce(timebase.wallTime()).stream())
                .forEach(pause -> byScope.putIfAbsent(pause.scope(), pause));
        return List.copyOf(byScope.values());
    }

    public Optional<Pause> pauseOf(String scope) {
        return pauses().stream().filter(pause -> scope.equals(pause.scope())).findFirst();
    }

    /** Pauses or resumes everything. The disk is tried first and the cluster next, so that either refuses the whole. */
    public synchronized void steerAll(TaskAction action) {
        ClusterPart joined = cluster;
        if (joined == null && whyNotJoined != null) {
            // It would steer its own tasks alone, and report that as everything.
            throw new StoreUnavailableException(
                    "Cannot " + action.verb() + " everything: this replica has not joined its cluster. " + whyNotJoined,
                    null);
        }
        if (joined != null) {
            if (store != null) {
                store.commitPauses(pauses);
            }
            joined.steer(SharedPauses.ALL, action);
        }
        steerNodeTasks(SharedPauses.ALL, action);
    }

    /** Pauses or resumes one of the {@link #groupNames()}. */
    public void steerGroup(GroupName group, TaskAction action) {
        if (Objects.requireNonNull(groups.get(group.id())).scope() == Scope.CLUSTER) {
            Objects.requireNonNull(cluster).steer(SharedPauses.ofGroup(group), action);
        } else {
            steerNodeTasks(SharedPauses.ofGroup(group), action);
        }
    }

    /** Pauses or resumes a scope in this process. It is stored first, if there is a store. */
    public synchronized void steerNodeTasks(String scope, TaskAction action) {
        long now = timebase.wallTime();
        SharedPauses next = nodePauses().after(action, scope, now);
        if (store != null) {
            store.commitPauses(next);
        }
        pauses = next;
        steeredAt = now;
        afterPause.forEach(Runnable::run);
    }

    /**
     * Hears that the cluster's pauses have changed. Behind a load balancer, a resume seldom reaches the replica that took the pause, so
     * that replica's node tasks go on when the cluster's do.
     */
    public synchronized void followCluster() {
        ClusterPart joined = cluster;
        boolean isPausedHere = nodePauses().isInForce(SharedPauses.ALL, timebase.wallTime());
        if (isPausedHere && joined != null && joined.hasResumedAll()) {
            steerNodeTasks(SharedPauses.ALL, TaskAction.of(TaskAction.Kind.RESUME, "the cluster"));
        }
    }

    /**
     * Notes the group of a task, if it has one, and puts its limit in force.
     *
     * @throws IllegalArgumentException if another of its tasks has the other scope
     */
    public void declare(String task, TaskSettings settings, Scope scope) {
        GroupName group = settings.group();
        if (group != null) {
            declare(task, group, scope, () -> scope == Scope.NODE ? new NodeGroup(group.limit()) : null);
        }
    }

    private void declare(String task, GroupName group, Scope scope, Supplier<@Nullable NodeGroup> placesIfNew) {
        Group declared = groups.compute(group.id(), (id, known) -> {
            if (known != null && known.scope() != scope) {
                throw new IllegalArgumentException(
                        "The group '%s' has '%s' in cluster scope and '%s' in node scope, but its limit can hold in only one. Give both the same scope, or each its own group"
                                .formatted(
                                        group,
                                        scope == Scope.CLUSTER ? task : known.task(),
                                        scope == Scope.CLUSTER ? known.task() : task));
            }
            return new Group(group, task, known != null ? known.places() : placesIfNew.get());
        });
        NodeGroup places = Objects.requireNonNull(declared).places();
        if (places != null) {
            places.resize(group.limit(), timebase.nanoTime());
            places.tellAdmitted();
        }
    }

    public List<GroupName> groupNames() {
        return groups.values().stream().map(Group::name).toList();
    }

    public List<GroupStatus> groups() {
        return groups.values().stream()
                .map(known -> {
                    GroupName group = known.name();
                    NodeGroup places = known.places();
                    Occupancy now =
                            places == null ? Objects.requireNonNull(cluster).occupancyOf(group) : places.occupancy();
                    return new GroupStatus(
                            group.toString(),
                            known.scope(),
                            group.limit(),
                            now.holders(),
                            now.waiting(),
                            pauseOf(SharedPauses.ofGroup(group)).orElse(null));
                })
                .toList();
    }

    public void join(ClusterPart joined) {
        cluster = joined;
    }

    /** Hears why this replica goes on outside the cluster that it belongs to. */
    public void couldNotJoin(String reason) {
        whyNotJoined = reason;
    }

    public void setDraining(boolean drains) {
        isDraining = drains;
        Optional.ofNullable(cluster).ifPresent(ClusterPart::drainChanged);
    }

    public boolean isDraining() {
        return isDraining;
    }

    public int runningHere() {
        ClusterPart joined = cluster;
        return joined == null ? 0 : joined.runningHere();
    }

    /** Returns null unless this process is in a cluster. */
    public @Nullable List<ReplicaStatus> replicas() {
        ClusterPart joined = cluster;
        return joined == null ? null : joined.replicas();
    }

    /** Returns the places of a group that a task of this process has declared. */
    NodeGroup placesOf(GroupName group) {
        return Objects.requireNonNull(
                Objects.requireNonNull(groups.get(group.id())).places());
    }

    /** Returns the first so many of each group that wait for a place. They are in no pool's queue. */
    Stream<PoolDriver> waitingForPlaces(int most) {
        return groups.values().stream()
                .flatMap(known -> Stream.ofNullable(known.places()))
                .flatMap(places -> places.firstWaiting(most).stream());
    }

    synchronized void keepPausesIn(StateStore kept) {
        store = kept;
        pauses = kept.loadPauses();
    }

    /** Takes over from another scheduler's, whose tasks may have been declared already. */
    void absorb(Fleet other) {
        other.groups.values().forEach(known -> declare(known.task(), known.name(), known.scope(), known::places));
        afterPause.addAll(other.afterPause);
    }
}
