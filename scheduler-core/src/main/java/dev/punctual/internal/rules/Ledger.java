package dev.punctual.internal.rules;

import java.util.Collections;
import java.util.EnumMap;
import java.util.Map;

/**
 * Where every fire of one name went. A fire comes in as waiting, and leaves as started, missed or skipped. No step
 * allocates or calls out, so each happens whole even when memory has run out. Not thread-safe.
 */
final class Ledger {

    private static final MissReason[] REASONS = MissReason.values();

    private final long[] missed = new long[REASONS.length];
    private long due;
    private long started;
    private long skipped;
    private long waiting;
    private boolean missedIsLowerBound;

    void restore(Fires fires) {
        due = fires.due();
        started = fires.started();
        skipped = fires.skipped();
        waiting = fires.waiting();
        missedIsLowerBound = fires.missedIsLowerBound();
        fires.missedByReason().forEach((reason, count) -> missed[reason.ordinal()] = count);
    }

    Fires read() {
        Map<MissReason, Long> byReason = new EnumMap<>(MissReason.class);
        for (MissReason reason : REASONS) {
            byReason.put(reason, missed[reason.ordinal()]);
        }
        return new Fires(due, started, Collections.unmodifiableMap(byReason), skipped, waiting, missedIsLowerBound);
    }

    long started() {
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

    void miss(long count, MissReason reason) {
        waiting -= count;
        missed[reason.ordinal()] += count;
    }

    void markLowerBound() {
        missedIsLowerBound = true;
    }
}
