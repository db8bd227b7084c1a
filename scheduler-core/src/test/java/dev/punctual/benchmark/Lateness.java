package dev.punctual.benchmark;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.punctual.Waits;
import java.util.Arrays;
import java.util.concurrent.CountDownLatch;

/** How late a thousand fires a second start. */
final class Lateness {

    private static final int LEAD_MILLIS = 30;

    /** Delays are whole milliseconds, for Kafka. Spacing the calls spreads the deadlines over each peer's tick. */
    private static final int CALL_SPACING_NANOS = 7_000;

    private Lateness() {}

    static void measureAlone(Trial trial) {
        Timer timer = warmedUp(trial);
        long[] late = beat(timer, trial.scaled(1_500));
        trial.report(Figure.MEDIAN_LATENESS, micros(late, 0.5));
        trial.report(Figure.TAIL_LATENESS, micros(late, 0.99));
        trial.report(
                Figure.EARLY,
                100.0 * Arrays.stream(late).filter(nanos -> nanos < 0).count() / late.length);
    }

    /** The million are due together just after the last beat, so they go down two levels of the wheel meanwhile. */
    static void measureBesideAMillion(Trial trial) {
        Timer timer = warmedUp(trial);
        long[] quiet = beat(timer, 2_400);
        trial.report(Figure.QUIET_TAIL, micros(quiet, 0.99));
        trial.report(Figure.QUIET_WORST, micros(quiet, 1));

        long due = System.nanoTime() + MILLISECONDS.toNanos(2_900);
        for (int index = 0; index < 1_000_000; index++) {
            timer.schedule(Timer.Work.NOTHING, due + index - System.nanoTime());
        }
        // With the young generation emptied now, no collection falls among the beats.
        System.gc();
        int beats = (int) (NANOSECONDS.toMillis(due - System.nanoTime()) * 0.99) - LEAD_MILLIS;
        long[] moving = beat(timer, beats);
        trial.report(Figure.MOVING_TAIL, micros(moving, 0.99));
        trial.report(Figure.MOVING_WORST, micros(moving, 1));
    }

    private static Timer warmedUp(Trial trial) {
        Timer timer = trial.subject().create();
        for (int index = 0; index < 50_000; index++) {
            timer.schedule(Timer.Work.NOTHING, index * 4_000L);
        }
        beat(timer, 400);
        return timer;
    }

    /** Returns each beat's lateness in nanoseconds, sorted. */
    private static long[] beat(Timer timer, int beats) {
        long[] late = new long[beats];
        long[] due = new long[beats];
        CountDownLatch done = new CountDownLatch(beats);
        long began = System.nanoTime();
        for (int index = 0; index < beats; index++) {
            int beat = index;
            Timer.Work work = () -> {
                late[beat] = System.nanoTime() - due[beat];
                done.countDown();
            };
            while (System.nanoTime() - began < (long) beat * CALL_SPACING_NANOS) {
                Thread.onSpinWait();
            }
            long delay = MILLISECONDS.toNanos((long) LEAD_MILLIS + beat);
            due[beat] = System.nanoTime() + delay;
            timer.schedule(work, delay);
        }
        Waits.await(done);
        Arrays.sort(late);
        return late;
    }

    private static double micros(long[] sorted, double quantile) {
        return sorted[(int) (quantile * (sorted.length - 1))] / 1_000.0;
    }
}
