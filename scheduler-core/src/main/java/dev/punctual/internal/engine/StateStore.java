package dev.punctual.internal.engine;

import dev.punctual.internal.rules.StateCodec;
import dev.punctual.internal.rules.TaskHistory;
import dev.punctual.internal.time.Timebase;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where node tasks keep their state from one start to the next. No method throws: a store reports its own trouble. */
public interface StateStore {

    /**
     * What is kept of a name.
     *
     * @param state as {@link StateCodec} writes it
     * @param log as {@link LogCodec} writes it
     * @param method the keyed method, if the name is that of a key
     * @param wasLeftOut whether the application has run without the task since
     */
    record Saved(
            String state,
            String log,
            TaskHistory history,
            @Nullable String method,
            boolean wasLeftOut) {}

    /** A name whose state is to be kept. */
    interface Source {

        String name();

        /** Returns a copy of the state as it is now, or null if there is none to keep yet. It takes the task's lock. */
        @Nullable
        Saved save();
    }

    /** Gives the store the engine's clock and threads. Only the first call counts. */
    void startOn(Timebase timebase);

    StateCodec codec();

    /** Returns the stored names that begin with the prefix. */
    List<String> names(String prefix);

    /** Returns what an earlier process kept of the name. It alone may throw, to stop start-up. */
    @Nullable
    Saved load(String name);

    /** Hears that what {@link #load} returned cannot be read. The task starts afresh, unless this throws. */
    void damaged(String name, RuntimeException cause);

    /** Has the state written within some seconds. It is called under the task's lock, at every change. */
    void changed(Source task);

    /** Has the state written at once, and does not wait for that. */
    void writeSoon(Source task);

    /** Writes the state, and returns when a kill would no longer lose it. No lock is held. */
    void writeNow(Source task);

    /** Drops what is kept of the name, and any write of it that is yet to be made. */
    void remove(Source task);
}
