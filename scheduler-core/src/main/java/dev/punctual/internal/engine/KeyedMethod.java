package dev.punctual.internal.engine;

import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskSnapshot;
import java.util.List;
import java.util.Optional;

/**
 * The name of a method whose schedules are made at run time, one for each key. Its snapshot holds the totals of its keys
 * and the silence of the most silent, and does not throw in an outage. Its counts are those of all keys in this process.
 */
public interface KeyedMethod extends NamedTask {

    /**
     * Some of the keys.
     *
     * @param total the keys on all pages
     */
    record Page(long total, List<NamedTask> keys) {}

    /** Returns the method's name, if the task of this name is a key's. It reads no store. */
    static Optional<String> methodOf(Engine engine, String name) {
        String method = null;
        for (NamedTask task : engine.tasks()) {
            if (task.name().equals(name)) {
                return Optional.empty();
            }
            method = task instanceof KeyedMethod && name.startsWith(task.name() + ".") ? task.name() : method;
        }
        return Optional.ofNullable(method);
    }

    long keyCount();

    /** Is {@link #snapshot}, but its counts may be old or zero, so that a database need not read every key. */
    TaskSnapshot snapshotWithoutTotals();

    /**
     * Returns a page of keys, by name unless the worst are to come first.
     *
     * @param search in lower case, a part of the names to find
     * @throws StoreUnavailableException if the database is out of reach
     */
    Page keys(String search, boolean worstFirst, long offset, int limit);

    @Override
    default Optional<RunLocation> locate() {
        return Optional.empty();
    }

    @Override
    default void steer(TaskAction action) {
        throw new IllegalStateException("Cannot " + action.verb() + " '" + name()
                + "': it is a @KeyedTask method. Name one of its keys, as in '" + name() + ".<key>'");
    }
}
