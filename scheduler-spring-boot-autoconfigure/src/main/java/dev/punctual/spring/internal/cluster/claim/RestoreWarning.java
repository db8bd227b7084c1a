package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.log.Log;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.TaskTable;
import java.util.concurrent.atomic.AtomicLong;

/** Warns of a restored backup, once a minute at most: one restore moves many rows back, and they are noticed one by one. */
final class RestoreWarning implements Runnable {

    /** When it may next warn, on the monotonic clock. */
    private final AtomicLong earliest = new AtomicLong(System.nanoTime());

    @Override
    public void run() {
        long now = System.nanoTime();
        long next = earliest.get();
        if (now - next >= 0 && earliest.compareAndSet(next, now + 60 * Nanos.SECOND)) {
            Log.warn("Rows of " + TaskTable.NAME + " have gone back to an earlier state, as when a backup is restored."
                    + " Counts follow the database, and fires since that state may run again.");
        }
    }
}
