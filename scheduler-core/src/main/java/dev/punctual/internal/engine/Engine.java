package dev.punctual.internal.engine;

import dev.punctual.internal.pool.Pool;
import dev.punctual.internal.pool.PoolStats;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.time.Timebase;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.ToLongFunction;

/**
 * Runs named, recurring tasks by the task rules, and accounts for their fires. It starts no thread until a task needs
 * one.
 *
 * <p>Locks are taken in one order: the directory, a task's record, then the leaves (pool, lane, clocks, attempt). None
 * is held while foreign code runs. There is no lock over all tasks on the path of a fire.
 */
public final class Engine {

    private final EngineSettings settings;
    private final TaskPools lanes;
    private final EngineListeners listeners = new EngineListeners();
    private final EngineContext shared;
    private final TaskRegistry directory;
    private final PoolAccessState berths;
    private final StarvationWarning starvationWarning;
    private final AtomicBoolean keepsProcessAlive = new AtomicBoolean();
    private volatile boolean ready;

    public Engine(EngineSettings settings, Timebase timebase) {
        this.settings = settings;
        this.lanes = new TaskPools(settings, timebase);
        Clocks clocks = new Clocks(timebase);
        ClockChecker clockWatch =
                new ClockChecker(clocks, timebase, lanes.watchdog(), settings.clockCheckInterval(), this::refreshAll);
        this.shared = new EngineContext(
                timebase,
                clocks,
                clockWatch,
                new CronPrefetcher(timebase, lanes.watchdog()),
                new StartPermits(),
                listeners,
                new LongAdder(),
                new AtomicLong(),
                this::taskLeft);
        this.directory = new TaskRegistry(shared);
        this.berths = new PoolAccessState(shared, lanes, this::closeIfDone);
        this.starvationWarning = new StarvationWarning(lanes.shared().lane, timebase, settings.starvationWarning());
        if (!settings.starvationWarning().isZero()) {
            pool().onStarvation(settings.starvationWarning(), starvationWarning);
        }
    }

    /**
     * Schedules a task, and returns the one future of its life.
     *
     * @throws RejectedExecutionException after shutdown
     */
    public ScheduledFuture<?> schedule(TaskSpec spec) {
        return admit(spec).future();
    }

    /** Begins the tasks that wait for the application to be ready. */
    public void ready() {
        ready = true;
        berths.ready();
        directory.liveTasks().forEach(LiveTask::begin);
    }

    /** Pauses every task until {@link #start()}, and calls back once no run is on a thread. */
    public void stop(Runnable whenNoRunIsLeft) {
        shared.gate().setOpen(false);
        refreshAll();
        shared.gate().whenEmpty(whenNoRunIsLeft);
    }

    public void start() {
        if (!shared.gate().isOpen()) {
            berths.started();
            shared.gate().setOpen(true);
            refreshAll();
        }
    }

    /**
     * Refuses new tasks and cancels those that are not to go on; runs in progress finish. A one-time task that is
     * already due still runs, unless the engine is stopped.
     */
    public void shutdown(boolean runDelayed, boolean continuePeriodic) {
        directory.close();
        berths.close();
        for (LiveTask task : directory.liveTasks()) {
            boolean goesOn = task.isOneTime() ? runDelayed || task.nanosToNextFire() <= 0 : continuePeriodic;
            if (!goesOn || !task.isOnCourse()) {
                task.cancel(false);
            }
        }
        closeIfDone();
    }

    /** Refuses new tasks, cancels all, and interrupts their runs. */
    public void shutdownNow() {
        directory.close();
        berths.close();
        shared.gate().setOpen(false);
        directory.liveTasks().forEach(LiveTask::abort);
        shared.clockWatch().close();
        lanes.closeNow();
    }

    /** Says whether the engine is neither stopped nor shut down. */
    public boolean isRunning() {
        return berths.isOpen();
    }

