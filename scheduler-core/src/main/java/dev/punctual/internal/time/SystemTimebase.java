package dev.punctual.internal.time;

import java.time.Clock;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Real time. */
public final class SystemTimebase implements Timebase {

    private static final int OFFSET_SAMPLES = 3;

    /** As long as a caller may well take between its own reading of the wall clock and ours. */
    private static final long READING_LASTS = 10_000;

    /** Wall less monotonic time, and the monotonic time until which that need not be read again. */
    private record Reading(long offset, long until) {}

    private final long origin = System.nanoTime();

    private final Clock clock;
    private final boolean isSystemClock;
    private final ThreadFactory asideThreads;

    /** Any thread may replace it, with no lock. */
    private Reading latest = new Reading(0, Long.MIN_VALUE);

    private volatile long seed = ThreadLocalRandom.current().nextLong();

    public SystemTimebase() {
        this(Clock.systemDefaultZone());
    }

    public SystemTimebase(Clock clock) {
        this(clock, body -> new Thread(null, body, "punctual-aside", 0, false));
    }

    SystemTimebase(Clock clock, ThreadFactory asideThreads) {
        this.clock = clock;
        this.isSystemClock = clock.getClass() == Clock.systemUTC().getClass();
        this.asideThreads = asideThreads;
    }

    @Override
    public long nanoTime() {
        return System.nanoTime() - origin;
    }

    @Override
    public Clock clock() {
        return clock;
    }

    /** Takes the best of a few samples, since the thread may lose its core between the two readings of one. */
    @Override
    public long wallOffset() {
        long best = Long.MIN_VALUE;
        for (int sample = 0; sample < OFFSET_SAMPLES; sample++) {
            long wall = wallTime();
            best = Math.max(best, wall - nanoTime());
        }
        return best;
    }

    /**
     * The wall clock is a quarter of the cost of a timer, so calls in quick succession share a reading. An application's
     * own clock is always asked, since a test may have moved it.
     */
    @Override
    public long deadlineOf(long wallTime) {
        if (!isSystemClock) {
            return Timebase.super.deadlineOf(wallTime);
        }
        long now = nanoTime();
        Reading read = latest;
        if (now > read.until()) {
            read = new Reading(wallTime() - nanoTime(), now + READING_LASTS);
            latest = read;
        }
        return Math.max(now, Nanos.minus(wallTime, read.offset()));
    }

    @Override
    public long seed() {
        return seed;
    }

    /** Asks the system for it, since a checkpoint holds the state of every generator in the process. */
    @Override
    public void renewSeed() {
        UUID random = UUID.randomUUID();
        seed = random.getMostSignificantBits() ^ random.getLeastSignificantBits();
    }

    @Override
    public Thread start(ThreadFactory factory, Runnable body, ThreadRole role) {
        Thread thread = factory.newThread(body);
        if (thread == null) {
            throw new IllegalStateException("The thread factory gave no thread");
        }
        thread.start();
        return thread;
    }

    @Override
    public void parkUntil(long deadline) {
        if (deadline == Nanos.NEVER) {
            LockSupport.park(this);
        } else {
            LockSupport.parkNanos(this, Nanos.minus(deadline, nanoTime()));
        }
    }

    @Override
    public void unpark(Thread thread) {
        LockSupport.unpark(thread);
    }

    @Override
    public void interrupt(Thread thread) {
        thread.interrupt();
    }

    @Override
    public void runAside(Runnable action) {
        try {
            Thread thread = asideThreads.newThread(action);
            thread.setDaemon(true);
            thread.start();
        } catch (OutOfMemoryError | RuntimeException noThread) {
            action.run();
        }
    }

    @Override
    public boolean await(CountDownLatch latch, long nanos) throws InterruptedException {
        if (nanos == Nanos.NEVER) {
            latch.await();
            return true;
        }
        return latch.await(nanos, TimeUnit.NANOSECONDS);
    }
}
