package dev.punctual.internal.time;

import java.time.Clock;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;

/**
 * The clocks, and every way of waiting on them. Workers start, sleep and wake through this alone, which lets virtual
 * time know when all is quiet.
 */
public interface Timebase {

    /** What a thread is for. At one virtual instant, workers act before the watchdog. */
    enum ThreadRole {
        WORKER,
        WATCHDOG
    }

    /** Returns the monotonic time: nanoseconds since this timebase was made, so never negative. */
    long nanoTime();

    /** Returns the wall clock. */
    Clock clock();

    /** Returns the wall clock's time, in nanoseconds since the epoch. */
    default long wallTime() {
        return Nanos.sinceEpoch(clock().instant());
    }

    /** Returns wall less monotonic time. It errs low, so that a deadline made with it errs late and never early. */
    long wallOffset();

    /** Returns the monotonic time at which the wall clock will show the given time, or now if it has. It errs late. */
    default long deadlineOf(long wallTime) {
        long delay = Math.max(0, Nanos.minus(wallTime, wallTime()));
        return Nanos.plus(nanoTime(), delay);
    }

    /** Starts a thread. Throws whatever the factory does, and {@link IllegalStateException} if it gives none. */
    Thread start(ThreadFactory factory, Runnable body, ThreadRole role);

    /** Sleeps until the deadline ({@link Nanos#NEVER} for none), an unpark or an interrupt. May return sooner. */
    void parkUntil(long deadline);

    /** Ends the thread's present or next {@link #parkUntil}. */
    void unpark(Thread thread);

    /** Interrupts a thread. This blocks if it has to close a channel that the thread is reading, and closing blocks. */
    void interrupt(Thread thread);

    /**
     * Runs foreign code that may block, such as an interrupt, on a short-lived daemon thread. On virtual time, and when
     * no thread can be made, the calling thread runs it.
     */
    default void runAside(Runnable action) {
        action.run();
    }

    /** Waits for the latch for at most this long ({@link Nanos#NEVER} for no limit), and says whether it opened. */
    boolean await(CountDownLatch latch, long nanos) throws InterruptedException;

    /** Returns the seed of all jitter: different in each process in real time, and constant in virtual time. */
    long seed();

    /** Draws a new seed in real time, so that processes restored from one checkpoint do not share their jitter. */
    default void renewSeed() {}

    /** Hears that the calling thread starts an attempt, so that virtual time can name a task that is stuck. */
    default void attemptStarts(String taskName) {}

    /** Hears how the calling thread's attempt ended, so that virtual time can show a test its failure. */
    default void attemptEnded(String taskName, @Nullable Throwable failure) {}

    /** Asks to be told of each step of the wall clock. Returns false if steps can be found only by looking. */
    default boolean reportClockSteps(Runnable listener) {
        return false;
    }
}
