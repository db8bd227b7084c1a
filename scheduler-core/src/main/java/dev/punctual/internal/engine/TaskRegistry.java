package dev.punctual.internal.engine;

import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * The tasks by name. Reads take no lock. Writes take this object's, which comes before any record's, so a task cannot
 * join a record that is being dropped or an engine that has shut down.
 */
final class TaskRegistry {

    private static final int KEPT_WITH_NO_LIVE_TASK = 1_000;

    private final EngineContext shared;
    private final Map<String, NamedTask> byName = new ConcurrentSkipListMap<>();

    // Guarded by this.
    private final Set<LiveTask> live = new LinkedHashSet<>();
    private final Set<NodeTask> idle = new LinkedHashSet<>();
    private boolean closed;

    TaskRegistry(EngineContext shared) {
        this.shared = shared;
    }

    /** Adds a task that has yet to begin. */
    LiveTask add(TaskSpec spec, Attempts attempts) {
        LiveTask task;
        boolean isNewName;
        synchronized (this) {
            if (closed) {
                throw new RejectedExecutionException(
                        "Task '" + spec.name() + "' is refused: the scheduler is shut down");
            }
            NamedTask known = byName.get(spec.name());
            isNewName = known == null;
            if (known != null && !(known instanceof NodeTask)) {
                throw new IllegalArgumentException("The name '" + spec.name() + "' belongs to a cluster task");
            }
            NodeTask record = known != null ? (NodeTask) known : new NodeTask(spec.name(), shared);
            idle.remove(record);
            task = record.attach(spec, attempts);
            live.add(task);
            if (isNewName) {
                byName.put(spec.name(), record);
            }
        }
        if (isNewName) {
            shared.listeners().registered(task.record());
        }
        return task;
    }

    /** Lists a task that something else drives, in place of any other of that kind under its name. */
    void adopt(NamedTask task) {
        NamedTask replaced;
        synchronized (this) {
            if (byName.get(task.name()) instanceof NodeTask record) {
                if (record.hasLiveTask()) {
                    throw new IllegalArgumentException("The name '" + task.name() + "' belongs to a task of this node");
                }
                idle.remove(record);
            }
            replaced = byName.put(task.name(), task);
        }
        if (!task.equals(replaced)) {
            if (replaced != null) {
                shared.listeners().forgotten(replaced);
            }
            shared.listeners().registered(task);
        }
    }

    void remove(LiveTask task) {
        NodeTask dropped = null;
        synchronized (this) {
            live.remove(task);
            NodeTask record = task.record();
            if (!record.hasLiveTask() && record.equals(byName.get(record.name()))) {
                idle.add(record);
            }
            if (idle.size() > KEPT_WITH_NO_LIVE_TASK) {
                dropped = idle.iterator().next();
                idle.remove(dropped);
                byName.remove(dropped.name());
            }
        }
        if (dropped != null) {
            shared.listeners().forgotten(dropped);
        }
    }

    /** Drops every record, even one whose cancelled task is still in a run. */
    void forgetRecords() {
        List<NamedTask> dropped;
        synchronized (this) {
            dropped = all().stream().filter(NodeTask.class::isInstance).toList();
            idle.clear();
            dropped.forEach(record -> byName.remove(record.name()));
        }
        dropped.forEach(shared.listeners()::forgotten);
    }

    synchronized void close() {
        closed = true;
    }

    synchronized boolean isClosed() {
        return closed;
    }

    synchronized boolean isClosedAndEmpty() {
        return closed && live.isEmpty();
    }

    /** Returns the live tasks, in the order in which they were added. */
    synchronized List<LiveTask> liveTasks() {
        return List.copyOf(live);
    }

    Collection<NamedTask> all() {
        return Collections.unmodifiableCollection(byName.values());
    }

    @Nullable
    NamedTask find(String name) {
        return byName.get(name);
    }
}
