package dev.punctual.internal.engine;

import dev.punctual.internal.rules.TaskSettings.GroupName;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.internal.time.Nanos;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One task's place in its group, or its wait for one. It is guarded by the lock of the task's name. */
final class GroupMembership {

    private final PoolDriver task;

    /** The group that it has last asked for a place. Any thread may read it. */
    private volatile @Nullable NodeGroup group;

    private boolean hasAsked;
    private boolean wasRefused;
    private boolean hasStarted;

    /** When it was given the place that it waited for. Before that, it was not waiting for a thread. */
    private long admittedAt = Long.MIN_VALUE;

    GroupMembership(PoolDriver task) {
        this.task = task;
    }

    boolean takePlace(GroupName name, long now) {
        NodeGroup present = group;
        // After a change of group, the wait in the old one is seen through first.
        NodeGroup places = hasAsked && present != null ? present : task.context.fleet.placesOf(name);
        group = places;
        hasAsked = true;
        hasStarted = places.enter(task, name.limit(), now);
        wasRefused = !hasStarted;
        return hasStarted;
    }

    /** Gives up a place or a wait that is no longer needed. Returns when the task needs a thread, given when it is due. */
    long plan(TaskState state, long wakeAt, long now) {
        NodeGroup places = group;
        if (!hasAsked || places == null || state.isInAttempt()) {
            return wakeAt;
        }
        if (hasStarted || !state.hasAttemptDue() || state.settings().group() == null) {
            places.leave(task, now);
            hasAsked = false;
            wasRefused = false;
            hasStarted = false;
            return wakeAt;
        }
        if (places.isWaiting(task)) {
            return Nanos.NEVER;
        }
        admittedAt = wasRefused ? now : admittedAt;
        wasRefused = false;
        return Math.max(wakeAt, admittedAt);
    }

    /** Call it outside the lock. */
    void afterPlan() {
        NodeGroup places = group;
        if (places != null) {
            places.tellAdmitted();
        }
    }

    boolean isWaiting() {
        return wasRefused;
    }

    List<String> holdersBetween(long from, long to) {
        return Objects.requireNonNull(group).culprits(task.taskName(), from, to);
    }
}
