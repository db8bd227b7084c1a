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
    private final @Nullable RunningFire outerFire;

    // Guarded by this.
    private int interruptsOnTheirWay;
    private boolean interrupted;
    private boolean left;

    AttemptThread(RunningFire fire) {
        leaveLog = Log.enter(fire.taskName(), fire.start().due());
        outerFire = RunningFire.swap(fire);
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

    void leave() {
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
        RunningFire.swap(outerFire);
        leaveLog.run();
    }
}
