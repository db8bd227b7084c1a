package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.engine.PoolAccess;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The lane of the tasks that share a pool on this replica. Its condition lists those tasks, or all the others if they
 * are fewer, which as a rule is none.
 */
final class TaskLane {

    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9._-]+");

    /** A condition, and what it was made from. */
    private record Known(@Nullable String condition, int tasksKnown, long madeAt) {}

    final Lane lane;
    final Set<ClusterTask> tasks = ConcurrentHashMap.newKeySet();

    private final Replica replica;

    /** Any thread may replace it. */
    private volatile @Nullable Known known;

    TaskLane(Replica replica, PoolAccess threads) {
        this.replica = replica;
        this.lane = new Lane(replica, threads, this::condition);
    }

    /** Hears that a task has come or gone. Other changes are seen within a moment. */
    void changed() {
        known = null;
    }

    private @Nullable String condition() {
        Known last = known;
        long now = System.nanoTime();
        if (last == null
                || last.tasksKnown() != replica.knownTasks.size()
                || now - last.madeAt() > replica.rows.timings.shortestScanGap()) {
            last = new Known(make(), replica.knownTasks.size(), now);
            known = last;
        }
        return last.condition();
    }

    private @Nullable String make() {
        SortedSet<String> here = tasks.stream()
                .filter(ClusterTask::mayRun)
                .map(ClusterTask::name)
                .collect(Collectors.toCollection(TreeSet::new));
        List<String> others = replica.knownTasks.stream()
                .filter(name -> !here.contains(name))
                .sorted()
                .toList();
        String which = others.isEmpty()
                ? ""
                : others.size() < here.size()
                        ? " and task_instance not in " + list(others)
                        : " and task_instance in " + list(here);
        return here.isEmpty() ? null : replica.store.claimable(replica.store.laneOf(""), which);
    }

    /** db-scheduler binds the parameters of its poll, so names are literals. No task's name needs quoting. */
    private static String list(Collection<String> names) {
        return names.stream()
                .filter(name -> NAME.matcher(name).matches())
                .collect(Collectors.joining("', '", "('", "')"));
    }
}
