package dev.punctual.internal.engine;

import dev.punctual.internal.rules.TaskSnapshot.Outcome;

/** Hears of tasks and their runs. It is called outside every lock, and whatever it throws is survived. */
public interface EngineListener {

    /** A name has its first task. A listener added late hears of the names that exist; it may hear of one twice. */
    default void registered(ManagedTask task) {}

    /** The record of a name with no live task has been dropped. */
    default void forgotten(ManagedTask task) {}

    /** A fire's run is starting, on this thread. Manual runs and retries have no lateness, and are not told. */
    default void started(String name, long latenessNanos) {}

    /** A run has ended, its retries included. */
    default void ended(String name, Outcome outcome, long durationNanos) {}
}
