package dev.punctual.internal.engine;

import dev.punctual.internal.log.Log;
import dev.punctual.internal.rules.Contention;
import dev.punctual.internal.rules.Fires;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.StateCodec;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskEvent;
import dev.punctual.internal.rules.TaskHistory;
import dev.punctual.internal.rules.TaskRecord;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshots;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One name in this process: its record, its history, and the live tasks that have it.
 *
 * <p>This object is the lock for its own fields and for those of its live tasks.
 */
final class NodeTask implements NamedTask, StateStore.Source {

    final EngineContext context;
    final TaskRecord record;

    /** Whether a run has returned before its work ended, so that durations are not time on a thread. */
    boolean endsElsewhere;

    /** Says whether unnamed timers are pending, which belong to this name but are no live tasks. */
    @Nullable
    BooleanSupplier hasTimers;

    private final String name;

    /** The name under which meters count it, which for a key is its method's. */
    private final String group;

    /** Null unless the state is kept from one start to the next. */
    final @Nullable TaskPersistence persistence;

    private final TaskHistory history;
    private final LiveTasks live;

    /** What earlier processes had counted. */
    private final @Nullable Fires inherited;

    /** The state of the latest task to leave, or that an earlier process left. It stands in while none is live. */
    private @Nullable TaskState last;

    private boolean lastIsInherited;
    private TaskPool pool;
    private List<TaskEvent.Ended> ends = List.of();
    private long blocking;

