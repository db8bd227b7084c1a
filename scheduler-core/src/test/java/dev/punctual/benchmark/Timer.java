package dev.punctual.benchmark;

import dev.punctual.Waits;
import io.netty.util.Timeout;
import io.netty.util.TimerTask;
import java.util.concurrent.CountDownLatch;

/** What the benchmarks ask of each subject. A JVM loads one implementation, so the calls inline. */
interface Timer {

    /** Returns the subject's own handle. */
    Object schedule(Work work, long delayNanos);

    void cancel(Object handle);

    /** Returns once the subject has taken in everything scheduled and cancelled so far. */
    default void digest() {
        // Twice, since a subject may take its inbox in any order but finishes one batch before the next.
        for (int pass = 0; pass < 2; pass++) {
            CountDownLatch reached = new CountDownLatch(1);
            schedule(reached::countDown, 1_000_000);
            Waits.await(reached);
        }
    }

    /** Fits Netty's interface as well as the JDK's, so that neither pays for a wrapper. */
    @FunctionalInterface
    interface Work extends Runnable, TimerTask {

        Work NOTHING = () -> {};

        @Override
        default void run(Timeout timeout) {
            run();
        }
    }
}
