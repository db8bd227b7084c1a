package dev.punctual.internal.engine;

import dev.punctual.internal.log.Log;
import dev.punctual.internal.time.Timebase;
import org.jspecify.annotations.Nullable;

/**
 * One thread's stay in an attempt.
 *
 * <p>{@link Thread#interrupt} is foreign code: it closes a channel that the thread is reading, and can block. So it is
 * called with no lock held. To keep it from reaching the thread's next task, the thread waits for any interrupt that is
 * on its way before it leaves, and then clears its flag.
 */
final class AttemptThread {

    final Thread thread = Thread.currentThread();

    private final Runnable leaveLog;
    private final @Nullable Object[] fireHolder = RunningFire.holder();
    private final @Nullable Object outerFire = fireHolder[0];

    // Guarded by this.
    private int interruptsOnTheirWay;
    private boolean interrupted;
    private boolean left;

    AttemptThread(Attempt attempt) {
        leaveLog = Log.enter(attempt.taskName(), attempt.start().due());
        fireHolder[0] = attempt;
    }

    void interrupt(Timebase timebase) {
        synchronized (this) {
            if (left) {
                return;
            }
            interruptsOnTheirWay++;
            interrupted = true;
        }
        try {
            timebase.interrupt(thread);
        } finally {
            synchronized (this) {
                interruptsOnTheirWay--;
                notifyAll();
            }
        }
    }

    /** Returns whether the work left its thread's interrupt flag set. */
    boolean leave() {
        boolean flagIsSet = thread.isInterrupted();
        synchronized (this) {
            left = true;
            while (interruptsOnTheirWay > 0) {
                try {
                    wait();
                } catch (InterruptedException expected) {
                    // It is the interrupt that is being waited for.
                }
            }
            if (interrupted) {
                Thread.interrupted();
            }
        }
        fireHolder[0] = outerFire;
        leaveLog.run();
        return flagIsSet;
    }
}
