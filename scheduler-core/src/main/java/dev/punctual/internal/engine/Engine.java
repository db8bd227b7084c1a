package dev.punctual.internal.engine;

import dev.punctual.internal.engine.ForecastInput.ForecastTask;
import dev.punctual.internal.pool.Pool;
import dev.punctual.internal.pool.PoolSettings;
import dev.punctual.internal.pool.PoolStats;
import dev.punctual.internal.rules.LogEntry;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.TaskEvent;
import dev.punctual.internal.rules.TaskEvent.Signal;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.time.Timebase;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Runs named, recurring tasks by the task rules, and accounts for their fires. It starts no thread until a task needs one.
 *
 * <p>Locks are taken in one order: the registry, a task's name, then the leaves (pool, clocks, attempt). None is held
 * while foreign code runs. There is no lock over all tasks on the path of a fire.
 */
public final class Engine {

    private final EngineSettings settings;
    private final EngineContext context;
    private final TaskPools pools;
    private final TaskRegistry registry;
    private final TaskListing listing;
    private final UnnamedTimers timers;
    private final PoolAccessState poolAccess;
    private final Map<String, WatchedPool> watched = new ConcurrentHashMap<>();
    private final List<Engine> included = new CopyOnWriteArrayList<>();
    private final AtomicBoolean keepsProcessAlive = new AtomicBoolean();
    private final boolean hasVirtualThreads;
    private volatile boolean ready;

    public Engine(EngineSettings settings, Timebase timebase) {
        this.settings = settings;
        this.hasVirtualThreads = settings.pool().threadPerRun()
                || settings.namedPools().values().stream().anyMatch(PoolSettings::threadPerRun);
        this.context = new EngineContext(settings, timebase, this::refreshAll, this::taskLeft);
        this.pools = new TaskPools(settings, context);
        this.registry = new TaskRegistry(context, pools);
        this.listing = new TaskListing(registry);
        this.timers = new UnnamedTimers(context, registry, pools.main());
        this.poolAccess = new PoolAccessState(context, pools, this::closeIfDone);
    }

    /**
     * Schedules a task, and returns the one future of its life.
     *
     * @throws RejectedExecutionException after shutdown
     */
    public ScheduledFuture<?> schedule(TaskSpec spec) {
        boolean isTimer =
                spec.name().equals(TaskSpec.ANONYMOUS) && !spec.schedule().repeats() && !spec.awaitsReady();
        return isTimer ? scheduleOnce(spec.work(), spec.declaration().initialDelay()) : scheduleKey(spec.name(), spec);
    }

    /** Schedules work that has no name and runs once, as a bare timer. */
    public ScheduledFuture<?> scheduleOnce(Work work, Duration delay) {
        return scheduleTimer(work, Nanos.plus(timebase().nanoTime(), Math.max(0, Nanos.of(delay))));
    }

    /** Is {@link #scheduleOnce(Work, Duration)} with the delay from now until the instant. */
    public ScheduledFuture<?> scheduleOnce(Work work, Instant start) {
        return scheduleTimer(work, timebase().deadlineOf(Nanos.sinceEpoch(start)));
    }

    /** Schedules the task of one key. It is found by its name but not listed, and meters count it under the group's. */
    public ScheduledFuture<?> scheduleKey(String group, TaskSpec spec) {
        context.fleet.declare(group, spec.settings(), TaskSettings.Scope.NODE);
        TaskDriver task = registry.add(spec, group, owner -> new PoolDriver(spec, owner, pools));
        task.send(spec.awaitsReady() && !ready ? Signal.TIME_PASSED : Signal.BEGUN);
        TaskPersistence.declared(task);
        if (spec.settings().enabled() && spec.schedule().hasFires()) {
            keepProcessAlive();
        }
        return task.future;
    }

    /**
     * Accounts for a task that another scheduler fires. Call it just before scheduling the task there.
     *
     * @param overlaps whether that scheduler starts a fire while the last is still running
     */
    public Watch watch(TaskSpec spec, OtherScheduler scheduler, boolean overlaps) {
        WatchedPool threads = watched.computeIfAbsent(
                scheduler.name(), name -> new WatchedPool(scheduler, context, registry, settings.starvationWarning()));
        TaskSpec own = spec.with(spec.declaration().with(spec.settings().onOtherScheduler()));
        WatchDriver task = registry.add(own, own.name(), owner -> new WatchDriver(own, owner, threads, overlaps));
        task.send(Signal.BEGUN);
        TaskPersistence.declared(task);
        return task;
    }

