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
 * The lane of the tasks that share a pool on this replica. Its condition lists those tasks. If they are many, it lists the others instead, which as a rule are none; a task that
 * has just been added elsewhere may then be claimed once, and is handed back.
 */
final class TaskLane {

    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9._-]+");

    private static final int MOST_LISTED = 100;

    /** A condition, and what it was made from. */
    private record Known(@Nullable String condition, boolean allRepeatCrashedFires, int tasksKnown, long madeAt) {}

    final Lane lane;
    final Set<ClusterTask> tasks = ConcurrentHashMap.newKeySet();

    private final Replica replica;

    /** Any thread may replace it. */
    private volatile @Nullable Known known;

    TaskLane(Replica replica, PoolAccess threads) {
        this.replica = replica;
        this.lane = new Lane(replica, threads, () -> known().condition(), () -> known().allRepeatCrashedFires());
    }

    /** Hears that a task has come or gone. Other changes are seen within a moment. */
    void changed() {
        known = null;
    }

    private Known known() {
        Known last = known;
        long now = System.nanoTime();
        if (last == null
                || last.tasksKnown() != replica.knownTasks.size()
                || now - last.madeAt() > replica.rows.timings.shortestScanGap()) {
            last = new Known(
                    make(),
                    tasks.stream().allMatch(task -> task.job.repeatsCrashedFires()),
                    replica.knownTasks.size(),
                    now);
            known = last;
        }
        return last;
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
        String which;
        if (here.size() <= MOST_LISTED || others.size() >= here.size()) {
            which = " and task_instance in " + list(here);
        } else {
            which = others.isEmpty() ? "" : " and task_instance not in " + list(others);
        }
        return here.isEmpty() ? null : replica.store.claimable(replica.store.laneOf(""), which);
    }

    /** db-scheduler binds the parameters of its poll, so names are literals. No task's name needs quoting. */
    private static String list(Collection<String> names) {
        return names.stream()
                .filter(name -> NAME.matcher(name).matches())
                .collect(Collectors.joining("', '", "('", "')"));
    }
}
