package dev.punctual.spring.internal.control;

import dev.punctual.internal.log.Log;
import dev.punctual.internal.pool.Pool;
import dev.punctual.internal.rules.LogEntry;
import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.time.Timebase;
import dev.punctual.spring.TaskListener;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** One listener's thread, and the events that wait for it. */
final class ListenerQueue {

    static final int CAPACITY = 10_000;

    private static final long BETWEEN_LOG_LINES = 60 * Nanos.SECOND;

    private final String beanName;
    private final TaskListener listener;
    private final Pool thread;
    private final Timebase timebase;
    private final DroppedEvents allDropped;

    /** Any thread. */
    private final AtomicInteger waiting = new AtomicInteger();

    /** Those not yet logged. Any thread. */
    private final AtomicLong dropped = new AtomicLong();

    /** The listener's thread alone. */
    private long nextErrorLine = Long.MIN_VALUE;

    /** The polling thread alone. */
    private long nextDropLine = Long.MIN_VALUE;

    ListenerQueue(String beanName, TaskListener listener, Pool thread, Timebase timebase, DroppedEvents allDropped) {
        this.beanName = beanName;
        this.listener = listener;
        this.thread = thread;
        this.timebase = timebase;
        this.allDropped = allDropped;
        // Events arrive under their task's lock, where no thread may be started.
        thread.at(timebase.nanoTime(), () -> {});
    }

    /** Never blocks, logs or throws. */
    void offer(String task, LogEntry event) {
        if (waiting.incrementAndGet() > CAPACITY) {
            drop();
            return;
        }
        try {
            thread.enqueue(timebase.nanoTime(), () -> deliver(task, event));
        } catch (RejectedExecutionException closed) {
            drop();
        }
    }

    /** Logs lost events, once a minute at most. The listener's own thread may be stuck, so another calls this. */
    void warnOfDrops() {
        long now = timebase.nanoTime();
        if (dropped.get() > 0 && now >= nextDropLine) {
            nextDropLine = now + BETWEEN_LOG_LINES;
            Log.warn("The TaskListener '" + beanName + "' is " + CAPACITY + " events behind, so " + dropped.getAndSet(0)
                    + " more were dropped. Make it faster, or hand its slow work to an executor");
        }
    }

    /** Lets the listener hear the waiting events, until the deadline. */
    void close(long deadline) throws InterruptedException {
        thread.shutdown();
        try {
            if (!thread.awaitTermination(Nanos.minus(deadline, timebase.nanoTime()))) {
                Log.warn("The TaskListener '" + beanName + "' is still busy at shutdown, and will not hear of "
                        + waiting.get() + " more events");
            }
        } finally {
            thread.shutdownNow();
        }
    }

    private void drop() {
        waiting.decrementAndGet();
        dropped.incrementAndGet();
        allDropped.add();
    }

    private void deliver(String task, LogEntry event) {
        waiting.decrementAndGet();
        try {
            ListenerCalls.call(listener, task, event);
        } catch (Throwable thrown) {
            long now = timebase.nanoTime();
            if (now >= nextErrorLine) {
                nextErrorLine = now + BETWEEN_LOG_LINES;
                Log.error(
                        "The TaskListener '" + beanName + "' threw at an event of task '" + task
                                + "'. It goes on hearing events, and its failures are logged once a minute at most.",
                        thrown);
            }
        }
    }
}
