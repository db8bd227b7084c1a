package dev.punctual.spring.internal.cluster.store;

import dev.punctual.internal.time.Nanos;
import java.time.Duration;

/**
 * The pace of a cluster, in nanoseconds. It is no setting, since replicas that disagreed on it would take live runs for
 * dead; tests quicken it.
 *
 * @param heartbeat how often a claim, and a replica's presence, is renewed
 * @param longestScanGap how often an idle replica looks for due tasks
 */
public record ClusterTimings(long heartbeat, long longestScanGap, long runLogRetention) {

    public static final ClusterTimings STANDARD = new ClusterTimings(5 * Nanos.SECOND, Nanos.SECOND);

    public static final int MISSED_HEARTBEATS = 5;

    /** Keeps runs for as long as their limits allow. */
    public ClusterTimings(long heartbeat, long longestScanGap) {
        this(heartbeat, longestScanGap, Nanos.NEVER);
    }

    public ClusterTimings keepingRunsFor(Duration retention) {
        return new ClusterTimings(heartbeat, longestScanGap, Nanos.of(retention));
    }

    /** Returns how long after its last heartbeat a claim or a replica counts as dead. */
    public long heartbeatLimit() {
        return MISSED_HEARTBEATS * heartbeat;
    }

    public long shortestScanGap() {
        return longestScanGap / 4;
    }
}
