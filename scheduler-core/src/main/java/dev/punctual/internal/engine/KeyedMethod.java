package dev.punctual.internal.engine;

import dev.punctual.internal.rules.Setbacks;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskSnapshot;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The name of a method whose schedules are made at run time, one for each key. Its snapshot holds the totals of its keys
 * and the silence of the most silent, and does not throw in an outage. Its counts are those of all keys in this process.
 */
public interface KeyedMethod extends ManagedTask {

    /**
     * Some of the keys.
     *
     * @param total the keys on all pages
     */
    record Page(long total, List<ManagedTask> keys) {}

    /** Returns the method's name, if the task of this name is a key's. It reads no store. */
    static Optional<String> methodOf(Engine engine, String name) {
        for (int dot = name.indexOf('.'); dot >= 0 && !engine.lists(name); dot = name.indexOf('.', dot + 1)) {
            String method = name.substring(0, dot);
            if (engine.lists(method) && engine.task(method).orElse(null) instanceof KeyedMethod) {
                return Optional.of(method);
            }
        }
        return Optional.empty();
    }

    /** How many keys there are, and when they were counted: null while a first count is under way. */
    record Census(long keys, @Nullable Instant countedAt) {}

    /**
     * The keys that may have a finding, as indexes give them: those with a setback, the silent, the running and the overdue.
     *
     * @param troubled how many have had a setback or are paused, whether or not they are among the keys
     * @param silent how many are silent for too long
     * @param areAll whether no key that may have a finding is left out
     * @param ofAll the setbacks that this process has seen, of keys that are gone too
     */
    record Suspects(List<ManagedTask> keys, long troubled, long silent, boolean areAll, Setbacks ofAll) {

        /** Of each of the four kinds. */
        public static final int MOST_READ = 300;

        public static final int MOST_COUNTED = 10_000;
    }

    Census census();

    /**
     * Returns the keys that may have a finding since a time. It reads no other.
     *
     * @throws StoreUnavailableException if the database is out of reach
     */
    Suspects suspects(long since);

    /**
     * Returns a page of keys, by name unless the worst are to come first.
     *
     * @param search in lower case, a part of the names to find
     * @throws StoreUnavailableException if the database is out of reach
     */
    Page keys(String search, boolean worstFirst, long offset, int limit);

    @Override
    default List<TaskSnapshot.Run> runLog() {
        throw new IllegalStateException("'" + name()
                + "' is a @KeyedTask method, and each of its keys has a run log of its own. Name one, as in '" + name()
                + ".<key>'");
    }

    @Override
    default Optional<RunLocation> locate() {
        return Optional.empty();
    }

    @Override
    default void steer(TaskAction action) {
        if (action.kind() != TaskAction.Kind.PAUSE && action.kind() != TaskAction.Kind.RESUME) {
            throw new IllegalStateException("Cannot " + action.verb() + " '" + name()
                    + "': it is a @KeyedTask method. Name one of its keys, as in '" + name() + ".<key>'");
        }
        steerKeys(action);
    }

    /** Pauses or resumes all its keys, those to come included. */
    void steerKeys(TaskAction action);
}
