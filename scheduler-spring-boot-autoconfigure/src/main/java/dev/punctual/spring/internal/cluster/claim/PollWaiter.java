package dev.punctual.spring.internal.cluster.claim;

import com.github.kagkarlsson.scheduler.Waiter;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.DatabaseClock;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;

/** Has db-scheduler's polling thread sleep until the next fire, rather than for a fixed interval. */
final class PollWaiter extends Waiter {

    private final DatabaseClock clock;
    private final long longestSleep;
    private final ReentrantLock lock = new ReentrantLock();
    private final Condition moved = lock.newCondition();

    /** The earliest time asked for since the last wait ended. Guarded by the lock. */
    private long time = Nanos.NEVER;

    /** Written by the polling thread. db-scheduler interrupts that thread at once only while this is set. */
    private volatile boolean waiting;

    PollWaiter(DatabaseClock clock, long longestSleep) {
        super(Duration.ofNanos(longestSleep));
        this.clock = clock;
        this.longestSleep = longestSleep;
    }

    /** Ends the present or next wait no later than this time on the database's clock. */
    void wakeBy(long latest) {
        lock.lock();
        try {
            if (latest < time) {
                time = latest;
                moved.signal();
            }
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void doWait() throws InterruptedException {
        lock.lock();
        try {
            waiting = true;
            // The limit is on the monotonic clock, since the database's may be set back.
            long limit = System.nanoTime() + longestSleep;
            for (long left = left(limit); left > 0; left = left(limit)) {
                moved.await(left, TimeUnit.NANOSECONDS);
            }
            time = Nanos.NEVER;
        } finally {
            waiting = false;
            lock.unlock();
        }
    }

    private long left(long limit) {
        return Math.min(Nanos.minus(time, clock.now()), limit - System.nanoTime());
    }

    @Override
    public void wakeOrSkipNextWait() {
        wakeBy(Long.MIN_VALUE);
    }

    @Override
    public boolean isWaiting() {
        return waiting;
    }
}
