package dev.punctual.internal.engine;

import dev.punctual.internal.rules.TaskSettings.GroupName;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.internal.time.Nanos;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import org.jspecify.annotations.Nullable;

/** One task's place in its group, or its wait for one. It is guarded by the lock of the task's name. */
final class GroupMembership {

    private final PoolDriver task;

    /** Every group that it has been in, since it can join the next before those whom it has let in are told. */
    private final Set<NodeGroup> visited = new CopyOnWriteArraySet<>();

    /** The group in which it has a place, or waits for one. */
    private @Nullable NodeGroup group;

    private long turn;
    private boolean wasRefused;
    private boolean hasStarted;

    /** When it was given the place that it waited for. Before that, it was not waiting for a thread. */
    private long admittedAt = Long.MIN_VALUE;

    GroupMembership(PoolDriver task) {
        this.task = task;
    }

    boolean takePlace(GroupName name, long now) {
        NodeGroup places = task.context.fleet.placesOf(name);
        if (!places.equals(group)) {
            leave(now);
            join(places);
        }
        hasStarted = places.enter(task, now);
        wasRefused = !hasStarted;
        return hasStarted;
    }

    /** Counts a run in a group that its task has joined since it began. It keeps the place that it began with too. */
    void countRunIn(GroupName name, long now) {
        NodeGroup places = task.context.fleet.placesOf(name);
        if (!places.equals(group)) {
            join(places);
            places.hold(task, now);
            hasStarted = true;
        }
    }

    /** Gives up a place or a wait that is no longer needed. Returns when the task needs a thread, given when it is due. */
    long plan(TaskState state, long wakeAt, long now) {
        NodeGroup places = group;
        if (places == null || state.isInAttempt()) {
            return wakeAt;
        }
        GroupName name = state.settings().group();
        boolean isStillMember = name != null && places.equals(task.context.fleet.placesOf(name));
        if (hasStarted || !isStillMember || wakeAt == Nanos.NEVER || !state.hasAttemptDue()) {
            leave(now);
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
        visited.forEach(NodeGroup::tellAdmitted);
    }

    boolean isWaiting() {
        return wasRefused;
    }

    /** Returns its rank among those that have asked for a place, or {@link Nanos#NEVER} if it is not among them. */
    long turn() {
        return group == null ? Nanos.NEVER : turn;
    }

    List<String> holdersBetween(long from, long to) {
        return Objects.requireNonNull(group).culprits(task.taskName(), from, to);
    }

    private void join(NodeGroup places) {
        visited.add(places);
        group = places;
        turn = places.nextTurn();
    }

    private void leave(long now) {
        if (group != null) {
            visited.forEach(places -> places.leave(task, now));
        }
        group = null;
        wasRefused = false;
        hasStarted = false;
    }
}
