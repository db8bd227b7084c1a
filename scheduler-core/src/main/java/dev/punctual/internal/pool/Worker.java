package dev.punctual.internal.pool;

import dev.punctual.internal.log.Log;
import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.time.Timebase;
import org.jspecify.annotations.Nullable;

/** The body of a pool's thread: it asks the dispatcher what to do, and does that outside the lock. */
final class Worker implements Runnable {

    /** A {@link #wakeTime} that has always passed. */
    static final long AT_ONCE = Long.MIN_VALUE;

    private static final long PAUSE_AFTER_FAULT = Nanos.SECOND / 100;

    /** This worker's thread alone touches it. */
    final JobRun run = new JobRun();

    /** When to ask again. Written under the dispatcher's lock; this worker reads it outside. */
    volatile long wakeTime = AT_ONCE;

    /** Null until the thread first asks. Guarded by the dispatcher, as are the fields below. */
    @Nullable
    Thread thread;

    @Nullable
    Worker nextFollower;

    boolean following;
    boolean hasRun;
    boolean replaced;
    boolean removed;

    private final Pool pool;
    private final Dispatcher dispatcher;
    private final Timebase timebase;
    private final long spin;

    /** This worker's thread alone touches it. */
    private @Nullable Throwable fault;

    Worker(Pool pool, Dispatcher dispatcher, Timebase timebase, long spin) {
        this.pool = pool;
        this.dispatcher = dispatcher;
        this.timebase = timebase;
        this.spin = spin;
    }

    /** What is caught here is never a task's failure, but the pool's own work running out of memory. */
    @Override
    public void run() {
        boolean keepGoing = true;
        while (keepGoing) {
            try {
                recover();
                keepGoing = step();
            } catch (Throwable caught) {
                // Even loading a string constant can run out of memory, so the handler only takes note.
                fault = caught;
            }
        }
    }

    private void recover() {
        Throwable caught = fault;
        if (caught != null) {
            fault = null;
            timebase.parkUntil(Nanos.plus(timebase.nanoTime(), PAUSE_AFTER_FAULT));
            Log.error("A worker met an error, and carries on", caught);
        }
    }

    private boolean step() {
        boolean keepGoing = run.isPending() || dispatcher.nextStep(this);
        if (pool.ensureWorkers()) {
            run.beganAt = timebase.nanoTime();
        }
        if (run.isPending()) {
            run.perform();
        } else if (keepGoing) {
            sleep();
        }
        return keepGoing;
    }

    private void sleep() {
        long until = wakeTime;
        if (until == AT_ONCE) {
            return;
        }
        if (spin == 0 || until == Nanos.NEVER) {
            timebase.parkUntil(until);
        } else if (timebase.nanoTime() < until - spin) {
            timebase.parkUntil(until - spin);
        } else {
            while (timebase.nanoTime() < wakeTime) {
                Thread.onSpinWait();
            }
        }
    }
}
