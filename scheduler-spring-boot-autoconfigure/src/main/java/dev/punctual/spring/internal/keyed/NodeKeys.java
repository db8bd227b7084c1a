package dev.punctual.spring.internal.keyed;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.ForecastInput.ForecastTask;
import dev.punctual.internal.engine.KeyTasks;
import dev.punctual.internal.engine.ManagedTask;
import dev.punctual.internal.engine.Placement;
import dev.punctual.internal.engine.StateStore;
import dev.punctual.internal.engine.StoreUnavailableException;
import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.Setbacks;
import dev.punctual.internal.rules.SharedPauses;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskHistory;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSettings.Scope;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.control.Trouble;
import dev.punctual.spring.internal.keys.KeyTotals;
import dev.punctual.spring.internal.keys.KeyedSpec;
import dev.punctual.spring.internal.keys.MethodKeys;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A method's keys in node scope. Each is a task of the engine until it has long finished. This object's lock orders the
 * changes; reads take none.
 */
final class NodeKeys implements MethodKeys {

    private record KeyTask(ManagedTask task, Schedule schedule) {}

    private final Engine engine;
    private final @Nullable StateStore store;
    private final KeyTasks tasks;

    /** False under {@code scheduling.enabled=false}, where keys are kept and never start. */
    private final boolean isSchedulingOn;

    private final Map<String, KeyTask> keys = new ConcurrentSkipListMap<>();
    private final FinishedKeys finished = new FinishedKeys();

    /** Of the stored keys that have finished, most of which never enter the engine. */
    private volatile Setbacks setbacksAtStart = Setbacks.NONE;

    private final Map<String, Failure> damaged = new ConcurrentSkipListMap<>();

    /** Written under the lock. */
    private volatile KeyedSpec method;

    private volatile boolean isStarted;

    // Guarded by this.
    /** The keys that were stored, or put before the start, and are yet to be scheduled. */
    private final Map<String, Schedule> unstarted = new LinkedHashMap<>();

    private @Nullable Future<?> nextExpiry;

    NodeKeys(KeyedSpec method, Engine engine, @Nullable StateStore store, boolean isSchedulingOn) {
        this.isSchedulingOn = isSchedulingOn;
        this.method = method;
        this.engine = engine;
        this.store = store;
        engine.fleet().declare(method.name(), method.declaration().settings(), Scope.NODE);
        this.tasks = engine.keysOf(method.name());
        if (store != null) {
            StoredKeys stored = new StoredKeys(method, store, finished, now());
            unstarted.putAll(stored.toSchedule);
            setbacksAtStart = stored.setbacks;
            stored.damaged.forEach((name, cause) -> damaged.put(
                    method.keyOf(name),
                    new Failure(now(), "damaged", "Its stored state cannot be read: " + cause.getMessage())));
        }
    }

    @Override
    public void start() {
        tasks.onFinished(name -> noteIfFinished(method.keyOf(name)));
        damaged.keySet().removeIf(key -> engine.lists(method.nameOf(key)));
        while (startOne()) {
            // The lock is left after each, since the keys that have started need it when they finish.
        }
    }

    @Override
    public synchronized void put(String key, Schedule schedule) {
        forgetEach(this::oneTooOld);
        if (schedule.equals(scheduleOf(key))) {
            return;
        }
        TaskSpec spec = method.taskOf(key, schedule);
        if (isStarted) {
            add(key, tasks.put(spec), schedule);
        } else if (keys.containsKey(key)) {
            keys.put(key, new KeyTask(tasks.put(held(key, schedule)), schedule));
            unstarted.put(key, schedule);
        } else {
            tasks.store(spec);
            unstarted.put(key, schedule);
            finished.remove(key);
        }
        damaged.remove(key);
    }

    @Override
    public void requireWritable() {
        if (store != null) {
            store.requireWritable(name());
        }
    }

    @Override
    public synchronized void remove(String key) {
        if (scheduleOf(key) != null || damaged.containsKey(key)) {
            tasks.remove(method.nameOf(key));
            keys.remove(key);
            unstarted.remove(key);
            damaged.remove(key);
            finished.remove(key);
        }
    }

    @Override
    public synchronized void redeclare(UnaryOperator<Declaration> change) {
        Schedule old = method.declaration().schedule();
        Declaration changed = change.apply(method.declaration());
        engine.fleet().declare(name(), changed.settings(), Scope.NODE);
        method = method.with(changed);
        List.copyOf(keys.entrySet()).forEach(key -> {
            Declaration anew =
                    method.taskOf(key.getKey(), key.getValue().schedule()).declaration();
            key.getValue().task().redeclare(before -> anew);
        });
        if (isStarted && !changed.schedule().equals(old) && !engine.isShutdown()) {
            reviveKeysWithinNewDates();
        }
        forgetOld();
    }

