package dev.punctual.internal.rules;

import dev.punctual.internal.rules.TaskSettings.GroupName;
import dev.punctual.internal.time.Nanos;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the driver of a {@link TaskState} knows and the state cannot. These are facts; every rule is in the state. */
public interface Driver {

    /** Knows of no thread and no outage, and keeps nothing. */
    Driver NONE = new Driver() {};

    /** A time in which no process could run the task, in nanoseconds since the epoch. */
    record Outage(long from, long until) {
        static final Outage ALWAYS = new Outage(Long.MIN_VALUE, Nanos.NEVER);
    }

    /** Returns the tasks that kept this one from a thread between two monotonic times, the worst first. */
    default List<String> blockers(long from, long to) {
        return List.of();
    }

    /**
     * Returns the monotonic time since which other tasks have held every thread. A fire lost before it had a thread to
     * run on, so the process must have stood still.
     */
    default long busySince(long now) {
        return Long.MIN_VALUE;
    }

    /** Returns the outage since the state's last event, if there was one. It is asked only when a fire may be lost. */
    default @Nullable Outage outage() {
        return null;
    }

    /** Says whether the scheduler is stopped, until it starts again. */
    default boolean isStopped() {
        return false;
    }

    /** Says whether the state outlives this process. */
    default boolean keepsState() {
        return false;
    }

    /** Says whether replicas that this one knows nothing of may have run the fires of its downtime. */
    default boolean hasStandIns() {
        return false;
    }

    /** Says whether another scheduler starts the fires. */
    default boolean onlyWatches() {
        return false;
    }

    /** Says whether that scheduler starts a fire while the last is still running. */
    default boolean letsRunsOverlap() {
        return false;
    }

    /** Returns the task's last runs. It is asked only at the end of a {@linkplain Setbacks#LONG_RUN long} one. */
    default List<TaskSnapshot.Run> recentRuns() {
        return List.of();
    }

    /** Returns the name that runs show, in a cluster. */
    default @Nullable String replica() {
        return null;
    }

    default SharedPauses sharedPauses() {
        return SharedPauses.NONE;
    }

    /** Returns the name of the keyed method, if the task is one of its keys. */
    default @Nullable String method() {
        return null;
    }

    /** Takes a place in the task's group for the attempt that is due, or begins to wait for one, and says which. */
    default boolean takePlace(GroupName group) {
        return true;
    }
}
