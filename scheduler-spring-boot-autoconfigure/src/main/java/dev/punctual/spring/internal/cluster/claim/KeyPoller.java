package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.ClusterTimings;
import dev.punctual.spring.internal.cluster.store.DatabaseHealth;
import dev.punctual.spring.internal.cluster.store.KeyedTable;
import dev.punctual.spring.internal.cluster.store.TaskTable.Candidate;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Polls for one method's keys, with bounded memory. A scan reads the oldest few hundred due rows, and only a few more
 * than the pool has threads are queued at a time, so other tasks wait behind those few and not behind every due key.
 * Only a key that is queued or claimed has a {@link ClusterTask}.
 *
 * <p>All state is guarded by this object's lock, which is not held during a query.
 */
final class KeyPoller implements RowPoller {

    /** Enough that replicas, each taking them in an order of its own, seldom reach for the same one. */
    private static final int SCANNED = 400;

    private static final int MOST_QUEUED = 16;
    private static final int LOSSES_BEFORE_A_SCAN = 3;
    private static final long SHORTEST_GAP_IN_A_BACKLOG = Nanos.SECOND / 100;

    private final KeyedTable table;
    private final DatabaseHealth health;
    private final PollWaiter waiter;
    private final ClusterTimings timings;
    private final int window;
    private final Function<String, ClusterTask> newTask;

    /** Any thread may read it. */
    private final Map<String, ClusterTask> tasks = new ConcurrentHashMap<>();

    private final Map<String, Candidate> queued = new LinkedHashMap<>();
    private final Deque<Candidate> found = new ArrayDeque<>();
    private boolean moreAreDue;
    private int losses;
    private long lastScan;
    private long nextScan;

    KeyPoller(
            KeyedTable table,
            DatabaseHealth health,
            PollWaiter waiter,
            ClusterTimings timings,
            int threads,
            Function<String, ClusterTask> newTask) {
        this.table = table;
        this.health = health;
        this.waiter = waiter;
        this.timings = timings;
        this.window = Math.min(threads, MOST_QUEUED) + 1;
        this.newTask = newTask;
    }

    Collection<ClusterTask> tasks() {
        return tasks.values();
    }

    /** Returns the key's task if it is queued or claimed here, and else one that nothing keeps. */
    ClusterTask task(String name) {
        ClusterTask kept = tasks.get(name);
        return kept != null ? kept : newTask.apply(name);
    }

    @Override
    public List<Candidate> poll(long now, Predicate<String> claimable) {
        if (beginPoll(now)) {
            try {
                List<Candidate> rows = table.scanOldest(now, SCANNED);
                health.succeeded(DatabaseHealth.Probe.READ);
                applyScan(rows, now);
            } catch (RuntimeException failure) {
                health.statementFailed("look for keys that are due", failure);
            }
        }
        return fillQueue(claimable);
    }

    @Override
    public synchronized void expect(Candidate row) {
        scanBy(Math.max(row.wakeAt(), lastScan + timings.shortestScanGap() / 4));
    }

    @Override
    public synchronized void tried(String task, boolean won) {
        queued.remove(task);
        if (!won && ++losses >= LOSSES_BEFORE_A_SCAN && !found.isEmpty()) {
            found.clear();
            moreAreDue = true;
        }
        waiter.wakeBy(0);
    }

    @Override
    public void offerAgain(String task) {
        waiter.wakeBy(0);
    }

    @Override
    public synchronized void scanSoon() {
        scanBy(lastScan + timings.shortestScanGap() / 4);
    }

    private void scanBy(long time) {
        if (time < nextScan) {
            nextScan = time;
            waiter.wakeBy(time);
        }
    }

    /** Drops the tasks that the last poll left out and that have no claim, and says whether to scan. */
    private synchronized boolean beginPoll(long now) {
        tasks.values()
                .removeIf(task ->
                        !queued.containsKey(task.name()) && task.queuedClaim().claim() == null && !task.isUnreadable());
        boolean clockWentBack = now < lastScan;
        if (now < nextScan && !clockWentBack) {
            return false;
        }
        lastScan = now;
        nextScan = now + timings.longestScanGap();
        moreAreDue = false;
        losses = 0;
        return true;
    }

    private synchronized void applyScan(List<Candidate> rows, long now) {
        List<Candidate> due = new ArrayList<>();
        for (Candidate row : rows) {
            if (row.wakeAt() <= now) {
                due.add(row);
            } else {
                scanBy(Math.max(row.wakeAt(), now + timings.shortestScanGap()));
            }
        }
        moreAreDue = due.size() == SCANNED;
        Collections.shuffle(due);
        due.sort(Comparator.comparingLong(row -> row.wakeAt() / Nanos.SECOND));
        queued.keySet().retainAll(due.stream().map(Candidate::task).collect(Collectors.toSet()));
        found.clear();
        for (Candidate row : due) {
            // A key that is queued keeps its place, with the version that its row has now.
            if (queued.replace(row.task(), row) == null) {
                found.add(row);
            }
        }
    }

    private synchronized List<Candidate> fillQueue(Predicate<String> claimable) {
        queued.keySet().removeIf(claimable.negate());
        boolean anyWaitsForItsClaimToEnd = false;
        while (queued.size() < window && !found.isEmpty()) {
            Candidate row = found.remove();
            ClusterTask task = tasks.computeIfAbsent(row.task(), newTask);
            if (task.queuedClaim().claim() != null) {
                anyWaitsForItsClaimToEnd = true;
            } else if (task.isClaimable()) {
                queued.put(row.task(), row);
            }
        }
        if (anyWaitsForItsClaimToEnd) {
            scanSoon();
        }
        // With nothing queued and nothing lost, the rows cannot be run here, and a new scan would find the same.
        if (moreAreDue && found.isEmpty() && (!queued.isEmpty() || losses > 0)) {
            scanBy(lastScan + SHORTEST_GAP_IN_A_BACKLOG);
        }
        waiter.wakeBy(nextScan);
        return health.isFitForClaims() ? List.copyOf(queued.values()) : List.of();
    }
}
