package dev.punctual.internal.engine;

import dev.punctual.internal.rules.LogEntry;
import dev.punctual.internal.rules.MissReason;
import java.time.Duration;

/**
 * What this process has counted of one task, or of all the keys of one method. Each event is counted in one process
 * only, so these sum across replicas and restarts. Its lock is a leaf.
 */
public final class MeterCounts {

    private final long[] missed = new long[MissReason.values().length];
    private long cronMissed;
    private long blocking;

    public void add(LogEntry entry) {
        if (entry instanceof LogEntry.Missed lost) {
            synchronized (this) {
                missed[lost.stretch().reason().ordinal()] += lost.count();
                cronMissed += lost.onCron() ? lost.count() : 0;
            }
        }
    }

    public synchronized void addBlocking(long nanos) {
        blocking += nanos;
    }

    /** Returns a reading, with the blocking of runs in progress added. */
    public synchronized ManagedTask.Counts read(long blockingNow, Duration silence) {
        return new ManagedTask.Counts(
                MissReason.each(reason -> missed[reason.ordinal()]),
                cronMissed,
                Duration.ofNanos(blocking + blockingNow),
                silence);
    }
}
