package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.engine.PoolAccess;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.StringJoiner;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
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

    /** An offer, and what it was made from. */
    private record Known(Lane.@Nullable Offer offer, int tasksKnown, long changes, long madeAt) {}

    final Lane lane;
    final Set<ClusterTask> tasks = ConcurrentHashMap.newKeySet();

    private final Replica replica;

    /** Any thread may replace it. */
    private volatile @Nullable Known known;

    private final AtomicLong changes = new AtomicLong();

    TaskLane(Replica replica, PoolAccess threads) {
        this.replica = replica;
        this.lane = new Lane(replica, threads, this::offer);
    }

    /** Hears that a task has come or gone. Other changes are seen within a moment. */
    void changed() {
        changes.incrementAndGet();
    }

    private Lane.@Nullable Offer offer() {
        Known last = known;
        long now = System.nanoTime();
        long changed = changes.get();
        if (last == null
                || last.changes() != changed
                || last.tasksKnown() != replica.knownTasks.size()
                || now - last.madeAt() > replica.rows.timings.shortestScanGap()) {
            last = new Known(make(), replica.knownTasks.size(), changed, now);
            known = last;
        }
        return last.offer();
    }

    private Lane.@Nullable Offer make() {
        long now = replica.now();
        SortedSet<String> here = new TreeSet<>();
        SortedSet<String> paused = new TreeSet<>();
        boolean claimsAhead = true;
        for (ClusterTask task : tasks) {
            if (task.mayRun() && !replica.rows.groups.isWaiting(task.job)) {
                (task.job.sharedPause(now) == null ? here : paused).add(task.name());
                claimsAhead &= task.job.mayClaimAhead();
            }
        }
        StringJoiner which = new StringJoiner(" or ", " and (", ")");
        if (!here.isEmpty()) {
            which.add(isAmong(here));
        }
        if (!paused.isEmpty()) {
            which.add("(execution_time <= " + OpenRow.despitePause(now) + " and " + isAmong(paused) + ")");
        }
        return here.isEmpty() && paused.isEmpty()
                ? null
                : new Lane.Offer(
                        replica.store.claimable(replica.store.laneOf(""), which.toString()),
                        claimsAhead,
                        Lane.MOST_AT_ONCE);
    }

    private String isAmong(Set<String> names) {
        List<String> others = replica.knownTasks.stream()
                .filter(name -> !names.contains(name))
                .sorted()
                .toList();
        if (names.size() <= MOST_LISTED || others.size() >= names.size()) {
            return "task_instance in " + list(names);
        }
        return others.isEmpty() ? "1 = 1" : "task_instance not in " + list(others);
    }

    /** db-scheduler binds the parameters of its poll, so names are literals. No task's name needs quoting. */
    private static String list(Collection<String> names) {
        return names.stream()
                .filter(name -> NAME.matcher(name).matches())
                .collect(Collectors.joining("', '", "('", "')"));
    }
}
