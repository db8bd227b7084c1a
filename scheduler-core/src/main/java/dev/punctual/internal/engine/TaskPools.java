package dev.punctual.internal.engine;

import dev.punctual.internal.pool.Pool;
import dev.punctual.internal.pool.PoolSettings;
import dev.punctual.internal.pool.PoolStats;
import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.time.Timebase;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The threads that run an engine's tasks: the main pool, the named ones, and the dedicated threads. */
final class TaskPools {

    private final EngineSettings settings;
    private final EngineContext context;
    private final TaskPool main;
    private final Map<String, TaskPool> named = new TreeMap<>();
    private final Set<Pool> dedicated = ConcurrentHashMap.newKeySet();
    private final CountDownLatch closed = new CountDownLatch(1);

    /** Set before the pools are shut down, so that one made meanwhile is shut down by one side or the other. */
    private volatile boolean closing;

    TaskPools(EngineSettings settings, EngineContext context) {
        this.settings = settings;
        this.context = context;
        this.main = shared(null, settings.pool());
        settings.namedPools().forEach((name, pool) -> named.put(name, shared(name, pool)));
    }

    TaskPool main() {
        return main;
    }

    /** Returns the pool that the settings choose. A dedicated thread is made anew, and starts at its first use. */
    TaskPool of(TaskSpec spec) {
        String name = spec.settings().pool();
        if (spec.settings().dedicatedThread()) {
            return dedicatedTo(spec.name());
        }
        TaskPool pool = name == null ? main : named.get(name);
        if (pool == null) {
            throw new IllegalArgumentException(
                    "Task '" + spec.name() + "' is for the pool '" + name + "', which its scheduler does not have");
        }
        return pool;
    }

    /** Ends the thread of a dedicated pool, after the run in progress. Any other pool is left alone. */
    void release(TaskPool pool) {
        if (dedicated.contains(pool.pool())) {
            pool.pool().shutdown();
        }
    }

    /** Returns the main pool's threads, with the queues of all pools. */
    PoolStats stats() {
        PoolStats all = namedStats().values().stream().reduce(main.pool().stats(), PoolStats::plusQueueOf);
        int depth = all.depth()
                + dedicated.stream().mapToInt(own -> own.stats().depth()).sum();
        return new PoolStats(
                all.size(), all.active(), depth, all.overdue(), all.lag(), all.completed(), all.replaced());
    }

    Map<String, PoolStats> namedStats() {
        Map<String, PoolStats> stats = new TreeMap<>();
        named.forEach((name, pool) -> stats.put(name, pool.pool().stats()));
        return stats;
    }

    /** Returns the work that is due and waits for a shared thread or a place, at most this much a pool or a group. */
    Stream<Runnable> keptWaiting(int most) {
        return Stream.concat(
                sharedPools().flatMap(pool -> pool.overdue(most).stream()), context.fleet.waitingForPlaces(most));
    }

    /** Lets every thread end once it has finished what it is running. */
    void close() {
        closing = true;
        all().forEach(Pool::shutdown);
        context.watchdog.shutdownNow();
        closed.countDown();
    }

    void closeNow() {
        all().forEach(Pool::shutdownNowAside);
        close();
    }

    boolean awaitTermination(long nanos) throws InterruptedException {
        Timebase timebase = context.timebase;
        long deadline = Nanos.plus(timebase.nanoTime(), nanos);
        if (closed.getCount() > 0 && !timebase.await(closed, nanos)) {
            return false;
        }
        for (Pool pool : all()) {
            if (!pool.awaitTermination(Nanos.minus(deadline, timebase.nanoTime()))) {
                return false;
            }
        }
        return context.watchdog.awaitTermination(Nanos.minus(deadline, timebase.nanoTime()));
    }

    private Stream<Pool> sharedPools() {
        return Stream.concat(Stream.of(main), named.values().stream()).map(TaskPool::pool);
    }

    private List<Pool> all() {
        return Stream.concat(dedicated.stream(), sharedPools()).toList();
    }

    private TaskPool dedicatedTo(String taskName) {
        dedicated.removeIf(Pool::isTerminated);
        TaskPool pool =
                create(null, PoolSettings.fixed(1, settings.dedicatedThreads().apply(taskName)));
        dedicated.add(pool.pool());
        if (closing) {
            release(pool);
        }
        return pool;
    }

    private TaskPool shared(@Nullable String name, PoolSettings threads) {
        TaskPool pool = create(name, threads);
        if (!settings.starvationWarning().isZero()) {
            StarvationWarning warning = new StarvationWarning(pool, context, settings.starvationWarning());
            pool.pool().onStarvation(settings.starvationWarning(), warning::checkQueue);
        }
        return pool;
    }

    private TaskPool create(@Nullable String name, PoolSettings threads) {
        int most = Math.max(threads.size(), threads.maxSize());
        return new TaskPool(
                new Pool(threads, context.timebase, Timebase.ThreadRole.WORKER, context.watchdog),
                () -> new Placement(context.schedulerName, name, most, false));
    }
}
