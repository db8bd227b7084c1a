package dev.punctual.spring.internal.keyed;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.NamedTask;
import dev.punctual.internal.engine.Placement;
import dev.punctual.internal.engine.PoolAccess;
import dev.punctual.internal.engine.StateStore;
import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.rules.Fires;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.StateCodec;
import dev.punctual.internal.rules.TaskHistory;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskState;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A method's keys in node scope: each is a task of the engine. This object's lock orders the changes; reads take none. */
final class NodeKeys implements MethodKeys {

    private record Key(NamedTask task, Schedule schedule) {}

    private record Ranked(NamedTask task, boolean silent, long trouble) {}

    private final Engine engine;
    private final @Nullable StateStore store;
    private final PoolAccess threads;
    private final Map<String, Key> keys = new ConcurrentSkipListMap<>();

    /** Written under the lock. */
    private volatile KeyedSpec method;

    // Guarded by this.
    /** The keys that were stored or put before the start; null after it. */
    private @Nullable Map<String, Schedule> unstarted = new LinkedHashMap<>();

    /** What removed keys had counted, since a meter must not go down. */
    private Counts removed = new Counts(Fires.NONE, 0, Duration.ZERO, Duration.ZERO);

    NodeKeys(KeyedSpec method, Engine engine, @Nullable StateStore store) {
        this.method = method;
        this.engine = engine;
        this.store = store;
        this.threads = engine.poolAccess(method.asTask());
        if (store != null) {
            store.names(method.nameOf("")).forEach(name -> restore(name, store));
        }
    }

    @Override
    public synchronized void start() {
        Map<String, Schedule> waiting = unstarted;
        unstarted = null;
        if (waiting != null) {
            waiting.forEach(this::apply);
        }
    }

    @Override
    public void put(String key, Schedule schedule) {
        if (apply(key, schedule) instanceof StateStore.Source changed && store != null) {
            store.writeNow(changed);
        }
    }

    @Override
    public synchronized void remove(String key) {
        String name = method.nameOf(key);
        if (unstarted != null && unstarted.remove(key) != null && store != null) {
            store.remove(new StateStore.Source() {
                @Override
                public String name() {
                    return name;
                }

                @Override
                public StateStore.@Nullable Saved save() {
                    return null;
                }
            });
        }
        Key gone = keys.remove(key);
        if (gone != null) {
            engine.forget(name);
            Counts last = gone.task().counts();
            // The engine keeps the cron misses of what it forgets.
            removed = new Counts(
                    removed.fires().plus(last.fires()), 0, removed.blocking().plus(last.blocking()), Duration.ZERO);
        }
    }

    @Override
    public synchronized void redeclare(Schedule none, Duration initialDelay, TaskSettings settings) {
        method = method.with(initialDelay, settings);
        keys.forEach((key, known) -> redeclare(known.task(), method.taskOf(key, known.schedule())));
    }

    @Override
    public String name() {
        return method.name();
    }

    @Override
    public long keyCount() {
        return keys.size();
    }

    @Override
    public TaskSnapshot snapshot() {
        List<TaskSnapshot> all = tasks().map(NamedTask::snapshot).toList();
        return KeyTotals.of(all).snapshot(method, all);
    }

    @Override
    public TaskSnapshot snapshotWithoutTotals() {
        return snapshot();
    }

    @Override
    public Counts counts() {
        Counts sum;
        List<NamedTask> present;
        synchronized (this) {
            sum = removed;
            present = tasks().toList();
        }
        for (NamedTask task : present) {
            Counts key = task.counts();
            boolean isMostSilent = key.silence().compareTo(sum.silence()) > 0 && KeyTotals.owesSuccess(task.snapshot());
            sum = new Counts(
                    sum.fires().plus(key.fires()),
                    sum.cronMissed() + key.cronMissed(),
                    sum.blocking().plus(key.blocking()),
                    isMostSilent ? key.silence() : sum.silence());
        }
        return sum;
    }

    @Override
    public Page keys(String search, boolean worstFirst, long offset, int limit) {
        List<NamedTask> found = tasks().filter(
                        task -> task.name().toLowerCase(Locale.ROOT).contains(search))
                .toList();
        Stream<NamedTask> ordered = worstFirst
                ? found.stream()
                        .map(NodeKeys::rank)
                        .sorted(Comparator.comparing(Ranked::silent)
                                .thenComparing(Ranked::trouble)
                                .reversed())
                        .map(Ranked::task)
                : found.stream();
        return new Page(found.size(), ordered.skip(offset).limit(limit).toList());
    }

    @Override
    public Placement placement() {
        return threads.placement();
    }

    @Override
    public TaskHistory history() {
        TaskHistory all = new TaskHistory();
        Instant now = engine.timebase().clock().instant();
        tasks().forEach(task -> all.addAll(task.history(), now));
        return all;
    }

    /** Returns the key's task if it has changed. */
    @SuppressWarnings("FutureReturnValueIgnored") // A key is ended by its name.
    private synchronized @Nullable NamedTask apply(String key, Schedule schedule) {
        if (unstarted != null) {
            unstarted.put(key, schedule);
            return null;
        }
        Key known = keys.get(key);
        if (known != null && isSame(known.schedule(), schedule)) {
            return null;
        }
        TaskSpec spec = method.taskOf(key, schedule);
        if (known != null) {
            redeclare(known.task(), spec);
        }
        // A task that has finished takes no new schedule. Its successor goes on with the same ledger.
        if (known == null || !isSame(known.task().snapshot().schedule(), schedule)) {
            engine.scheduleKey(method.name(), spec);
        }
        NamedTask task = engine.task(spec.name()).orElseThrow();
        keys.put(key, new Key(task, schedule));
        return task;
    }

    private synchronized void restore(String name, StateStore from) {
        StateStore.Saved saved = from.load(name);
        if (saved == null || unstarted == null) {
            return;
        }
        try {
            TaskState state = from.codec()
                    .read(
                            saved.state(),
                            new StateCodec.Opener(
                                    name, new Schedule.None(), method.settings(), 0, Moment::at, event -> {}));
            if (method.name().equals(state.record().attachment)) {
                unstarted.put(method.keyOf(name), state.declaration().schedule());
            }
        } catch (RuntimeException damage) {
            from.damaged(name, damage);
        }
    }

    private Stream<NamedTask> tasks() {
        return keys.values().stream().map(Key::task);
    }

    private static void redeclare(NamedTask task, TaskSpec spec) {
        task.redeclare(spec.schedule(), spec.initialDelay(), spec.settings());
    }

    private static boolean isSame(Schedule one, Schedule other) {
        return one.toString().equals(other.toString());
    }

    private static Ranked rank(NamedTask task) {
        TaskSnapshot key = task.snapshot();
        return new Ranked(task, key.silenceExceeded(), KeyTotals.troubleOf(key));
    }
}
