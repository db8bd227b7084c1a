package dev.punctual.internal.rules;

import java.time.Duration;
import java.time.Instant;
import java.util.Map;

/**
 * What one task did in one span of time. A start and an end count when they happened, and a miss or a skip when its
 * fire was due. Durations are rounded up to microseconds, and are zero where there was nothing to measure.
 *
 * @param to exclusive, and still to come for the open bucket
 * @param started fires only, as in the ledger
 * @param failed runs of any kind that ended without success
 * @param missedByReason has every reason as a key
 */
public record HistoryBucket(
        Instant from,
        Instant to,
        long started,
        long manualRuns,
        long failed,
        long skipped,
        Map<MissReason, Long> missedByReason,
        Duration longestDuration,
        Duration worstLateness) {

    public long missed() {
        return missedByReason.values().stream().mapToLong(Long::longValue).sum();
    }
}