    /** Says whether a run is on a thread. One that a stop has waited for is not, though its worker is still active. */
    public boolean hasRunOnThread() {
        return !shared.gate().isEmpty();
    }

    public boolean isShutdown() {
        return directory.isClosed();
    }

    public boolean awaitTermination(Duration timeout) throws InterruptedException {
        return lanes.awaitTermination(Nanos.of(timeout));
    }

    /** Returns a live view of the tasks, sorted by name. */
    public Collection<NamedTask> tasks() {
        return directory.all();
    }

    public Optional<NamedTask> task(String name) {
        return Optional.ofNullable(directory.find(name));
    }

    /** Lists a task that something else drives, such as the cluster. */
    public void adopt(NamedTask task) {
        directory.adopt(task);
    }

    public void addListener(EngineListener listener) {
        listeners.add(listener, tasks());
    }

    public PoolStats stats() {
        return lanes.stats();
    }

    /** Returns the cron fires missed since the start, those of forgotten names included. */
    public long cronMissed() {
        return cronMissed(task -> task.counts().cronMissed());
    }

    /** Is {@link #cronMissed()}, but takes an adopted cron task's misses from its ledger, whichever process met them. */
    public long cronMissedAnywhere() {
        return cronMissed(task -> {
            TaskSnapshot snapshot = task.snapshot();
            return snapshot.schedule() instanceof Schedule.Cron
                    ? snapshot.fires().missed()
                    : 0;
        });
    }

    private long cronMissed(ToLongFunction<NamedTask> ofAdopted) {
        long adopted = 0;
        for (NamedTask task : tasks()) {
            if (task instanceof NodeTask record) {
                record.settleAll();
            } else {
                adopted += ofAdopted.applyAsLong(task);
            }
        }
        return adopted + shared.cronMissed().sum();
    }

    /** Returns copies of the live tasks, to be played forward. */
    public ForecastInput outlook() {
        return ForecastInput.of(directory, shared.clocks());
    }

    public Timebase timebase() {
        return shared.timebase();
    }

    public EngineSettings settings() {
        return settings;
    }

    /** Returns the shared pool, for an adopted task's work. */
    public Pool pool() {
        return lanes.shared().lane.pool();
    }

    public Pool watchdog() {
        return lanes.watchdog();
    }

    /** Lends threads to an adopted task. */
    public PoolAccess berth(TaskSpec spec) {
        return new PoolAccess(berths, spec);
    }

    /** Returns all listeners as one, for an adopted task to report to. */
    public EngineListener listeners() {
        return listeners;
    }

    LiveTask admit(TaskSpec spec) {
        LiveTask task = directory.add(
                spec, spec.settings().dedicatedThread() ? lanes.dedicatedTo(spec.name()) : lanes.shared());
        if (spec.awaitsReady() && !ready) {
            task.refresh();
        } else {
            task.begin();
        }
        if (spec.settings().enabled() && !(spec.schedule() instanceof Schedule.None)) {
            keepProcessAlive();
        }
        return task;
    }

    List<LiveTask> liveTasks() {
        return directory.liveTasks();
    }

    void forgetThePast() {
        directory.forgetRecords();
        listeners.rewound();
        shared.clocks().forget();
        shared.cronMissed().reset();
        starvationWarning.forget();
        shared.gate().setOpen(true);
    }

    private void refreshAll() {
        directory.liveTasks().forEach(LiveTask::refresh);
    }

    /** Virtual threads are daemons, so the watchdog is started to stand in for them. */
    private void keepProcessAlive() {
        if (settings.pool().threadPerRun() && keepsProcessAlive.compareAndSet(false, true)) {
            watchdog().at(timebase().nanoTime(), () -> {});
        }
    }

    private void taskLeft(LiveTask task) {
        lanes.release(task.lane());
        directory.remove(task);
        closeIfDone();
    }

    private void closeIfDone() {
        if (directory.isClosedAndEmpty() && !berths.areInUse()) {
            shared.clockWatch().close();
            lanes.close();
        }
    }
}
