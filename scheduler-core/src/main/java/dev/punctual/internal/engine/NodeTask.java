package dev.punctual.internal.engine;

import dev.punctual.internal.engine.ForecastInput.ForecastTask;
import dev.punctual.internal.pool.Wakeup;
import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.Driver;
import dev.punctual.internal.rules.Effects;
import dev.punctual.internal.rules.LogEntry;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskEvent;
import dev.punctual.internal.rules.TaskEvent.Signal;
import dev.punctual.internal.rules.TaskHistory;
import dev.punctual.internal.rules.TaskLog;
import dev.punctual.internal.rules.TaskRecord;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One name in this process: its record, its past, and the drivers of the tasks that have it. This object is the lock for
 * its own fields and for theirs.
 *
 * <p>Code can give one name to thousands of tasks. Such a name is read from a sample: the oldest few, and those that are
 * running or overdue. The others have nothing to account for, unless the name is paused.
 */
final class NodeTask implements ManagedTask {

    private static final int OLDEST_READ = 32;
    private static final int MOST_READ = 1_000;
    private static final Declaration TIMER = new Declaration(Schedule.ONCE, Duration.ZERO, TaskSettings.DEFAULTS);

    final EngineContext context;
    final TaskRecord record;

    /** Null unless the state is kept from one start to the next. */
    final @Nullable TaskPersistence persistence;

    /** Null unless this is a key. */
    final @Nullable KeyTally keys;

    /** A key's entries in its tally. */
    KeyTally.@Nullable Entries indexed;

    TaskPool pool;

    /** Whether a run has returned before its work ended, so that durations are not time on a thread. */
    boolean endsElsewhere;

    /** Says whether unnamed timers are pending, which belong to this name but have no driver. */
    @Nullable
    BooleanSupplier hasTimers;

    private final String name;

    private final TaskPools pools;

    /** Nearly every name has one task, for which a set that can grow would take a tenth of its memory. */
    private Set<TaskDriver> drivers = Set.of();

    /** The newest of the attempts in progress, which are linked to each other. */
    private @Nullable Attempt newestAttempt;

    private int attemptCount;

    // Each is made when there is something to keep in it.
    @Nullable
    TaskLog log;

    @Nullable
    TaskHistory history;

    private @Nullable MeterCounts counts;

    /** The state of the latest task to leave, or that an earlier process left. It stands in while none is live. */
    private @Nullable TaskState last;

    /** The event that the state of an earlier process is still to get. */
    private TaskEvent.@Nullable Restarted restart;

