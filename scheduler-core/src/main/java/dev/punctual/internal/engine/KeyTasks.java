package dev.punctual.internal.engine;

import dev.punctual.internal.engine.KeyedMethod.Suspects;
import dev.punctual.internal.rules.TaskEvent;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The tasks of one method's keys in an engine. Each is found by its name but not listed, and meters count it under the
 * method's. The caller makes one change at a time; any thread may read.
 */
public final class KeyTasks {

    private static final int MOST_OVERDUE_READ = 1_000;

    private final Engine engine;
    private final EngineContext context;
    private final TaskPools pools;
    private final KeyTally tally;

    /** A run that ends during a reading can be missed by it, and a meter must not go down. */
    private final AtomicLong blockingShown = new AtomicLong();

    KeyTasks(Engine engine, EngineContext context, TaskPools pools, KeyTally tally) {
        this.engine = engine;
        this.context = context;
        this.pools = pools;
        this.tally = tally;
    }

    /**
     * Stores a key that is yet to be given to {@link #declare}, if the engine keeps state.
     *
     * @throws StoreUnavailableException if it cannot be stored. Nothing has changed then
     */
    public void store(TaskSpec spec) {
        if (context.store == null) {
            return;
        }
        NodeTask key = new NodeTask(spec, tally.method, context, pools);
        Objects.requireNonNull(key.persistence).writePutAhead(spec.declaration(), true);
        tally.drafts.put(spec.name(), key);
    }

    /**
     * Stores a key, and then schedules it.
     *
     * @throws StoreUnavailableException if it cannot be stored. Nothing has changed then
     */
    public ManagedTask put(TaskSpec spec) {
        engine.requireOpen(spec.name());
        NodeTask key = find(spec.name());
        if (key == null) {
            store(spec);
        } else if (key.persistence != null) {
            key.persistence.writePutAhead(spec.declaration(), false);
        }
        return declare(spec);
    }

    /** Schedules a key, or gives it a new schedule. */
    @SuppressWarnings("FutureReturnValueIgnored") // A key is ended by its name.
    public ManagedTask declare(TaskSpec spec) {
        NodeTask known = find(spec.name());
        if (known != null) {
            known.redeclare(before -> spec.declaration());
        }
        // A task that has finished takes no new schedule. Its successor goes on with the same ledger.
        if (known == null || !known.isDeclaredAs(spec.schedule())) {
            engine.scheduleKey(tally.method, spec);
        }
        NodeTask key = Objects.requireNonNull(find(spec.name()));
        if (key.persistence != null) {
            key.persistence.putIsMade();
        }
        return key;
    }

    /** Begins a key that was declared as one that waits for the application. */
    public void begin(String name) {
        for (TaskDriver task : Objects.requireNonNull(find(name)).drivers()) {
            task.send(TaskEvent.Signal.BEGUN);
            TaskPersistence.declared(task);
        }
    }

    /**
     * Drops a key, in memory or not, and what is stored of it. A run in progress goes on, and the key's next life waits for it.
     *
     * @throws StoreUnavailableException if what is stored cannot be dropped. Nothing has changed then
     */
    public void remove(String name) {
        StateStore store = context.store;
        NodeTask key = find(name);
        if (key != null) {
            engine.forget(name);
            // In this order, a run that ends meanwhile leaves no entry behind.
            tally.removedInRun.putIfAbsent(name, key);
            if (!key.hasDriver()) {
                tally.removedInRun.remove(name, key);
            }
        } else if (store != null) {
            store.remove(name);
            tally.drafts.remove(name);
        }
    }

    /** Says whether a key is in memory, with no run left and none to come. */
    public boolean hasFinished(String name) {
        NodeTask key = find(name);
        return key != null && !key.hasDriver();
    }

    /** Drops a finished key from memory, and leaves what is stored. Returns false if that is not yet up to date. */
    public boolean release(String name) {
        NodeTask key = find(name);
        boolean isStored = key == null || key.persistence == null || key.persistence.release();
        if (isStored) {
            engine.unlist(name);
        }
        return isStored;
    }

    /** Sets who hears, outside every lock, of a key that has no run left and none to come. It may hear of one twice. */
    public void onFinished(Consumer<String> listener) {
        tally.onFinished = listener;
    }

    /** Returns one or two keys, of which one is silent for too long if any is. */
    public List<ManagedTask> mostSilent() {
        tally.unmutedBy(context.timebase.wallTime(), MOST_OVERDUE_READ).forEach(NodeTask::snapshot);
        return List.copyOf(tally.mostSilent());
    }

    /** Returns the keys that may have a finding since a time on the wall clock. */
    public KeyedMethod.Suspects suspects(long since, @Nullable Duration maxSilence) {
        boolean hasSettledAll = settleOverdue() < MOST_OVERDUE_READ && tally.retrying.size() <= MOST_OVERDUE_READ;
        List<NodeTask> troubled = tally.troubledSince(since, Suspects.MOST_COUNTED);
        List<NodeTask> silent = maxSilence == null
                ? List.of()
                : tally.silent(Nanos.minus(context.timebase.nanoTime(), Nanos.of(maxSilence)), Suspects.MOST_COUNTED);
        List<Collection<NodeTask>> kinds = List.of(troubled, silent, tally.running);
        return new Suspects(
                kinds.stream()
                        .<ManagedTask>flatMap(keys -> keys.stream().limit(Suspects.MOST_READ))
                        .distinct()
                        .toList(),
                troubled.size(),
                silent.size(),
                hasSettledAll && kinds.stream().allMatch(keys -> keys.size() <= Suspects.MOST_READ),
                tally.setbacks());
    }

    /** Returns what all keys have counted, removed ones too. */
    public ManagedTask.Counts counts(Duration silence) {
        settleOverdue();
        Duration ended = tally.counts.read(0, silence).blocking();
        long blocking = ended.toNanos()
                + tally.running.stream()
                        .mapToLong(NodeTask::settleAndReadBlocking)
                        .sum();
        ManagedTask.Counts settled = tally.counts.read(0, silence);
        return new ManagedTask.Counts(
                settled.missedByReason(),
                settled.cronMissed(),
                Duration.ofNanos(blockingShown.accumulateAndGet(blocking, Math::max)),
                silence);
    }

    /** Only a key that is in a run or kept waiting can be losing fires. Returns how many overdue tasks it has read. */
    private int settleOverdue() {
        tally.removedInRun.keySet().stream()
                .flatMap(name -> Stream.ofNullable(find(name)))
                .forEach(NodeTask::settleAndReadBlocking);
        tally.retrying.stream().limit(MOST_OVERDUE_READ).forEach(NodeTask::settleAndReadBlocking);
        List<Runnable> overdue = pools.keptWaiting(MOST_OVERDUE_READ).toList();
        for (Runnable waiting : overdue) {
            if (waiting instanceof TaskDriver task && tally.equals(task.owner.keys)) {
                task.read(state -> state);
            }
        }
        return overdue.size();
    }

    private @Nullable NodeTask find(String name) {
        return engine.registered(name) instanceof NodeTask key && tally.equals(key.keys) ? key : null;
    }
}