    /** Lists a task that something else drives, such as the cluster. */
    public void adopt(ManagedTask task) {
        registry.adopt(task);
    }

    /** Cancels the tasks of a name, and drops all that is kept of it, on disk too. A run in progress goes on.
     * It throws a {@link StoreUnavailableException}, and changes nothing, if what is on disk cannot be dropped. */
    public void forget(String name) {
        if (registry.find(name) instanceof NodeTask task && task.persistence != null) {
            task.persistence.remove();
        }
        if (registry.forget(name) instanceof NodeTask task) {
            task.drivers().forEach(live -> live.cancel(false));
        }
    }

    /** Returns the tasks of a method's keys. Ask once for each method. */
    public KeyTasks keysOf(String method) {
        return new KeyTasks(this, context, pools, context.tallyOf(method));
    }

    /** Shows another scheduler's tasks in this one's views. Where both have a name, this one's task is the one listed. */
    public void include(Engine other, String schedulerName) {
        other.context.schedulerName = schedulerName;
        context.fleet.absorb(other.context.fleet);
        other.context.fleet = context.fleet;
        other.onEvent(context::publish);
        included.add(other);
        listing.include(other.listing);
        other.addListener(context.listeners);
    }

    /** Keeps the state of the tasks that are scheduled from now on. */
    public void keepStateIn(StateStore store) {
        store.startOn(timebase());
        context.store = store;
        context.fleet.keepPausesIn(store);
    }

    /** Begins the tasks that wait for the application to be ready. */
    public void ready() {
        ready = true;
        poolAccess.ready();
        for (TaskDriver task : registry.drivers()) {
            task.send(Signal.BEGUN);
            TaskPersistence.declared(task);
        }
    }

    /** Pauses every task until {@link #start()}, and calls back once no run is on a thread. */
    public void stop(Runnable whenNoRunIsLeft) {
        context.permits.setOpen(false);
        refreshAll();
        context.permits.whenEmpty(whenNoRunIsLeft);
    }

    /** Ends a stop. Jitter is drawn anew, since this may be one of many copies restored from a checkpoint. */
    public void start() {
        if (!context.permits.isOpen()) {
            timebase().renewSeed();
            poolAccess.started();
            context.permits.setOpen(true);
            for (TaskDriver task : registry.drivers()) {
                task.send(new TaskEvent.Reseeded(context.seedFor(task.spec.name())));
                TaskPersistence.stopHasEnded(task);
            }
        }
    }

    /**
     * Refuses new tasks and cancels those that are not to go on; runs in progress finish. A one-time task that is already
     * due still runs, unless the engine is stopped.
     */
    public void shutdown(boolean runDelayed, boolean continuePeriodic) {
        refuseNewWork();
        if (!context.permits.isOpen()) {
            timers.cancelAfter(Long.MIN_VALUE);
        } else if (!runDelayed) {
            timers.cancelAfter(timebase().nanoTime());
        }
        for (TaskDriver task : registry.drivers()) {
            if (task.onlyWatches() || !task.read(state -> state.outlivesShutdown(runDelayed, continuePeriodic))) {
                task.shutDown();
            }
        }
        closeIfDone();
    }

    /** Refuses new tasks, cancels all, and interrupts their runs. */
    public void shutdownNow() {
        refuseNewWork();
        // First, so that no fire of a durable task is skipped for the stop.
        registry.drivers().forEach(task -> task.cancel(false));
        context.permits.setOpen(false);
        timers.cancelAfter(Long.MIN_VALUE);
        registry.drivers().forEach(TaskDriver::cutOff);
        context.clockChecker.close();
        pools.closeNow();
    }

    /** Says whether the engine is neither stopped nor shut down. */
    public boolean isRunning() {
        return poolAccess.isOpen();
    }

    /** Says whether a run is on a thread. One that a stop has waited for is not, though its worker is still active. */
    public boolean hasRunOnThread() {
        return !context.permits.isEmpty();
    }

    public boolean isShutdown() {
        return registry.isClosed();
    }

    public boolean awaitTermination(Duration timeout) throws InterruptedException {
        return pools.awaitTermination(Nanos.of(timeout));
    }

    /** Returns the tasks, sorted by name. */
    public Collection<ManagedTask> tasks() {
        return listing.all();
    }

    /** Says whether a task that is no key has this name. */
    public boolean lists(String name) {
        return listing.lists(name);
    }

    /** Finds a task, which may be one key of a keyed task. */
    public Optional<ManagedTask> task(String name) {
        return listing.find(name);
    }

    public void addListener(EngineListener listener) {
        context.listeners.add(listener, listing.everyTask().toList());
    }