    @Override
    public String name() {
        return method.name();
    }

    @Override
    public Optional<ManagedTask> key(String key) {
        KeyTask known = isStarted || !isSchedulingOn ? keys.get(key) : findBeforeStart(key);
        return known != null ? Optional.of(known.task()) : dormant(key).map(last -> new DormantKey(last, placement()));
    }

    @Override
    public void steerKeys(TaskAction action) {
        engine.fleet().steerNodeTasks(SharedPauses.ofMethod(name()), action);
    }

    @Override
    public Suspects suspects(long since) {
        Suspects held = tasks.suspects(since, method.declaration().settings().maxSilence());
        Stream<ManagedTask> dormant = Stream.concat(
                        damaged.keySet().stream().limit(Suspects.MOST_READ), finished.mostSilent().stream())
                .flatMap(key -> key(key).stream());
        return new Suspects(
                Stream.concat(held.keys().stream(), dormant).toList(),
                held.troubled(),
                held.silent(),
                held.areAll() && damaged.size() <= Suspects.MOST_READ,
                held.ofAll().plus(setbacksAtStart));
    }

    @Override
    public Census census() {
        return new Census(
                (long) keys.size() + finished.size() + damaged.size() + (isSchedulingOn ? 0 : countUnstarted()), now());
    }

    @Override
    public List<ForecastTask> forecastTasks(Moment clocks) {
        return inEngine().flatMap(key -> key.forecastTasks(clocks).stream()).toList();
    }

    @Override
    public TaskSnapshot snapshot() {
        // In this order, a key that is reduced meanwhile is not counted twice.
        KeyTotals ofReduced = finished.totals();
        List<TaskSnapshot> all = inEngine().map(ManagedTask::snapshot).toList();
        return snapshot(all.stream().map(KeyTotals::of).reduce(ofReduced, KeyTotals::plus), all.stream());
    }

    @Override
    public TaskSnapshot glance() {
        return snapshot(KeyTotals.NONE, tasks.mostSilent().stream().map(ManagedTask::snapshot));
    }

    @Override
    public Counts counts() {
        return tasks.counts(glance().silence());
    }

    @Override
    public Page keys(String search, boolean worstFirst, long offset, int limit) {
        List<String> found = Stream.of(keys.keySet(), finished.names(), damaged.keySet())
                .flatMap(Collection::stream)
                .filter(key -> method.nameOf(key).toLowerCase(Locale.ROOT).contains(search))
                .sorted()
                .distinct()
                .toList();
        Stream<ManagedTask> page = worstFirst
                ? Trouble.worstFirst(found.stream().flatMap(key -> key(key).stream()))
                        .skip(offset)
                        .limit(limit)
                : found.stream().skip(offset).limit(limit).flatMap(key -> key(key).stream());
        return new Page(found.size(), page.toList());
    }

    @Override
    public Placement placement() {
        return engine.poolAccess(method.asTask()).placement();
    }

    @Override
    public TaskHistory history() {
        TaskHistory all = finished.history();
        Instant now = now();
        inEngine().forEach(task -> all.addAll(task.history(), now));
        return all;
    }

    private TaskSnapshot snapshot(KeyTotals totals, Stream<TaskSnapshot> ofTasks) {
        Stream<TaskSnapshot> troubled = Stream.concat(
                        finished.mostSilent().stream(),
                        damaged.keySet().stream().limit(1))
                .flatMap(key -> dormant(key).stream());
        TaskSettings settings = method.declaration().settings();
        return totals.snapshot(
                name(),
                isSchedulingOn ? settings : settings.with("enabled", false),
                Stream.concat(ofTasks, troubled).toList(),
                List.of(),
                engine.fleet().nodePauses().over(method.declaration(), name(), Nanos.sinceEpoch(now())));
    }

    private Optional<TaskSnapshot> dormant(String key) {
        TaskSettings settings = method.declaration().settings();
        return Optional.ofNullable(finished.find(key))
                .map(last -> last.snapshot(method.nameOf(key), settings, now()))
                .or(() -> Optional.ofNullable(damaged.get(key))
                        .map(damage -> DormantKey.damaged(method.nameOf(key), settings, damage)));
    }

    private synchronized @Nullable Schedule scheduleOf(String key) {
        KeyTask known = keys.get(key);
        FinishedKey reduced = finished.find(key);
        return known != null
                ? known.schedule()
                : unstarted.getOrDefault(key, reduced == null ? null : reduced.schedule());
    }

    /** A bean may steer a key that it has just put. That key becomes a task now, and still begins with the others. */
    private synchronized @Nullable KeyTask findBeforeStart(String key) {
        Schedule schedule = unstarted.get(key);
        if (schedule != null && !keys.containsKey(key)) {
            keys.put(key, new KeyTask(tasks.declare(held(key, schedule)), schedule));
        }
        return keys.get(key);
    }