    /** Makes the name of a task. If it has a stored state, this reads the disk and may throw. */
    NodeTask(TaskSpec first, String group, EngineContext context, TaskPools pools) {
        this.name = first.name();
        this.keys = group.equals(name) ? null : context.tallyOf(group);
        this.counts = keys == null ? null : keys.counts;
        this.context = context;
        this.pools = pools;
        this.pool = pools.main();
        StateStore store = name.equals(TaskSpec.ANONYMOUS) ? null : context.store;
        this.persistence = store == null ? null : new TaskPersistence(store, this);
        TaskPersistence.Inherited stored = persistence == null ? null : persistence.load(first);
        if (stored != null) {
            this.last = stored.state();
            this.log = stored.log();
            this.history = stored.history();
            this.restart = new TaskEvent.Restarted(first.declaration(), isKey(), stored.wasLeftOut());
        }
        this.record = last == null ? new TaskRecord(name, context.clocks.now()) : last.record();
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public synchronized TaskSnapshot snapshot() {
        List<TaskState> states = new ArrayList<>();
        List<String> blockers = List.of();
        for (TaskDriver task : settleSample()) {
            states.add(task.state);
            long now = task.state.now().nanos();
            blockers = blockers.isEmpty() && task.state.wakeAt() <= now
                    ? task.blockers(task.state.wakeAt(), now)
                    : blockers;
        }
        boolean timersArePending = hasTimers != null && hasTimers.getAsBoolean();
        if (states.isEmpty() || timersArePending) {
            states.add(standIn(timersArePending));
        }
        return TaskSnapshot.of(
                states,
                log == null ? new TaskLog() : log,
                blockers,
                states.get(0).now().nanos());
    }

    @Override
    public synchronized Counts counts() {
        long blocking = settleAndReadBlocking();
        Duration silence = record.sinceSuccess(context.timebase.nanoTime());
        return counts == null
                ? new Counts(Counts.NONE.missedByReason(), 0, Duration.ofNanos(blocking), silence)
                : counts.read(blocking, silence);
    }

    @Override
    public Placement placement() {
        TaskPool present;
        synchronized (this) {
            present = pool;
        }
        return present.placement();
    }

    @Override
    public synchronized TaskHistory history() {
        settleSample();
        return history == null ? new TaskHistory() : history.copy();
    }

    @Override
    public synchronized Past past() {
        TaskHistory settled = history();
        return Past.of(log == null ? new TaskLog() : log, settled);
    }

    @Override
    public synchronized List<TaskSnapshot.Run> runLog() {
        return log == null ? List.of() : log.allRuns();
    }

    @Override
    public Optional<RunLocation> locate() {
        return attempts().stream()
                .map(Attempt::locate)
                .flatMap(Optional::stream)
                .findFirst();
    }

    @Override
    public void steer(TaskAction action) {
        if (name.equals(TaskSpec.ANONYMOUS)) {
            throw new IllegalStateException(
                    "Cannot " + action.verb() + " work with no name: it may be another library's");
        }
        List<TaskDriver> tasks = inSteeringOrder(action);
        List<TaskEvent.Asked> events = new ArrayList<>();
        tasks.forEach(task -> events.add(task.prepare(action, events.isEmpty())));
        if (persistence == null) {
            apply(action, tasks, events, () -> {});
            return;
        }
        TaskEvent event = tasks.isEmpty() ? new TaskEvent.Asked(action) : events.get(0);
        TaskPersistence.PendingChange change = copy -> copy == null ? null : after(event, copy);
        persistence.writeAhead(change);
        try {
            apply(action, tasks, events, () -> persistence.drop(change));
        } finally {
            persistence.writeNow();
        }
    }

    /** Gives each task its event. The hook runs under the lock, in one step with each of them. */
    private void apply(TaskAction action, List<TaskDriver> tasks, List<TaskEvent.Asked> events, Runnable hook) {
        List<Attempt> running = new ArrayList<>();
        if (tasks.isEmpty() && action.kind() == TaskAction.Kind.RESCHEDULE) {
            throw new IllegalStateException("Cannot reschedule task '" + name + "': it has finished");
        } else if (tasks.isEmpty()) {
            synchronized (this) {
                hook.run();
                Effects effects = standIn(false).on(new TaskEvent.Asked(action), context.clocks.now(), Driver.NONE);
                keep(effects.entries());
                effects.throwIfRefused();
                running.addAll(effects.interrupts() ? attempts() : List.of());
            }
        }
        for (int index = 0; index < tasks.size(); index++) {
            TaskDriver task = tasks.get(index);
            Effects effects;
            synchronized (this) {
                hook.run();
                effects = task.apply(events.get(index), context.clocks.now());
                if (effects.interrupts() && action.kind() == TaskAction.Kind.INTERRUPT) {
                    attempts().stream()
                            .filter(attempt -> attempt.start().isInterruptWanted())
                            .forEach(running::add);
                }
            }
            task.complete(effects);
            effects.throwIfRefused();
        }
        running.stream().distinct().forEach(Attempt::interrupt);
    }

    @Override
    public void redeclare(UnaryOperator<Declaration> change) {
        for (TaskDriver task : drivers()) {
            task.redeclare(change.apply(task.spec.declaration()));
            TaskPersistence.declared(task);
        }
        synchronized (this) {
            if (drivers.isEmpty() && last != null && restart == null) {
                // A task that has finished takes no new schedule, but its silence is judged by the new settings.
                Declaration before = last.declaration();
                TaskEvent anew =
                        new TaskEvent.Declared(before.with(change.apply(before).settings()));
                keep(last.on(anew, context.clocks.now(), Driver.NONE).entries());
            }
        }
    }

    @Override
    public List<ForecastTask> forecastTasks(Moment clocks) {
        List<ForecastTask> copies = new ArrayList<>();
        for (TaskDriver task : drivers()) {
            Placement placement = task.pool.placement();
            synchronized (this) {
                task.settle();
                Wakeup.Position place = task instanceof PoolDriver own ? own.wakeup.place() : null;
                copies.add(new ForecastTask(
                        name,
                        task.state.fork(new TaskRecord(name, clocks), clocks),
                        placement,
                        place == null ? task.state.wakeAt() : place.deadline(),
                        place == null ? 0 : place.order(),
                        task instanceof PoolDriver own ? own.turnInGroup() : Nanos.NEVER,
                        task.attempt == null ? Nanos.NEVER : task.attempt.startNanos(),
                        endsElsewhere,
                        log == null ? List.of() : log.runs()));
            }
        }
        return copies;
    }

    /** Returns the state that stands for the name in a store. */
    synchronized @Nullable TaskState presentState() {
        for (TaskDriver task : drivers) {
            if (!task.isReplaced) {
                return task.state;
            }
        }
        return last;
    }

    /** Returns what a put does to a key's state. To make it twice changes nothing. */
    TaskPersistence.PendingChange declaring(Declaration anew) {
        return copy -> {
            if (copy == null) {
                Moment now = context.clocks.now();
                return after(Signal.BEGUN, new TaskState(new TaskRecord(name, now), anew, context.seedFor(name), now));
            }
            return after(
                    restart == null
                            ? new TaskEvent.Declared(anew)
                            : new TaskEvent.Restarted(anew, true, restart.wasLeftOut()),
                    copy);
        };
    }

    /** Accounts for the time up to now, and returns how long the runs in progress have kept other tasks waiting. */
    synchronized long settleAndReadBlocking() {
        settleSample();
        long now = context.timebase.nanoTime();
        long blocking = 0;
        for (Attempt attempt = newestAttempt; attempt != null; attempt = attempt.older) {
            blocking += attempt.blockingNanos(now);
        }
        return blocking;
    }

    /** Adds a driver, and gives it its first event. Returns the step that completes that, outside every lock. */
    synchronized Runnable attach(TaskDriver task) {
        if (drivers.isEmpty()) {
            drivers = Set.of(task);
        } else {
            drivers = drivers.size() == 1 ? new LinkedHashSet<>(drivers) : drivers;
            if (hasLiveDriver()) {
                record.markShared();
            } else {
                drivers.forEach(this::replace);
            }
            drivers.add(task);
        }
        pool = task.pool;
        if (restart == null) {
            return () -> {};
        }
        Effects effects = task.apply(
                new TaskEvent.Restarted(task.spec.declaration(), restart.isKey(), restart.wasLeftOut()),
                context.clocks.now());
        restart = null;
        return () -> task.complete(effects);
    }

    synchronized List<TaskDriver> drivers() {
        return List.copyOf(drivers);
    }

    synchronized boolean hasDriver() {
        return !drivers.isEmpty() || hasTimers != null;
    }

    /** Says whether this is the declared schedule, whatever an operator has put in its place. */
    synchronized boolean isDeclaredAs(Schedule schedule) {
        TaskState state = presentState();
        return state != null && state.declaration().schedule().equals(schedule);
    }

    synchronized boolean isRescheduled() {
        return record.isRescheduled();
    }

    synchronized void addBlocking(long nanos) {
        meterCounts().addBlocking(nanos);
    }

    boolean isKey() {
        return keys != null;
    }

    /** Says whether a key of this name that has been removed is still in its run. */
    boolean awaitsRemovedKey() {
        return keys != null && !equals(keys.removedInRun.getOrDefault(name, this));
    }

    /** Returns the name under which meters count it and others blame it, which for a key is its method's. */
    String group() {
        return keys == null ? name : keys.method;
    }

    /** Stores the start of an attempt, and says whether to make it. Call outside the lock. */
    boolean beforeAttempt(TaskSpec spec) {
        return persistence == null || persistence.beforeAttempt(spec.schedule());
    }

    /** Tells meters and the log what a step did. Call outside the lock. */
    void report(List<LogEntry> entries) {
        context.report(name, group(), entries);
    }

    /** Returns the state for a new driver: the one that an earlier process left, or else a fresh one. */
    synchronized TaskState stateFor(TaskSpec spec) {
        TaskState before = last;
        last = null;
        if (before != null && restart != null) {
            return before;
        }
        Moment now = context.clocks.now();
        if (before != null) {
            keep(before.on(Signal.REPLACED, now, Driver.NONE).entries());
        }
        return new TaskState(record, spec.declaration(), context.seedFor(name), now);
    }

    // The rest is called under the lock.

    /** Keeps what a step has entered, and passes it to the listeners' queues. */
    void keep(List<LogEntry> entries) {
        for (int index = 0; index < entries.size(); index++) {
            LogEntry entry = entries.get(index);
            if (log == null || history == null) {
                log = new TaskLog();
                history = new TaskHistory();
            }
            log.add(entry);
            history.add(entry);
            if (entry instanceof LogEntry.Missed) {
                meterCounts().add(entry);
            }
            context.publish(name, entry);
            if (persistence != null) {
                persistence.add(entry);
            }
        }
        if (keys != null) {
            keys.update(this);
        }
    }

    /** Work that an executor discards never ends, so the oldest attempts past a bound are dropped. */
    void attemptStarts(Attempt attempt, @Nullable TaskDriver driver) {
        if (attemptCount == MOST_READ) {
            unlink(attempts().get(0));
        }
        attempt.driver = driver;
        attempt.older = newestAttempt;
        newestAttempt = attempt;
        attemptCount++;
        if (keys != null) {
            keys.running.add(this);
        }
    }

    void attemptEnded(Attempt attempt, long now) {
        long blocked = unlink(attempt) ? attempt.blockingNanos(now) : 0;
        if (blocked > 0) {
            meterCounts().addBlocking(blocked);
        }
        if (keys != null && newestAttempt == null) {
            keys.running.remove(this);
        }
    }

    void remove(TaskDriver task) {
        if (drivers.size() == 1) {
            drivers = Set.of();
        } else {
            drivers.remove(task);
        }
        if (drivers.stream().anyMatch(other -> !other.isReplaced)) {
            replace(task);
        } else if (!task.isReplaced) {
            last = task.state;
        }
        if (keys != null) {
            keys.update(this);
        }
    }

    /** Returns the attempts in progress, oldest first. */
    private synchronized List<Attempt> attempts() {
        List<Attempt> all = new ArrayList<>();
        for (Attempt attempt = newestAttempt; attempt != null; attempt = attempt.older) {
            all.add(attempt);
        }
        Collections.reverse(all);
        return all;
    }

    private boolean hasLiveDriver() {
        for (TaskDriver task : drivers) {
            if (!task.future.isDone()) {
                return true;
            }
        }
        return false;
    }

    private boolean unlink(Attempt ended) {
        Attempt newer = null;
        Attempt found = newestAttempt;
        while (found != null && !found.equals(ended)) {
            newer = found;
            found = found.older;
        }
        if (found == null) {
            return false;
        }
        if (newer == null) {
            newestAttempt = ended.older;
        } else {
            newer.older = ended.older;
        }
        ended.older = null;
        attemptCount--;
        return true;
    }

    /** Gives up the fires that a task which has ended would keep for the next process, since another has its name. */
    private void replace(TaskDriver ended) {
        ended.isReplaced = true;
        keep(ended.state.on(Signal.REPLACED, ended.state.now(), Driver.NONE).entries());
    }

    private TaskState after(TaskEvent event, TaskState copy) {
        copy.on(
                event,
                context.clocks.now(),
                drivers.isEmpty() ? Driver.NONE : drivers.iterator().next());
        return copy;
    }

    private MeterCounts meterCounts() {
        if (counts == null) {
            counts = new MeterCounts();
        }
        return counts;
    }

    /** Returns the tasks with one that can take the action first, since that one decides whether it is refused. */
    private synchronized List<TaskDriver> inSteeringOrder(TaskAction action) {
        boolean needsRun = action.kind() == TaskAction.Kind.INTERRUPT;
        return drivers.stream()
                .sorted(Comparator.comparing(task -> needsRun ? task.state.openRun() == null : task.future.isDone()))
                .toList();
    }

    private Collection<TaskDriver> settleSample() {
        Collection<TaskDriver> sample = drivers;
        if (drivers.size() > OLDEST_READ && !record.isPaused()) {
            Stream<TaskDriver> running = attempts().stream().flatMap(attempt -> Stream.ofNullable(attempt.driver));
            Stream<TaskDriver> overdue = pools.keptWaiting(MOST_READ)
                    .filter(TaskDriver.class::isInstance)
                    .map(TaskDriver.class::cast);
            sample = Stream.of(drivers.stream().limit(OLDEST_READ), running, overdue)
                    .flatMap(Function.identity())
                    .filter(drivers::contains)
                    .toList();
        }
        sample.forEach(TaskDriver::settle);
        return sample;
    }

    private TaskState standIn(boolean timersArePending) {
        Moment now = context.clocks.now();
        TaskState state = timersArePending || last == null ? new TaskState(record, TIMER, 0, now) : last;
        keep(state.on(last == null && !timersArePending ? Signal.CANCELLED : Signal.TIME_PASSED, now, Driver.NONE)
                .entries());
        return state;
    }
}
