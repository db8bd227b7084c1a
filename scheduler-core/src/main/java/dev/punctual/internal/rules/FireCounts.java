package dev.punctual.internal.rules;

import java.util.Map;

/**
 * A reading of a ledger. Each count is kept by itself, so {@link #addsUp} can fail.
 *
 * @param missedByReason has every reason as a key
 * @param missedIsLowerBound whether some gap held more fires than are counted
 */
public record FireCounts(
        long due,
        long started,
        Map<MissReason, Long> missedByReason,
        long skipped,
        long waiting,
        boolean missedIsLowerBound) {

    public static final FireCounts NONE = new FireCounts(0, 0, MissReason.each(reason -> 0), 0, 0, false);

    public long missed() {
        long sum = 0;
        for (long count : missedByReason.values()) {
            sum += count;
        }
        return sum;
    }

    public long missed(MissReason reason) {
        return missedByReason.getOrDefault(reason, 0L);
    }

    public boolean addsUp() {
        return due == started + missed() + skipped + waiting;
    }

    public FireCounts plus(FireCounts other) {
        return new FireCounts(
                due + other.due,
                started + other.started,
                MissReason.each(reason -> missed(reason) + other.missed(reason)),
                skipped + other.skipped,
                waiting + other.waiting,
                missedIsLowerBound || other.missedIsLowerBound);
    }
}