    private TaskSpec held(String key, Schedule schedule) {
        TaskSpec spec = method.taskOf(key, schedule);
        return new TaskSpec(spec.name(), spec.declaration(), true, spec.work());
    }

    private synchronized int countUnstarted() {
        return unstarted.size();
    }

    /** Schedules a key that waited for the start, and says whether there was one. */
    private synchronized boolean startOne() {
        isStarted = true;
        if (unstarted.isEmpty()) {
            forgetOld();
            return false;
        }
        Map.Entry<String, Schedule> next =
                Map.Entry.copyOf(unstarted.entrySet().iterator().next());
        if (keys.containsKey(next.getKey()) && !method.awaitsReady()) {
            tasks.begin(method.nameOf(next.getKey()));
        }
        add(next.getKey(), tasks.declare(method.taskOf(next.getKey(), next.getValue())), next.getValue());
        return true;
    }

    /** A one-time key has finished at once if its instant lay outside the method's dates. */
    private void reviveKeysWithinNewDates() {
        Stream<String> whole = keys.keySet().stream().filter(key -> tasks.hasFinished(method.nameOf(key)));
        for (String key : Stream.concat(whole, finished.names().stream()).toList()) {
            Schedule own = scheduleOf(key);
            if (own != null && method.hasInstantToCome(own, now())) {
                add(key, tasks.declare(method.taskOf(key, own)), own);
            }
        }
    }

    private void add(String key, ManagedTask task, Schedule schedule) {
        keys.put(key, new KeyTask(task, schedule));
        unstarted.remove(key);
        finished.remove(key);
        noteIfFinished(key);
    }

    private synchronized void noteIfFinished(String key) {
        KeyTask known = keys.get(key);
        if (known == null || !tasks.hasFinished(method.nameOf(key))) {
            return;
        }
        finished.addWhole(key, FinishedKey.of(known.schedule(), known.task().snapshot(), now()))
                .ifPresent(this::reduce);
        forgetEach(finished::oneTooMany);
        if (nextExpiry == null) {
            planExpiry();
        }
    }

    /** Takes a finished key out of the engine. One that is paused stays, since a put must find its pause. */
    private void reduce(String key) {
        KeyTask known = Objects.requireNonNull(keys.get(key));
        TaskSnapshot last = known.task().snapshot();
        if (last.paused() != null && last.paused().scope() == null) {
            finished.forget(key);
        } else if (tasks.release(method.nameOf(key))) {
            finished.addReduced(key, FinishedKey.of(known.schedule(), last, now()));
            finished.addHistory(known.task().history(), now());
            keys.remove(key);
        }
    }

    private synchronized void forgetOld() {
        forgetEach(finished::oneTooMany);
        forgetEach(this::oneTooOld);
        if (nextExpiry != null) {
            nextExpiry.cancel(false);
            nextExpiry = null;
        }
        planExpiry();
    }

    /** It waits a second at least, so that a failing store is not asked again and again. */
    private void planExpiry() {
        Duration kept = method.declaration().settings().keepFinished();
        if (kept != null && !engine.isShutdown()) {
            finished.oldest().ifPresent(oldest -> {
                long wait = Math.max(Nanos.SECOND, Nanos.minus(Nanos.of(kept), ageOf(oldest.getValue())));
                nextExpiry = engine.watchdog()
                        .at(Math.min(Nanos.plus(engine.timebase().nanoTime(), wait), Nanos.NEVER - 1), this::forgetOld);
            });
        }
    }

    private void forgetEach(Supplier<Optional<String>> next) {
        try {
            for (Optional<String> old = next.get(); old.isPresent(); old = next.get()) {
                String key = old.get();
                tasks.remove(method.nameOf(key));
                KeyTask whole = keys.remove(key);
                if (whole != null) {
                    finished.addReduced(
                            key, FinishedKey.of(whole.schedule(), whole.task().snapshot(), now()));
                    finished.addHistory(whole.task().history(), now());
                }
                finished.forget(key);
            }
        } catch (StoreUnavailableException reported) {
            // The key stays until the store works again.
        }
    }

    private Optional<String> oneTooOld() {
        Duration kept = method.declaration().settings().keepFinished();
        return kept == null
                ? Optional.empty()
                : finished.oldest()
                        .filter(key -> ageOf(key.getValue()) >= Nanos.of(kept))
                        .map(Map.Entry::getKey);
    }

    private long ageOf(long instant) {
        return Nanos.minus(Nanos.sinceEpoch(now()), instant);
    }

    private Stream<ManagedTask> inEngine() {
        return keys.values().stream().map(KeyTask::task);
    }

    private Instant now() {
        return engine.timebase().clock().instant();
    }
}
