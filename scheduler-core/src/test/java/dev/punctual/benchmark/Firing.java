package dev.punctual.benchmark;

import dev.punctual.Waits;
import java.util.SplittableRandom;
import java.util.concurrent.CountDownLatch;

/** A million timers with random delays of up to a second, from the first schedule to the last run. */
final class Firing implements Timer.Work {

    private static final int TIMERS = 1_000_000;

    private final CountDownLatch allRan = new CountDownLatch(1);

    /** Each subject runs tasks on one thread. */
    private int left = TIMERS;

    static void measure(Trial trial) {
        Timer timer = trial.subject().create();
        SplittableRandom random = new SplittableRandom(1);
        new Firing().burst(timer, random);

        int bursts = trial.scaled(2);
        long before = Trial.processCpuNanos();
        for (int burst = 0; burst < bursts; burst++) {
            new Firing().burst(timer, random);
        }
        trial.report(Figure.FIRING, (Trial.processCpuNanos() - before) / ((double) bursts * TIMERS));
    }

    @Override
    public void run() {
        if (--left == 0) {
            allRan.countDown();
        }
    }

    private void burst(Timer timer, SplittableRandom random) {
        for (int scheduled = 0; scheduled < TIMERS; scheduled++) {
            timer.schedule(this, random.nextInt(1_000_000_000));
        }
        Waits.await(allRan);
    }
}
