package dev.punctual.internal.engine;

import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The tasks by name. Reads take no lock. Writes take this object's, which comes before any name's, so a task cannot join
 * a name that is being dropped or an engine that has shut down.
 */
final class TaskRegistry {

    private static final int KEPT_WITH_NO_LIVE_TASK = 1_000;

    private final EngineContext context;
    private final TaskPools pools;
    private final Map<String, ManagedTask> listed = new ConcurrentSkipListMap<>();

    /** The tasks of keyed schedules, which are found by name but not listed. */
    private final Map<String, ManagedTask> keys = new ConcurrentHashMap<>();

    // Guarded by this.
    private final Set<TaskDriver> live = new LinkedHashSet<>();
    private final Set<NodeTask> idle = new LinkedHashSet<>();

    // Written under the lock.
    private volatile boolean closed;
    private volatile long forgottenCronMissed;

    TaskRegistry(EngineContext context, TaskPools pools) {
        this.context = context;
        this.pools = pools;
    }

    /**
     * Adds a task that has yet to begin.
     *
     * @param group the task's own name, or for a key its method's
     */
    <T extends TaskDriver> T add(TaskSpec spec, String group, Function<NodeTask, T> maker) {
        Runnable[] rest = new Runnable[1];
        T added = withName(spec, group, owner -> {
            T task = maker.apply(owner);
            rest[0] = owner.attach(task);
            live.add(task);
            return task;
        });
        rest[0].run();
        return added;
    }

    /** Returns the name of unnamed work, which from now on is kept for good. */
    NodeTask anonymous(BooleanSupplier hasTimers) {
        TaskSpec spec = new TaskSpec(
                TaskSpec.ANONYMOUS, Schedule.ONCE, Duration.ZERO, TaskSettings.DEFAULTS, false, attempt -> {});
        return withName(spec, spec.name(), owner -> {
            synchronized (owner) {
                owner.hasTimers = hasTimers;
            }
            return owner;
        });
    }

    /** Lists a task that something else drives, in place of any other of that kind under its name. */
    void adopt(ManagedTask task) {
        if (task instanceof KeyedMethod) {
            context.keyedMethods.add(task.name());
        }
        ManagedTask replaced;
        synchronized (this) {
            if (listed.get(task.name()) instanceof NodeTask owner) {
                if (owner.hasDriver()) {
                    throw new IllegalArgumentException("The name '" + task.name() + "' belongs to a task of this node");
                }
                drop(owner);
                replaced = owner;
                listed.put(task.name(), task);
            } else {
                replaced = listed.put(task.name(), task);
            }
        }
        if (!task.equals(replaced)) {
            if (replaced != null) {
                context.listeners.forgotten(replaced);
            }
            context.listeners.registered(task);
        }
    }

    void remove(TaskDriver task) {
        NodeTask dropped = null;
        synchronized (this) {
            if (!live.remove(task)) {
                return;
            }
            NodeTask owner = task.owner;
            if (!owner.hasDriver() && owner.equals(listed.get(owner.name()))) {
                idle.add(owner);
            }
            if (idle.size() > KEPT_WITH_NO_LIVE_TASK) {
                dropped = idle.iterator().next();
                drop(dropped);
            }
        }
        if (dropped != null) {
            context.listeners.forgotten(dropped);
        }
    }

    /** Drops a name and returns what had it. The caller ends its tasks. */
    @Nullable
    ManagedTask forget(String name) {
        ManagedTask task;
        synchronized (this) {
            task = find(name);
            if (task != null) {
                drop(task);
            }
        }
        if (task != null && !(task instanceof NodeTask owner && owner.isKey())) {
            context.listeners.forgotten(task);
        }
        return task;
    }

    void requireOpen(String name) {
        if (closed) {
            throw new RejectedExecutionException("Task '" + name + "' is refused: the scheduler is shut down");
        }
    }

    synchronized void close() {
        closed = true;
    }

    boolean isClosed() {
        return closed;
    }

    synchronized boolean isClosedAndEmpty() {
        return closed && live.isEmpty();
    }

    /** Returns the live tasks, in the order in which they were added. */
    synchronized List<TaskDriver> drivers() {
        return List.copyOf(live);
    }

    boolean lists(String name) {
        return listed.containsKey(name);
    }

    Collection<ManagedTask> all() {
        return Collections.unmodifiableCollection(listed.values());
    }

    @Nullable
    ManagedTask find(String name) {
        ManagedTask task = listed.get(name);
        return task != null ? task : keys.get(name);
    }

    /** Returns the names that this process drives, those of keys included. */
    Stream<NodeTask> nodeTasks() {
        return Stream.concat(listed.values().stream(), keys.values().stream())
                .filter(NodeTask.class::isInstance)
                .map(NodeTask.class::cast);
    }

    long forgottenCronMissed() {
        return forgottenCronMissed;
    }

    private <T> T withName(TaskSpec spec, String group, Function<NodeTask, T> step) {
        Map<String, ManagedTask> names = group.equals(spec.name()) ? listed : keys;
        // Made outside the lock, since it may read the disk.
        NodeTask draft =
                group.equals(spec.name()) ? null : context.tallyOf(group).drafts.remove(spec.name());
        NodeTask fresh = draft == null && find(spec.name()) == null ? new NodeTask(spec, group, context, pools) : draft;
        ManagedTask known;
        NodeTask owner;
        T result;
        synchronized (this) {
            requireOpen(spec.name());
            known = find(spec.name());
            if (known != null && !(known instanceof NodeTask && names.containsKey(spec.name()))) {
                throw new IllegalArgumentException("The name '" + spec.name() + "' belongs to "
                        + (known instanceof NodeTask ? "another task" : "a cluster task"));
            }
            owner = known instanceof NodeTask existing
                    ? existing
                    : Objects.requireNonNullElseGet(fresh, () -> new NodeTask(spec, group, context, pools));
            result = step.apply(owner);
            idle.remove(owner);
            names.put(spec.name(), owner);
        }
        if (known == null && !owner.isKey()) {
            context.listeners.registered(owner);
        }
        return result;
    }

    private synchronized void drop(ManagedTask task) {
        listed.remove(task.name());
        keys.remove(task.name());
        if (task instanceof NodeTask owner) {
            idle.remove(owner);
            if (owner.keys != null) {
                owner.keys.forget(owner);
            } else {
                forgottenCronMissed += owner.counts().cronMissed();
            }
        }
    }
}
