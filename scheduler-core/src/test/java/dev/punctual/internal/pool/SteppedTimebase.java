package dev.punctual.internal.pool;

import dev.punctual.Waits;
import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.time.Timebase;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;

/**
 * A clock that the test sets, under threads that really run side by side. A sleeper never wakes without cause, so a lost
 * wake-up shows as a hang and a needless one in {@link #wakeUps}.
 */
final class SteppedTimebase implements Timebase {

    volatile Runnable beforeInterrupt = () -> {};

    // Guarded by this.
    private final List<Sleeper> sleepers = new ArrayList<>();
    private final int[] wakeUps = new int[ThreadRole.values().length];
    private int ended;

    private volatile long now;

    @Override
    public long nanoTime() {
        return now;
    }

    @Override
    public Clock clock() {
        throw new UnsupportedOperationException("A pool has no use for the wall clock");
    }

    @Override
    public long wallOffset() {
        return 0;
    }

    @Override
    public long seed() {
        return 0;
    }

    @Override
    public Thread start(ThreadFactory factory, Runnable body, ThreadRole role) {
        Sleeper sleeper = new Sleeper(role);
        Thread thread = factory.newThread(() -> {
            body.run();
            markEnded(sleeper);
        });
        sleeper.thread = thread;
        synchronized (this) {
            sleepers.add(sleeper);
        }
        thread.start();
        return thread;
    }

    @Override
    public synchronized void parkUntil(long deadline) {
        Sleeper sleeper = sleeperOf(Thread.currentThread());
        sleeper.until = deadline;
        try {
            while (sleeper.isAsleep(now)) {
                wait();
            }
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
        }
        sleeper.until = Long.MIN_VALUE;
        sleeper.permit = false;
        wakeUps[sleeper.role.ordinal()]++;
    }

    @Override
    public synchronized void unpark(Thread thread) {
        sleeperOf(thread).permit = true;
        notifyAll();
    }

    @Override
    public void interrupt(Thread thread) {
        beforeInterrupt.run();
        synchronized (this) {
            thread.interrupt();
            unpark(thread);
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

    /** Holds the calling task's thread until the clock has moved on this far, or an interrupt. */
    void sleep(Duration duration) {
        long end = now + duration.toNanos();
        while (now < end && !Thread.currentThread().isInterrupted()) {
            parkUntil(end);
        }
    }

    /** Sets the clock, and waits for nothing. */
    synchronized void jumpTo(long time) {
        now = time;
        notifyAll();
    }

    /** Moves the clock from one sleeper's deadline to the next, letting every thread come to rest at each. */
    void advanceTo(Duration time) {
        awaitRest();
        while (now < time.toNanos()) {
            jumpTo(Math.min(time.toNanos(), nextDeadline()));
            awaitRest();
        }
    }

    void awaitRest() {
        Waits.until("every thread is asleep", this::isAtRest);
    }

    /** Waits for every thread to end, those started meanwhile too. */
    synchronized void awaitEnd() throws InterruptedException {
        while (ended < sleepers.size()) {
            wait();
        }
    }

    synchronized int wakeUps(ThreadRole role) {
        return wakeUps[role.ordinal()];
    }

    synchronized List<Thread> threads(ThreadRole role) {
        return sleepers.stream()
                .filter(sleeper -> sleeper.role == role)
                .map(sleeper -> sleeper.thread)
                .toList();
    }

    private synchronized boolean isAtRest() {
        return sleepers.stream().allMatch(sleeper -> sleeper.isAsleep(now));
    }

    private synchronized long nextDeadline() {
        return sleepers.stream().mapToLong(sleeper -> sleeper.until).min().orElse(Nanos.NEVER);
    }

    private synchronized void markEnded(Sleeper sleeper) {
        sleeper.ended = true;
        sleeper.until = Nanos.NEVER;
        ended++;
        notifyAll();
    }

    private Sleeper sleeperOf(Thread thread) {
        for (Sleeper sleeper : sleepers) {
            if (sleeper.thread == thread) {
                return sleeper;
            }
        }
        throw new IllegalArgumentException("Not started by this timebase: " + thread);
    }

    private static final class Sleeper {

        final ThreadRole role;
        Thread thread;
        long until = Long.MIN_VALUE;
        boolean permit;
        boolean ended;

        Sleeper(ThreadRole role) {
            this.role = role;
        }

        boolean isAsleep(long now) {
            return ended || (!permit && now < until);
        }
    }
}
