package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.engine.NamedTask.Counts;
import dev.punctual.internal.rules.Fires;
import java.time.Duration;

/** The entries that this replica has made in one task's ledger, which is what its meters show. Guarded by itself. */
final class ReplicaCounts {

    private Fires fires = Fires.NONE;
    private long cronMissed;
    private long blocking;

    synchronized void add(Fires gained, long missedUnderCron) {
        fires = fires.plus(gained);
        cronMissed += missedUnderCron;
    }

    synchronized void blocked(long nanos) {
        blocking += nanos;
    }

    /** A fire that waits belongs to no replica yet, so none is shown. */
    synchronized Counts read(Duration silence) {
        return new Counts(fires, cronMissed, Duration.ofNanos(blocking), silence);
    }
}