    /** Sets who hears of every task's events. It is called under the task's lock, so it must only enqueue. */
    public void onEvent(BiConsumer<String, LogEntry> consumer) {
        context.events = consumer;
    }

    /** Tells listeners, meters and the log what has happened to an adopted task. Meters count it under the group. */
    public void report(String name, String group, List<LogEntry> entries) {
        entries.forEach(entry -> context.publish(name, entry));
        context.report(name, group, entries);
    }

    /** Returns the main pool's threads, with the queues of all this engine's pools. */
    public PoolStats stats() {
        return pools.stats();
    }

    /** Is {@link #stats()}, with the queues of the {@linkplain #include included} schedulers too. */
    public PoolStats statsOfAllSchedulers() {
        return included.stream().map(Engine::statsOfAllSchedulers).reduce(stats(), PoolStats::plusQueueOf);
    }

    /** Returns the named pools by their names, and the schedulers that are {@linkplain #include included} by theirs. */
    public Map<String, PoolStats> poolStats() {
        Map<String, PoolStats> stats = pools.namedStats();
        included.forEach(other -> stats.putIfAbsent(String.valueOf(other.context.schedulerName), other.stats()));
        return stats;
    }

    /** Brings the tasks that this process drives up to now, so that their misses and silence become events. */
    public void settleNodeTasks() {
        listing.settleNodeTasks();
    }

    /** Returns the cron fires missed in this process, those of forgotten names included. */
    public long cronMissed() {
        return listing.cronMissed(task -> task.counts().cronMissed());
    }

    /** Is {@link #cronMissed()}, but takes an adopted cron task's misses from its ledger, whichever process met them. */
    public long cronMissedAnywhere() {
        return listing.cronMissedAnywhere();
    }

    /** Returns copies of the live tasks, to be played forward. */
    public ForecastInput forecastInput() {
        Moment clocks = context.clocks.now();
        List<ForecastTask> copies = new ArrayList<>();
        List<String> leftOut = new ArrayList<>();
        for (ManagedTask task : tasks()) {
            List<ForecastTask> own = task.forecastTasks(clocks);
            copies.addAll(own);
            Optional.ofNullable(task.leftOutOfForecast(own.size())).ifPresent(leftOut::add);
        }
        return new ForecastInput(context.clocks.now(), copies, leftOut);
    }

    public Fleet fleet() {
        return context.fleet;
    }

    public Timebase timebase() {
        return context.timebase;
    }

    public EngineSettings settings() {
        return settings;
    }

    /** Returns the main pool. */
    public Pool pool() {
        return pools.main().pool();
    }

    public Pool watchdog() {
        return context.watchdog;
    }

    /** Gives an adopted task the use of this engine's threads. */
    public PoolAccess poolAccess(TaskSpec spec) {
        return new PoolAccess(poolAccess, spec);
    }

    @Nullable
    ManagedTask registered(String name) {
        return registry.find(name);
    }

    void unlist(String name) {
        registry.forget(name);
    }

    void requireOpen(String name) {
        registry.requireOpen(name);
    }

    private ScheduledFuture<?> scheduleTimer(Work work, long deadline) {
        ScheduledFuture<?> future = timers.schedule(work, deadline);
        keepProcessAlive();
        return future;
    }

    private void refuseNewWork() {
        registry.close();
        poolAccess.close();
        context.permits.neverReopen();
    }

    private void refreshAll() {
        registry.drivers().forEach(task -> task.send(Signal.TIME_PASSED));
    }

    /** Virtual threads are daemons, so the watchdog is started to keep the process alive. */
    private void keepProcessAlive() {
        if (hasVirtualThreads && !keepsProcessAlive.get() && keepsProcessAlive.compareAndSet(false, true)) {
            watchdog().at(timebase().nanoTime(), () -> {});
        }
    }

    private void taskLeft(TaskDriver task) {
        if (task instanceof PoolDriver) {
            pools.release(task.pool);
        }
        registry.remove(task);
        KeyTally keys = task.owner.keys;
        String name = task.owner.name();
        if (keys != null
                && keys.removedInRun.remove(name, task.owner)
                && registry.find(name) instanceof NodeTask next) {
            next.drivers().forEach(waiting -> waiting.send(Signal.TIME_PASSED));
        }
        if (keys != null && !registry.isClosed()) {
            keys.onFinished.accept(name);
        }
        closeIfDone();
    }

    private void closeIfDone() {
        if (registry.isClosedAndEmpty() && !poolAccess.areInUse()) {
            context.clockChecker.close();
            pools.close();
        }
    }
}
