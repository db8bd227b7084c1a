package dev.punctual.internal.rules;

import java.util.Map;

/**
 * A reading of a ledger, in which {@code due = started + missed + skipped + waiting}.
 *
 * @param missedByReason has every reason as a key
 * @param missedIsLowerBound whether some gap held more fires than are counted
 */
public record Fires(
        long due,
        long started,
        Map<MissReason, Long> missedByReason,
        long skipped,
        long waiting,
        boolean missedIsLowerBound) {

    public long missed() {
        return missedByReason.values().stream().mapToLong(Long::longValue).sum();
    }

    public long missed(MissReason reason) {
        return missedByReason.getOrDefault(reason, 0L);
    }
}
