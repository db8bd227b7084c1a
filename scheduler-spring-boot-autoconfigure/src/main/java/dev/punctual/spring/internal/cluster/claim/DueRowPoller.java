package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.ClusterTimings;
import dev.punctual.spring.internal.cluster.store.DatabaseHealth;
import dev.punctual.spring.internal.cluster.store.DatabaseHealth.Probe;
import dev.punctual.spring.internal.cluster.store.TaskTable;
import dev.punctual.spring.internal.cluster.store.TaskTable.Candidate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.Predicate;

/**
 * Polls for the tasks that this replica declares.
 *
 * <p>The replica that last wrote a row knows when it is next due, and tries for it at that instant with no query. Every
 * replica also scans the table: when the next row falls due, but at most four times a second and at least once. So a
 * fire is prompt and a busy replica's fires go to a free one, while the load on the database grows with fires plus
 * replicas. A timer for each task on each replica would make that fires times replicas.
 *
 * <p>All state is guarded by this object's lock, which is not held during a query.
 */
final class DueRowPoller implements RowPoller {

    /** Each wake-up offers every due row anew, so the more there are, the longer it waits. */
    private static final long REST_FOR_EACH_DUE_ROW = 200_000;

    private final TaskTable table;
    private final DatabaseHealth health;
    private final PollWaiter waiter;
    private final ClusterTimings timings;

    /** Rows that this replica wrote, by task and by time. */
    private final Map<String, Candidate> expected = new HashMap<>();

    private final NavigableSet<Candidate> expectedInOrder =
            new TreeSet<>(Comparator.comparingLong(Candidate::wakeAt).thenComparing(Candidate::task));

    /** Rows that are due and that this replica has yet to try for, in the order in which it will. */
    private final Map<String, Candidate> due = new LinkedHashMap<>();

    private long lastScan;
    private long nextScan;
    private long restUntil;

    DueRowPoller(TaskTable table, DatabaseHealth health, PollWaiter waiter, ClusterTimings timings) {
        this.table = table;
        this.health = health;
        this.waiter = waiter;
        this.timings = timings;
    }

    @Override
    public List<Candidate> poll(long now, Predicate<String> claimable) {
        if (isTimeToScan(now)) {
            try {
                List<Candidate> found = table.scan(now);
                health.succeeded(Probe.READ);
                applyScan(found, now, claimable);
            } catch (RuntimeException failure) {
                health.failed(Probe.READ, failure);
            }
        }
        return collect(now, claimable);
    }

    @Override
    public synchronized void expect(Candidate row) {
        Candidate replaced = expected.put(row.task(), row);
        if (replaced != null) {
            expectedInOrder.remove(replaced);
        }
        expectedInOrder.add(row);
        wakeBy(row.wakeAt());
    }

    @Override
    public synchronized void forget(String task) {
        Candidate row = expected.remove(task);
        if (row != null) {
            expectedInOrder.remove(row);
        }
    }

    @Override
    public synchronized void tried(String task, boolean won) {
        due.remove(task);
        if (!won && !due.isEmpty()) {
            // Others are working through the same rows, and one scan is cheaper than losing each in turn.
            scanSoon();
        }
    }

    @Override
    public synchronized void offerAgain(String task) {
        if (due.containsKey(task)) {
            wakeBy(0);
        }
    }

    @Override
    public synchronized void scanSoon() {
        nextScan = Math.min(nextScan, lastScan + timings.shortestScanGap() / 4);
        wakeBy(nextScan);
    }

    private void wakeBy(long time) {
        waiter.wakeBy(Math.max(time, restUntil));
    }

    private synchronized boolean isTimeToScan(long now) {
        boolean clockWentBack = now < lastScan;
        if (now < nextScan && !clockWentBack) {
            return false;
        }
        lastScan = now;
        nextScan = now + timings.longestScanGap();
        return true;
    }

    private synchronized void applyScan(List<Candidate> found, long now, Predicate<String> claimable) {
        List<Candidate> others = new ArrayList<>();
        due.clear();
        for (Candidate row : found) {
            if (row.wakeAt() > now || claimable.test(row.task())) {
                nextScan = Math.min(nextScan, Math.max(row.wakeAt(), now + timings.shortestScanGap()));
            }
            if (row.wakeAt() <= now) {
                Candidate own = expected.get(row.task());
                if (own != null && own.version() == row.version()) {
                    due.put(row.task(), row);
                } else {
                    others.add(row);
                }
            }
        }
        // Own rows first and the rest in an order of our own, so that replicas seldom reach for the same one.
        Collections.shuffle(others);
        others.forEach(row -> due.put(row.task(), row));
    }

    private synchronized List<Candidate> collect(long now, Predicate<String> claimable) {
        while (!expectedInOrder.isEmpty() && expectedInOrder.first().wakeAt() <= now) {
            Candidate own = expectedInOrder.pollFirst();
            due.merge(own.task(), own, (scanned, same) -> scanned.version() > own.version() ? scanned : own);
        }
        due.keySet().removeIf(claimable.negate());
        long nextOwn = expectedInOrder.isEmpty()
                ? Nanos.NEVER
                : expectedInOrder.first().wakeAt();
        restUntil = now + Math.min(due.size() * REST_FOR_EACH_DUE_ROW, timings.shortestScanGap());
        wakeBy(Math.min(nextScan, nextOwn));
        return health.isFitForClaims() ? List.copyOf(due.values()) : List.of();
    }
}
