package dev.punctual.internal.rules;

import java.util.Collections;
import java.util.EnumMap;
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

    public static final Fires NONE = new Ledger().read();

    public long missed() {
        return missedByReason.values().stream().mapToLong(Long::longValue).sum();
    }

    public long missed(MissReason reason) {
        return missedByReason.getOrDefault(reason, 0L);
    }

    /** Returns what the ledger has gained since an earlier reading. A fire that waits is not yet a gain. */
    public Fires since(Fires earlier) {
        return combine(earlier, -1, missedIsLowerBound && !earlier.missedIsLowerBound);
    }

    /** Adds the fires that have left waiting, in this ledger and another. */
    public Fires plus(Fires other) {
        return combine(other, 1, missedIsLowerBound || other.missedIsLowerBound);
    }

    private Fires combine(Fires other, int sign, boolean lowerBound) {
        Map<MissReason, Long> missed = new EnumMap<>(MissReason.class);
        for (MissReason reason : MissReason.values()) {
            missed.put(reason, missed(reason) + sign * other.missed(reason));
        }
        long settled = due - waiting + sign * (other.due - other.waiting);
        return new Fires(
                settled,
                started + sign * other.started,
                Collections.unmodifiableMap(missed),
                skipped + sign * other.skipped,
                0,
                lowerBound);
    }
}
