package dev.punctual.internal.engine;

import dev.punctual.internal.pool.Pool;
import dev.punctual.internal.pool.PoolSettings;
import dev.punctual.internal.pool.PoolStats;
import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.time.Timebase;
import dev.punctual.internal.time.Timebase.Role;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;

/** All the threads of an engine: the shared pool, the dedicated ones, and the watchdog. */
final class TaskPools {

    private final EngineSettings settings;
    private final Timebase timebase;
    private final Pool watchdog;
    private final Attempts shared;
    private final Set<Pool> dedicated = ConcurrentHashMap.newKeySet();
    private final CountDownLatch closed = new CountDownLatch(1);

    /** Set before the pools are shut down, so that a lane made meanwhile is shut down by one side or the other. */
    private volatile boolean closing;

    TaskPools(EngineSettings settings, Timebase timebase) {
        this.settings = settings;
        this.timebase = timebase;
        this.watchdog = new Pool(PoolSettings.fixed(1, settings.watchdogThreads()), timebase, Role.WATCHDOG, null);
        this.shared = laneOf(settings.pool());
    }

    Pool watchdog() {
        return watchdog;
    }

    Attempts shared() {
        return shared;
    }

    /** Makes a lane of one thread, which starts at its first use. */
    Attempts dedicatedTo(String taskName) {
        dedicated.removeIf(Pool::isTerminated);
        Attempts attempts =
                laneOf(PoolSettings.fixed(1, settings.dedicatedThreads().apply(taskName)));
        dedicated.add(attempts.lane.pool());
        if (closing) {
            release(attempts.lane);
        }
        return attempts;
    }

    /** Ends the lane's thread, unless it is the shared lane. */
    void release(TaskPool lane) {
        if (!lane.equals(shared.lane)) {
            lane.pool().shutdown();
        }
    }

    /** Returns the shared pool's figures, with the tasks that are queued for dedicated threads in its depth. */
    PoolStats stats() {
        PoolStats pool = shared.lane.pool().stats();
        int depth = pool.depth()
                + dedicated.stream().mapToInt(own -> own.stats().depth()).sum();
        return new PoolStats(pool.size(), pool.active(), depth, pool.overdue(), pool.lag(), pool.completed());
    }

    /** Lets every thread end once it has finished what it is running. */
    void close() {
        closing = true;
        workers().forEach(Pool::shutdown);
        watchdog.shutdownNow();
        closed.countDown();
    }

    void closeNow() {
        workers().forEach(Pool::shutdownNow);
        close();
    }

    boolean awaitTermination(long nanos) throws InterruptedException {
        long deadline = Nanos.plus(timebase.nanoTime(), nanos);
        if (closed.getCount() > 0 && !timebase.await(closed, nanos)) {
            return false;
        }
        for (Pool pool : workers()) {
            if (!pool.awaitTermination(Nanos.minus(deadline, timebase.nanoTime()))) {
                return false;
            }
        }
        return watchdog.awaitTermination(Nanos.minus(deadline, timebase.nanoTime()));
    }

    private List<Pool> workers() {
        List<Pool> pools = new ArrayList<>(dedicated);
        pools.add(shared.lane.pool());
        return pools;
    }

    private Attempts laneOf(PoolSettings pool) {
        return new Attempts(timebase, watchdog, new TaskPool(new Pool(pool, timebase, Role.WORKER, watchdog)));
    }
}
