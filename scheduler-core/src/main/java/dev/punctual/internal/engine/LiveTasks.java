package dev.punctual.internal.engine;

import dev.punctual.internal.rules.TaskAction;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The live tasks of one name, and their attempts in progress. Guarded by the name's lock.
 *
 * <p>Code can give one name to thousands of tasks. Such a name is read from a sample: the oldest few, and those that are
 * running or overdue. The others have nothing to account for, unless the name is paused.
 */
final class LiveTasks {

    private static final int OLDEST_READ = 32;
    private static final int MOST_READ = 1_000;

    private final TaskPools pools;
    private final List<Attempt> attempts = new ArrayList<>(0);

    /** Nearly every name has one task, for which a set that can grow would take a tenth of its memory. */
    private Set<LiveTask> tasks = Set.of();

    LiveTasks(TaskPools pools) {
        this.pools = pools;
    }

    Collection<LiveTask> all() {
        return tasks;
    }

    List<Attempt> attempts() {
        return attempts;
    }

    void add(LiveTask task) {
        if (tasks.isEmpty()) {
            tasks = Set.of(task);
            return;
        }
        if (tasks.size() == 1) {
            tasks = new LinkedHashSet<>(tasks);
        }
        tasks.add(task);
    }

    boolean remove(LiveTask task) {
        if (tasks.size() > 1) {
            return tasks.remove(task);
        }
        boolean found = tasks.contains(task);
        tasks = found ? Set.of() : tasks;
        return found;
    }

    /** Work that an executor discards never ends, so the oldest attempts past a bound are dropped. */
    void add(Attempt attempt) {
        if (attempts.size() == MOST_READ) {
            attempts.remove(0);
        }
        attempts.add(attempt);
    }

    boolean remove(Attempt attempt) {
        return attempts.remove(attempt);
    }

    boolean hasSeveralGoingOn() {
        return tasks.size() > 1
                && tasks.stream().filter(task -> !task.end.isReached()).limit(2).count() == 2;
    }

    /** Returns the tasks with one that can take the action first, since that one decides whether it is refused. */
    List<LiveTask> inSteeringOrder(TaskAction action) {
        boolean needsRun = action.kind() == TaskAction.Kind.INTERRUPT;
        return tasks.stream()
                .sorted(Comparator.comparing(task -> needsRun ? !task.state.hasOpenRun() : task.end.isReached()))
                .toList();
    }

    /** Settles the sample, and returns it. */
    Collection<LiveTask> settleSample() {
        Collection<LiveTask> sample = tasks;
        if (tasks.size() > OLDEST_READ
                && !tasks.iterator().next().state.record().isPaused()) {
            Stream<LiveTask> running = attempts.stream().flatMap(attempt -> Stream.ofNullable(attempt.task));
            Stream<LiveTask> overdue = pools.overdue(MOST_READ)
                    .filter(QueuedStart.class::isInstance)
                    .map(start -> ((QueuedStart) start).task);
            sample = Stream.of(tasks.stream().limit(OLDEST_READ), running, overdue)
                    .flatMap(Function.identity())
                    .filter(tasks::contains)
                    .toList();
        }
        sample.forEach(LiveTask::settle);
        return sample;
    }
}
