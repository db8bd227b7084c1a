package dev.punctual.spring.internal.cluster.store;

import dev.punctual.internal.time.Nanos;
import java.time.Instant;
import java.util.function.LongSupplier;

/**
 * The database's time, read without asking it: the monotonic clock plus an offset. This machine's wall clock plays no
 * part.
 *
 * <p>A sample was taken at some moment between the question and the answer, so it bounds the offset from both sides.
 * The offset moves only when a sample rules it out, and then to the lower bound. So the clock does not run ahead of the
 * database's, and a slow answer does not set it back. The usual midpoint would let a fire start early.
 */
public final class DatabaseClock {

    private final LongSupplier database;
    private final LongSupplier monotonic;

    /** Written under this object's lock; read by all. */
    private volatile long offset = Long.MIN_VALUE;

    public DatabaseClock(LongSupplier database, LongSupplier monotonic) {
        this.database = database;
        this.monotonic = monotonic;
        synchronize();
    }

    public synchronized void synchronize() {
        long asked = monotonic.getAsLong();
        long sample = database.getAsLong();
        long lowest = sample - monotonic.getAsLong();
        long highest = sample - asked;
        long present = offset;
        if (present < lowest || present > highest) {
            offset = lowest;
        }
    }

    /** Returns nanoseconds since the epoch. */
    public long now() {
        return monotonic.getAsLong() + offset;
    }

    public Instant instant() {
        return Nanos.toInstant(now());
    }
}
