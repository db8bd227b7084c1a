package dev.punctual.benchmark;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;

import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;

/** A producer of timeouts that never fire: it cancels its oldest and schedules another, 10 to 60 minutes out. */
final class Churn {

    private static final int BATCH = 1_000;

    private final Timer timer;
    private final Object[] handles;
    private final SplittableRandom seeds;
    private int oldest;

    Churn(Timer timer, Object[] handles, long seed) {
        this.timer = timer;
        this.handles = handles;
        this.seeds = new SplittableRandom(seed);
        for (int index = 0; index < handles.length; index++) {
            handles[index] = scheduleOne(seeds);
        }
    }

    /** Returns the process's CPU nanoseconds for one cancel and one schedule. */
    static double cost(Trial trial, int pending, int threads) throws Exception {
        Timer timer = trial.subject().create();
        List<Churn> producers = IntStream.range(0, threads)
                .mapToObj(seed -> new Churn(timer, new Object[pending / threads], seed))
                .toList();
        ExecutorService pool = Executors.newFixedThreadPool(threads);
        runAll(pool, producers, 700);

        long before = Trial.processCpuNanos();
        long pairs = runAll(pool, producers, trial.scaled(pending < 1_000_000 ? 700 : 2_000));
        return (Trial.processCpuNanos() - before) / (double) pairs;
    }

    private static long runAll(ExecutorService pool, List<Churn> producers, long millis) throws Exception {
        long end = System.nanoTime() + MILLISECONDS.toNanos(millis);
        List<Callable<Long>> runs = producers.stream()
                .<Callable<Long>>map(producer -> () -> producer.runUntil(end))
                .toList();
        long pairs = 0;
        for (Future<Long> run : pool.invokeAll(runs)) {
            pairs += run.get();
        }
        producers.get(0).timer.digest();
        return pairs;
    }

    private long runUntil(long end) {
        long pairs = 0;
        while (System.nanoTime() < end) {
            replaceBatch();
            pairs += BATCH;
        }
        return pairs;
    }

    /** Keeps its state in locals, so that two producers share no cache line of the benchmark's own. */
    private void replaceBatch() {
        SplittableRandom random = seeds.split();
        int index = oldest;
        for (int done = 0; done < BATCH; done++) {
            timer.cancel(handles[index]);
            handles[index] = scheduleOne(random);
            index = index + 1 == handles.length ? 0 : index + 1;
        }
        oldest = index;
    }

    private Object scheduleOne(SplittableRandom random) {
        return timer.schedule(
                Timer.Work.NOTHING, MINUTES.toNanos(10) + (long) (random.nextDouble() * MINUTES.toNanos(50)));
    }
}
