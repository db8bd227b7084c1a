package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.ClusterThreads;
import dev.punctual.spring.internal.cluster.store.DatabaseHealth;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/**
 * Brings a copy of what is in the database up to date, when a view asks. A view waits for a limited time, and
 * not at all while the database is known to be down, so a health check answers during an outage.
 */
final class RowRefresher {

    private static final long LONGEST_FRESHNESS = Nanos.SECOND;

    /** A reading stays fresh for this many times as long as it took, which lets a view list all tasks from one. */
    private static final int FRESH_FOR = 10;

    private static final long SHORTEST_FRESHNESS = Nanos.SECOND / 50;

    private final Runnable readAll;
    private final DatabaseHealth health;
    private final long longestWait;

    // Guarded by this. Times are System.nanoTime's.
    private CountDownLatch done = new CountDownLatch(0);
    private boolean hasFailed;
    private long waitUntil;
    private long freshUntil = System.nanoTime();

    RowRefresher(Runnable readAll, DatabaseHealth health, long longestWait) {
        this.readAll = readAll;
        this.health = health;
        this.longestWait = longestWait;
    }

    /** Begins a reading if one is due, and does not wait for it. */
    synchronized void refreshInBackground() {
        long now = System.nanoTime();
        if (done.getCount() == 0 && now - freshUntil >= 0 && !health.hasFailed()) {
            begin(now);
        }
    }

    /** Has the next view read anew, since this replica has changed something. */
    synchronized void expire() {
        freshUntil = System.nanoTime();
    }

    /** Says whether views have had to do without the latest reading, since it has failed or takes too long. */
    synchronized boolean isBehind() {
        return done.getCount() == 0 ? hasFailed : System.nanoTime() - waitUntil >= 0;
    }

    void refresh() {
        CountDownLatch reading;
        long patience;
        synchronized (this) {
            refreshInBackground();
            reading = done;
            patience = waitUntil - System.nanoTime();
        }
        try {
            reading.await(patience, TimeUnit.NANOSECONDS);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private void begin(long now) {
        CountDownLatch reading = new CountDownLatch(1);
        ClusterThreads.execute(() -> read(reading, now));
        done = reading;
        waitUntil = now + longestWait;
    }

    private void read(CountDownLatch reading, long start) {
        boolean isRead = false;
        try {
            readAll.run();
            isRead = true;
        } catch (RuntimeException failure) {
            health.statementFailed("read the cluster's tasks", failure);
        } finally {
            synchronized (this) {
                hasFailed = !isRead;
                long end = System.nanoTime();
                freshUntil = end + Math.max(SHORTEST_FRESHNESS, Math.min(FRESH_FOR * (end - start), LONGEST_FRESHNESS));
            }
            reading.countDown();
        }
    }
}
