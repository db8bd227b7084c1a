package dev.punctual.internal.engine;

import dev.punctual.internal.rules.SharedPauses;
import dev.punctual.internal.rules.StateCodec;
import dev.punctual.internal.rules.TaskHistory;
import dev.punctual.internal.time.Timebase;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Where node tasks keep their state from one start to the next. A store logs its own trouble. */
public interface StateStore {

    /**
     * What is kept of a name.
     *
     * @param state as {@link StateCodec} writes it
     * @param log as {@link LogCodec} writes it
     * @param isAddition whether the log and the history hold only what has happened since the save before
     * @param method the keyed method, if the name is that of a key
     * @param wasLeftOut whether the fires since then are to be skipped, as when the application has run without it
     */
    record Saved(
            String state,
            String log,
            TaskHistory history,
            boolean isAddition,
            @Nullable String method,
            boolean wasLeftOut) {}

    /** A name whose state is to be kept. */
    interface Saveable {

        String name();

        /** Returns a copy of the state as it is now, or null if there is none to keep. It takes the task's lock. */
        @Nullable
        Saved save(boolean withWholePast);

        /** Hears that the latest save was not stored, before the next is asked for. */
        default void saveWasLost() {}

        /** Hears that a save has been stored. No lock is held. */
        default void saveWasStored() {}
    }

    /** Gives the store the engine's clock and threads. Only the first call counts. */
    void startOn(Timebase timebase);

    StateCodec codec();

    /** Returns what an earlier process kept of the name, or null if that is nothing or damaged. A throw stops start-up. */
    @Nullable
    Saved load(String name);

    /** Hears that what {@link #load} returned cannot be read. The task starts afresh, unless this throws. */
    void damaged(String name, RuntimeException cause);

    /**
     * Gives the reader each stored key of a method, by its full name. From now on they stay until they are removed.
     *
     * @return why each other key is damaged, which includes those for which the reader threw
     */
    Map<String, RuntimeException> loadKeys(String method, BiConsumer<String, Saved> reader);

    /** Has the state written within some seconds. It is called under the task's lock. */
    void changed(Saveable task);

    /** Has the state written at once, and does not wait for that. */
    void writeSoon(Saveable task);

    /**
     * Writes the state as cheaply as it can, and returns when a kill would no longer lose it. No lock is held.
     *
     * @return false if that failed. It is then tried again
     */
    boolean writeNow(Saveable task);

    /**
     * Writes a state that is to be acknowledged. No lock is held.
     *
     * @throws StoreUnavailableException if that failed. It is not tried again
     */
    void commit(Saveable task);

    /**
     * Tries a write, on behalf of a change that is to be made when its caller can no longer be told of a failure.
     *
     * @throws StoreUnavailableException if that failed
     */
    void requireWritable(String name);

    /** Notes, as far as a failing store can, that a run is starting although its start could not be written. */
    void runsUnrecorded(String name);

    /**
     * Drops what is kept of the name. Its source must have nothing more to save.
     *
     * @throws StoreUnavailableException if that failed
     */
    void remove(String name);

    /** Returns the pauses of many tasks, as they were last committed. A throw stops start-up. */
    SharedPauses loadPauses();

    /**
     * Stores them.
     *
     * @throws StoreUnavailableException if that failed
     */
    void commitPauses(SharedPauses pauses);
}
