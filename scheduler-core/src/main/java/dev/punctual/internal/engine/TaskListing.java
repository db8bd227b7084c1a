package dev.punctual.internal.engine;

import dev.punctual.internal.rules.TaskSnapshot;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/** The tasks that views show: those of one engine, and those of the other schedulers that it includes. */
final class TaskListing {

    private final TaskRegistry registry;
    private final List<TaskListing> included = new CopyOnWriteArrayList<>();

    TaskListing(TaskRegistry registry) {
        this.registry = registry;
    }

    void include(TaskListing other) {
        included.add(other);
    }

    Collection<ManagedTask> all() {
        if (included.isEmpty()) {
            return registry.all();
        }
        Map<String, ManagedTask> all = new TreeMap<>();
        everyTask().forEach(task -> all.putIfAbsent(task.name(), task));
        return all.values();
    }

    boolean lists(String name) {
        return registry.lists(name) || included.stream().anyMatch(other -> other.lists(name));
    }

    Optional<ManagedTask> find(String name) {
        Optional<ManagedTask> found = Optional.ofNullable(registry.find(name))
                .or(() -> included.stream()
                        .flatMap(other -> other.find(name).stream())
                        .findFirst());
        for (int dot = name.indexOf('.'); found.isEmpty() && dot >= 0; dot = name.indexOf('.', dot + 1)) {
            ManagedTask group = registry.find(name.substring(0, dot));
            found = group == null ? found : group.key(name.substring(dot + 1));
        }
        return found;
    }

    void settleNodeTasks() {
        registry.nodeTasks().forEach(NodeTask::counts);
        included.forEach(TaskListing::settleNodeTasks);
    }

    Stream<ManagedTask> everyTask() {
        return Stream.concat(registry.all().stream(), included.stream().flatMap(TaskListing::everyTask));
    }

    long cronMissed(ToLongFunction<ManagedTask> ofAdopted) {
        long missed = registry.forgottenCronMissed();
        for (ManagedTask task : registry.all()) {
            missed += task instanceof NodeTask ? task.counts().cronMissed() : ofAdopted.applyAsLong(task);
        }
        for (TaskListing other : included) {
            missed += other.cronMissed(ofAdopted);
        }
        return missed;
    }

    long cronMissedAnywhere() {
        long inherited = everyTask()
                .mapToLong(task ->
                        task instanceof NodeTask own && own.persistence != null ? own.persistence.cronMissedBefore : 0)
                .sum();
        return inherited
                + cronMissed(
                        task -> task instanceof KeyedMethod ? task.counts().cronMissed() : missedIfCron(task.glance()));
    }

    private static long missedIfCron(TaskSnapshot task) {
        return task.schedule().followsWallClock() ? task.fires().missed() : 0;
    }
}
