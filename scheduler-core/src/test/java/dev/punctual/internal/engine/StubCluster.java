package dev.punctual.internal.engine;

import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSnapshot;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** A cluster that has the given replicas, and records the scopes that it is told to steer. */
public record StubCluster(List<Fleet.ReplicaStatus> replicas, List<String> steered) implements Fleet.ClusterPart {

    /** Has so many replicas, each of which runs the task. */
    public static StubCluster running(String task, int replicas) {
        return new StubCluster(
                IntStream.range(0, replicas)
                        .mapToObj(index -> new Fleet.ReplicaStatus(
                                "replica" + index, index == 0, Rig.START, false, List.of(task), Rig.START))
                        .toList(),
                new ArrayList<>());
    }

    @Override
    public void steer(String scope, TaskAction action) {
        steered.add(scope);
    }

    @Override
    public List<TaskSnapshot.Pause> pauses() {
        return List.of();
    }

    @Override
    public boolean hasResumedAll() {
        return false;
    }

    @Override
    public Fleet.Occupancy occupancyOf(TaskSettings.GroupName group) {
        return new Fleet.Occupancy(List.of(), List.of());
    }

    @Override
    public int runningHere() {
        return 0;
    }

    @Override
    public void drainChanged() {}
}
