package dev.punctual.internal.rules;

import java.util.List;

/** What a driver knows of the threads that a task waits for. It is asked only when a fire may be lost. */
@FunctionalInterface
public interface Contention {

    /** For a driver that cannot see the threads. */
    Contention UNKNOWN = List::of;

    /** Returns the tasks that have kept this one from a thread, the worst first. */
    List<String> blockers();

    /**
     * Returns the monotonic time since which other tasks have held every thread. A fire lost before it had a thread to
     * run on, so the process must have stood still.
     */
    default long busySince() {
        return Long.MIN_VALUE;
    }
}
