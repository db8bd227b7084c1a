package dev.punctual.spring.internal.keyed;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.ForecastInput.ForecastTask;
import dev.punctual.internal.engine.ManagedTask;
import dev.punctual.internal.engine.Placement;
import dev.punctual.internal.engine.PoolAccess;
import dev.punctual.internal.engine.StateStore;
import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.rules.Dates;
import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.StateCodec;
import dev.punctual.internal.rules.TaskHistory;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.spring.internal.control.Trouble;
import dev.punctual.spring.internal.cron.Crons;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A method's keys in node scope: each is a task of the engine. This object's lock orders the changes; reads take none. */
final class NodeKeys implements MethodKeys {

    private record Key(ManagedTask task, Schedule schedule) {}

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
    private Counts removed = Counts.NONE;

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
            removed =
                    removed.plus(new Counts(last.missedByReason(), last.cronMissed(), last.blocking(), Duration.ZERO));
        }
    }

    @Override
    public synchronized void redeclare(UnaryOperator<Declaration> change) {
        method = method.with(change.apply(method.declaration()));
        keys.forEach((key, known) -> redeclare(known.task(), method.taskOf(key, known.schedule())));
    }

    @Override
    public String name() {
        return method.name();
    }

    @Override
    public Census census() {
        return new Census(keys.size(), engine.timebase().clock().instant());
    }

    @Override
    public List<ForecastTask> forecastTasks(Moment clocks) {
        return tasks().flatMap(key -> key.forecastTasks(clocks).stream()).toList();
    }

    @Override
    public TaskSnapshot snapshot() {
        List<TaskSnapshot> all = tasks().map(ManagedTask::snapshot).toList();
        return all.stream()
                .map(KeyTotals::of)
                .reduce(KeyTotals.NONE, KeyTotals::plus)
                .snapshot(name(), method.declaration().settings(), all, List.of());
    }

    @Override
    public Counts counts() {
        Counts sum;
        List<ManagedTask> present;
        synchronized (this) {
            sum = removed;
            present = tasks().toList();
        }
        for (ManagedTask task : present) {
            Counts key = task.counts();
            boolean isMostSilent = key.silence().compareTo(sum.silence()) > 0
                    && task.snapshot().silentSince() != null;
            sum = sum.plus(new Counts(
                    key.missedByReason(),
                    key.cronMissed(),
                    key.blocking(),
                    isMostSilent ? key.silence() : Duration.ZERO));
        }
        return sum;
    }

    @Override
    public Page keys(String search, boolean worstFirst, long offset, int limit) {
        List<ManagedTask> found = tasks().filter(
                        task -> task.name().toLowerCase(Locale.ROOT).contains(search))
                .toList();
        Stream<ManagedTask> ordered = worstFirst ? Trouble.worstFirst(found.stream()) : found.stream();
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
    private synchronized @Nullable ManagedTask apply(String key, Schedule schedule) {
        if (unstarted != null) {
            unstarted.put(key, schedule);
            return null;
        }
        Key known = keys.get(key);
        if (known != null && known.schedule().equals(schedule)) {
            return null;
        }
        TaskSpec spec = method.taskOf(key, schedule);
        if (known != null) {
            redeclare(known.task(), spec);
        }
        // A task that has finished takes no new schedule. Its successor goes on with the same ledger.
        if (known == null || !known.task().snapshot().schedule().equals(spec.schedule())) {
            engine.scheduleKey(method.name(), spec);
        }
        ManagedTask task = engine.task(spec.name()).orElseThrow();
        keys.put(key, new Key(task, schedule));
        return task;
    }

    private synchronized void restore(String name, StateStore from) {
        StateStore.Saved saved = from.load(name);
        if (saved == null || unstarted == null || !method.name().equals(saved.method())) {
            return;
        }
        try {
            TaskState state =
                    from.codec().read(saved.state(), new StateCodec.Opener(name, method.declaration(), 0, Moment::at));
            unstarted.put(
                    method.keyOf(name),
                    Crons.under(
                            state.declaration().schedule().inheriting(Dates.UNSET),
                            method.declaration().settings().dst()));
        } catch (RuntimeException damage) {
            from.damaged(name, damage);
        }
    }

    private Stream<ManagedTask> tasks() {
        return keys.values().stream().map(Key::task);
    }

    private static void redeclare(ManagedTask task, TaskSpec spec) {
        task.redeclare(before -> spec.declaration());
    }
}
