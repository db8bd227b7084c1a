package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.KeyedQueries;
import dev.punctual.spring.internal.cluster.store.TaskTable.Row;
import dev.punctual.spring.internal.keyed.KeyTotals;
import java.util.List;
import java.util.function.Function;

/**
 * What was last read of a method's keys as a whole. Both parts are read only when a view asks, and stay as they are in an
 * outage. Totals read every row, so where that is slow a view gets the last ones while the next are read.
 */
final class KeySummary {

    private static final long QUICK = Nanos.SECOND / 50;
    private static final long TOO_OLD = 60 * Nanos.SECOND;

    /** Keeps slow totals from taking more than a twentieth of one connection's time. */
    private static final int KEPT_FOR = 20;

    /** Times are {@code System.nanoTime}'s. */
    private record Reading(KeyTotals totals, long at, long took) {}

    private final RowRefresher notableRefresher;
    private final RowRefresher totalsRefresher;

    // Each is written by its refresher alone.
    private volatile List<ClusterTask> notable = List.of();
    private volatile Reading reading = new Reading(KeyTotals.NONE, 0, 0);

    KeySummary(KeyedQueries queries, ReplicaContext replica, Function<List<Row>, List<ClusterTask>> viewer) {
        this.notableRefresher = new RowRefresher(
                () -> notable = viewer.apply(queries.notable(replica.clock().now())),
                replica.health(),
                replica.helpers());
        this.totalsRefresher = new RowRefresher(
                () -> {
                    long start = System.nanoTime();
                    KeyTotals totals = queries.totals(replica.clock().now());
                    reading = new Reading(totals, start, System.nanoTime() - start);
                },
                replica.health(),
                replica.helpers());
    }

    List<TaskSnapshot> notableKeys() {
        notableRefresher.refresh();
        return notable.stream().map(ClusterTask::snapshot).toList();
    }

    KeyTotals totals() {
        Reading last = reading;
        long age = System.nanoTime() - last.at();
        if (last.took() < QUICK || age > TOO_OLD) {
            totalsRefresher.refresh();
        } else if (age > KEPT_FOR * last.took()) {
            totalsRefresher.refreshInBackground();
        }
        return lastTotals();
    }

    KeyTotals lastTotals() {
        return reading.totals();
    }
}