    /** Makes the name of a task. If it has a stored state, this reads the disk and may throw. */
    NodeTask(TaskSpec first, String group, EngineContext context, TaskPools pools) {
        this.name = first.name();
        this.group = group;
        this.context = context;
        this.live = new LiveTasks(pools);
        this.pool = pools.main();
        StateStore store = name.equals(TaskSpec.ANONYMOUS) ? null : context.store;
        this.persistence = store == null ? null : new TaskPersistence(store, this);
        TaskPersistence.Inherited stored = persistence == null ? null : persistence.load(first, context, this::accept);
        this.history = stored == null ? new TaskHistory() : stored.history();
        this.last = stored == null ? null : stored.state();
        this.lastIsInherited = last != null;
        this.record = last == null ? new TaskRecord(name, this::accept, context.clocks.now()) : last.record();
        this.inherited = last == null ? null : record.fires();
        // Tells a stored key from a stored task whose name begins alike.
        record.attachment = isKey() ? group : null;
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public TaskSnapshot snapshot() {
        synchronized (this) {
            List<TaskState> states = new ArrayList<>();
            List<String> blockers = List.of();
            for (LiveTask task : live.settleSample()) {
                states.add(task.state);
                blockers = blockers.isEmpty() ? task.blockersNow() : blockers;
            }
            boolean timersArePending = hasTimers != null && hasTimers.getAsBoolean();
            if (states.isEmpty() || timersArePending) {
                states.add(standIn(timersArePending));
            }
            return TaskSnapshots.of(states, blockers, states.get(0).now().nanos());
        }
    }

    @Override
    public Counts counts() {
        synchronized (this) {
            live.settleSample();
            long now = context.timebase.nanoTime();
            long blocked = blocking;
            for (Attempt attempt : live.attempts()) {
                blocked += attempt.blockingNanos(now);
            }
            Fires fires = inherited == null ? record.fires() : record.fires().since(inherited);
            return new Counts(fires, record.cronMissed(), Duration.ofNanos(blocked), record.sinceSuccess(now));
        }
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
    public TaskHistory history() {
        synchronized (this) {
            live.settleSample();
            return history.copy();
        }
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
        List<LiveTask> tasks = inSteeringOrder(action);
        List<Runnable> preparations =
                tasks.stream().map(task -> task.prepare(action)).toList();
        List<Attempt> running = new ArrayList<>();
        if (tasks.isEmpty()) {
            synchronized (this) {
                standIn(false).steer(action);
                running.addAll(live.attempts());
            }
        }
        for (int index = 0; index < tasks.size(); index++) {
            LiveTask task = tasks.get(index);
            Runnable preparation = preparations.get(index);
            Consumer<TaskAction> step = index == 0 ? task.state::steer : task.state::follow;
            task.change(() -> {
                preparation.run();
                step.accept(action);
                live.attempts().stream()
                        .filter(attempt -> task.equals(attempt.task) || attempt.detachedRun != null)
                        .forEach(running::add);
            });
        }
        if (action.kind() == TaskAction.Kind.INTERRUPT) {
            running.forEach(Attempt::interrupt);
        }
        if (persistence != null) {
            persistence.writeNow();
        }
    }

    @Override
    public void redeclare(UnaryOperator<TaskSpec> change) {
        liveTasks().forEach(task -> task.redeclare(change.apply(task.spec)));
        if (persistence != null) {
            persistence.writeSoon();
        }
    }

    @Override
    public synchronized StateStore.@Nullable Saved save() {
        TaskState state = live.all().isEmpty() ? last : live.all().iterator().next().state;
        return state == null || !state.hasBegun()
                ? null
                : new StateStore.Saved(StateCodec.write(state), history.copy());
    }

    synchronized <T extends LiveTask> T attach(Function<NodeTask, T> maker) {
        T task = maker.apply(this);
        live.add(task);
        record.isShared |= live.hasSeveralGoingOn();
        pool = task.pool;
        return task;
    }

    synchronized List<LiveTask> liveTasks() {
        return List.copyOf(live.all());
    }

    synchronized List<Attempt> attempts() {
        return List.copyOf(live.attempts());
    }

    synchronized boolean hasLiveTask() {
        return !live.all().isEmpty() || hasTimers != null;
    }

    synchronized boolean isRescheduled() {
        return record.isRescheduled();
    }

    synchronized void addBlocking(long nanos) {
        blocking += nanos;
    }

    boolean isDurable() {
        return persistence != null;
    }

    boolean isKey() {
        return !group.equals(name);
    }

    /** Tells meters and the store that an attempt is about to be made. Call outside the lock. */
    void announce(Attempt attempt) {
        if (attempt.start().startsFire()) {
            context.listeners.started(group, attempt.start().lateness());
        }
        if (persistence != null) {
            persistence.beforeAttempt(attempt);
        }
    }

    void report(List<TaskEvent.Ended> ended) {
        for (TaskEvent.Ended end : ended) {
            if (end.run().outcome() == Outcome.CRASHED && end.failure() != null) {
                String line = "Task '%s' crashed in the run due at %s. %s."
                        .formatted(name, end.run().due(), end.failure().message());
                Log.about(name, end.run().due(), () -> Log.error(line, null));
            }
            context.listeners.ended(
                    group, end.run().outcome(), Nanos.of(end.run().duration()));
        }
    }

    // The rest is called under the lock.

    /** Returns the state for a new live task: the one that an earlier process left, or else a fresh one. */
    TaskState stateFor(TaskSpec spec) {
        Moment now = context.clocks.now();
        TaskState before = last;
        last = null;
        if (before != null && lastIsInherited) {
            lastIsInherited = false;
            return TaskPersistence.resume(before, spec, isKey(), now);
        }
        if (before != null) {
            before.settle(now, Contention.UNKNOWN);
            before.end(null);
        }
        return new TaskState(record, spec.schedule(), spec.settings(), context.seedFor(name), now);
    }

    void attemptStarts(Attempt attempt) {
        live.add(attempt);
        if (persistence != null && attempt.task != null) {
            persistence.attemptStarts(attempt, attempt.task.state.schedule());
            persistence.changed();
        }
    }

    void attemptEnded(Attempt attempt, Moment now) {
        if (live.remove(attempt)) {
            blocking += attempt.blockingNanos(now.nanos());
        }
    }

    /** Returns the runs that have ended since the last call, to be {@linkplain #report reported}. */
    List<TaskEvent.Ended> changed(LiveTask task, boolean leaves) {
        pool = task.pool;
        if (leaves && live.remove(task)) {
            if (last != null) {
                last.end(null);
            }
            last = task.state;
        }
        if (persistence != null) {
            persistence.changed();
        }
        return takeEnds();
    }

    List<TaskEvent.Ended> takeEnds() {
        List<TaskEvent.Ended> taken = ends;
        ends = List.of();
        return taken;
    }

    private synchronized List<LiveTask> inSteeringOrder(TaskAction action) {
        return live.inSteeringOrder(action);
    }

    private void accept(TaskEvent event) {
        if (event instanceof TaskEvent.Ended end) {
            ends = ends.isEmpty()
                    ? List.of(end)
                    : Stream.concat(ends.stream(), Stream.of(end)).toList();
        }
        history.add(event);
        context.publish(name, event);
        // Skips follow from the stored state, and are counted again when it is opened.
        if (persistence != null && !(event instanceof TaskEvent.Skipped)) {
            persistence.changed();
        }
    }

    private TaskState standIn(boolean timersArePending) {
        Moment now = context.clocks.now();
        TaskState state = timersArePending ? null : last;
        if (state == null) {
            state = new TaskState(record, new Schedule.Once(), TaskSettings.DEFAULTS, 0, now);
            if (!timersArePending) {
                state.end(null);
            }
        }
        state.settle(now, Contention.UNKNOWN);
        return state;
    }
}
