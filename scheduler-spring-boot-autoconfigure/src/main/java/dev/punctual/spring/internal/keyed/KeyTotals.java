package dev.punctual.spring.internal.keyed;

import dev.punctual.internal.rules.Fires;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskSnapshot.LastSuccess;
import dev.punctual.internal.rules.TaskSnapshot.Miss;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.Run;
import dev.punctual.internal.rules.TaskSnapshot.Running;
import dev.punctual.internal.rules.TaskSnapshot.State;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The sums over a method's keys, from which its one row in the views is made. */
public record KeyTotals(long keys, Fires fires, long manualRuns, long retries, long lockedOut) {

    public static final KeyTotals NONE = new KeyTotals(0, Fires.NONE, 0, 0, 0);

    private static final int RECENT = 20;

    static KeyTotals of(List<TaskSnapshot> keys) {
        return new KeyTotals(
                keys.size(),
                withWaiting(
                        keys.stream().map(TaskSnapshot::fires).reduce(Fires.NONE, Fires::plus),
                        keys.stream().mapToLong(key -> key.fires().waiting()).sum()),
                keys.stream().mapToLong(TaskSnapshot::manualRuns).sum(),
                keys.stream().mapToLong(TaskSnapshot::retries).sum(),
                keys.stream().mapToLong(TaskSnapshot::lockedOut).sum());
    }

    /** Ranks a key, silence aside: the higher, the worse. A failed last run, then missed fires, then a pause. */
    public static long troubleOf(TaskSnapshot key) {
        List<Run> runs = key.recentRuns();
        if (key.endedBy() != null
                || (!runs.isEmpty() && runs.get(runs.size() - 1).outcome() != Outcome.SUCCESS)) {
            return Long.MAX_VALUE;
        }
        return key.state() == State.FINISHED ? -1 : 2 * key.fires().missed() + (key.paused() == null ? 0 : 1);
    }

    /** Says whether a key's silence counts against its method. That of a paused or finished key does not. */
    public static boolean owesSuccess(TaskSnapshot key) {
        return key.paused() == null
                && key.state() != State.DISABLED
                && (key.state() != State.FINISHED || key.endedBy() != null);
    }

    /**
     * Returns the method's row.
     *
     * @param shown all keys, or at least the most silent and the next to fire
     */
    public TaskSnapshot snapshot(KeyedSpec method, List<TaskSnapshot> shown) {
        Running running = first(shown, TaskSnapshot::running, Comparator.comparing(Running::start));
        Instant waitingSince = first(shown, TaskSnapshot::waitingSince, Comparator.naturalOrder());
        Duration silence =
                first(shown, key -> owesSuccess(key) ? key.silence() : null, Comparator.<Duration>reverseOrder());
        State idle = method.settings().enabled() ? State.SCHEDULED : State.DISABLED;
        State notRunning = waitingSince == null ? idle : State.WAITING;
        return new TaskSnapshot(
                method.name(),
                new Schedule.None(),
                false,
                running == null ? notRunning : State.RUNNING,
                method.settings(),
                fires,
                manualRuns,
                retries,
                lockedOut,
                shown.stream()
                        .flatMap(key -> key.blockedBy().stream())
                        .distinct()
                        .limit(RECENT)
                        .toList(),
                first(
                        shown,
                        TaskSnapshot::lastError,
                        Comparator.comparing(Failure::time).reversed()),
                first(shown, TaskSnapshot::endedBy, Comparator.comparing(Failure::time)),
                first(
                        shown,
                        TaskSnapshot::lastSuccess,
                        Comparator.comparing(LastSuccess::end).reversed()),
                running,
                null,
                0,
                latest(shown, TaskSnapshot::recentRuns, Run::start),
                latest(shown, TaskSnapshot::recentMisses, Miss::last),
                List.of(),
                waitingSince,
                first(shown, TaskSnapshot::nextFire, Comparator.naturalOrder()),
                silence == null || idle == State.DISABLED ? Duration.ZERO : silence);
    }

    private static Fires withWaiting(Fires settled, long waiting) {
        return new Fires(
                settled.due() + waiting,
                settled.started(),
                settled.missedByReason(),
                settled.skipped(),
                waiting,
                settled.missedIsLowerBound());
    }

    private static <T> @Nullable T first(
            List<TaskSnapshot> keys, Function<TaskSnapshot, @Nullable T> part, Comparator<T> order) {
        return keys.stream().map(part).filter(Objects::nonNull).min(order).orElse(null);
    }

    private static <T> List<T> latest(
            List<TaskSnapshot> keys, Function<TaskSnapshot, List<T>> part, Function<T, Instant> time) {
        List<T> all = keys.stream()
                .flatMap(key -> part.apply(key).stream())
                .sorted(Comparator.comparing(time))
                .toList();
        return List.copyOf(all.subList(Math.max(0, all.size() - RECENT), all.size()));
    }
}
