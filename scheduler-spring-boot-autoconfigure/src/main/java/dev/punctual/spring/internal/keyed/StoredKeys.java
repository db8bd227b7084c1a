package dev.punctual.spring.internal.keyed;

import dev.punctual.internal.engine.StateStore;
import dev.punctual.internal.rules.Dates;
import dev.punctual.internal.rules.LogCodec;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.Setbacks;
import dev.punctual.internal.rules.StateCodec;
import dev.punctual.internal.rules.TaskHistory;
import dev.punctual.internal.rules.TaskLog;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cron.Crons;
import dev.punctual.spring.internal.keys.KeyedSpec;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.stream.Stream;

/** Reads one method's keys from a store, and sorts them by what is to become of them. For one thread. */
final class StoredKeys {

    private record Finished(String key, FinishedKey finished, TaskHistory history) {}

    private static final Comparator<Finished> OLDEST_FIRST =
            Comparator.comparingLong(key -> key.finished().end());

    /** The keys that are to be tasks again, with their schedules. */
    final Map<String, Schedule> toSchedule = new LinkedHashMap<>();

    /** By their full names. */
    final Map<String, RuntimeException> damaged;

    /** Of those that have finished. */
    Setbacks setbacks = Setbacks.NONE;

    private final KeyedSpec method;
    private final StateStore store;
    private final FinishedKeys finished;
    private final Instant now;
    private final Queue<Finished> latestSuccesses = new PriorityQueue<>(OLDEST_FIRST);
    private final Queue<Finished> latestFailures = new PriorityQueue<>(OLDEST_FIRST);
    private final List<Map.Entry<String, FinishedKey>> older = new ArrayList<>();

    /** Adds the keys that finished long ago to those given. */
    StoredKeys(KeyedSpec method, StateStore store, FinishedKeys finished, Instant now) {
        this.method = method;
        this.store = store;
        this.finished = finished;
        this.now = now;
        this.damaged = store.loadKeys(method.name(), this::read);
        older.sort(Comparator.comparingLong(key -> key.getValue().end()));
        older.forEach(key -> finished.addReduced(key.getKey(), key.getValue()));
        Stream.concat(latestSuccesses.stream(), latestFailures.stream())
                .sorted(OLDEST_FIRST)
                .forEach(key -> toSchedule.put(key.key(), key.finished().schedule()));
    }

    private void read(String name, StateStore.Saved saved) {
        TaskState state =
                store.codec().read(saved.state(), new StateCodec.Opener(name, method.declaration(), 0, Moment::at));
        Schedule schedule = Crons.under(
                state.declaration().schedule().inheriting(Dates.UNSET),
                method.declaration().settings().dst());
        if (!state.isOver(true) || state.record().isPaused() || method.hasInstantToCome(schedule, now)) {
            toSchedule.put(method.keyOf(name), schedule);
            return;
        }
        TaskSnapshot last = TaskSnapshot.of(
                List.of(state),
                LogCodec.read(saved.log(), new TaskLog()),
                List.of(),
                state.now().nanos());
        setbacks = setbacks.plus(last.setbacks());
        Queue<Finished> latest = last.lastRunFailed() ? latestFailures : latestSuccesses;
        latest.add(new Finished(
                method.keyOf(name),
                FinishedKey.of(schedule, last, Nanos.toInstant(state.now().wall())),
                saved.history()));
        if (latest.size() > FinishedKeys.MOST_WHOLE) {
            Finished oldest = latest.remove();
            older.add(Map.entry(oldest.key(), oldest.finished()));
            finished.addHistory(oldest.history(), now);
        }
    }
}
