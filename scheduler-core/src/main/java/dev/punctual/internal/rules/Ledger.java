package dev.punctual.internal.rules;

import java.util.Collections;
import java.util.EnumMap;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Where every fire of one name went. A fire comes in as waiting, and leaves as started, missed or skipped. Not
 * thread-safe.
 */
public final class Ledger {

    private static final MissReason[] REASONS = MissReason.values();

    private final Consumer<MissedFires> onLoss;
    private final long[] missed = new long[REASONS.length];
    private long due;
    private long started;
    private long skipped;
    private long waiting;
    private boolean missedIsLowerBound;

    /** Makes an empty ledger that tells of each loss as it is entered. */
    public Ledger(Consumer<MissedFires> onLoss) {
        this.onLoss = onLoss;
    }

    /** Makes a ledger that goes on from a reading. */
    public Ledger(Fires fires, Consumer<MissedFires> onLoss) {
        this(onLoss);
        due = fires.due();
        started = fires.started();
        skipped = fires.skipped();
        waiting = fires.waiting();
        missedIsLowerBound = fires.missedIsLowerBound();
        fires.missedByReason().forEach((reason, count) -> missed[reason.ordinal()] = count);
    }

    public Fires read() {
        Map<MissReason, Long> byReason = new EnumMap<>(MissReason.class);
        for (MissReason reason : REASONS) {
            byReason.put(reason, missed[reason.ordinal()]);
        }
        return new Fires(due, started, Collections.unmodifiableMap(byReason), skipped, waiting, missedIsLowerBound);
    }

    /** Returns how many fires have started. */
    public long started() {
        return started;
    }

    void arrive(long count) {
        due += count;
        waiting += count;
    }

    void start() {
        waiting--;
        started++;
    }

    void skip(long count) {
        waiting -= count;
        skipped += count;
    }

    void miss(MissedFires loss) {
        waiting -= loss.count();
        missed[loss.reason().ordinal()] += loss.count();
        onLoss.accept(loss);
    }

    void markLowerBound() {
        missedIsLowerBound = true;
    }
}
