package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.engine.NamedTask.Counts;
import dev.punctual.internal.rules.Fires;
import dev.punctual.internal.rules.MissReason;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;

/** The entries that this replica has made in one task's ledger, which is what its meters show. Guarded by itself. */
final class ReplicaCounts {

    private final Map<MissReason, Long> missed = new EnumMap<>(MissReason.class);
    private long started;
    private long skipped;
    private long cronMissed;
    private long blocking;
    private boolean missedIsLowerBound;

    ReplicaCounts() {
        for (MissReason reason : MissReason.values()) {
            missed.put(reason, 0L);
        }
    }

    synchronized void add(Fires before, Fires after, boolean cron) {
        missed.replaceAll((reason, count) -> count + after.missed(reason) - before.missed(reason));
        started += after.started() - before.started();
        skipped += after.skipped() - before.skipped();
        cronMissed += cron ? after.missed() - before.missed() : 0;
        missedIsLowerBound |= after.missedIsLowerBound() && !before.missedIsLowerBound();
    }

    synchronized void blocked(long nanos) {
        blocking += nanos;
    }

    /** A fire that waits belongs to no replica yet, so none is shown. */
    synchronized Counts read(Duration silence) {
        long due = started
                + skipped
                + missed.values().stream().mapToLong(Long::longValue).sum();
        Fires fires = new Fires(due, started, Map.copyOf(missed), skipped, 0, missedIsLowerBound);
        return new Counts(fires, cronMissed, Duration.ofNanos(blocking), silence);
    }
}
