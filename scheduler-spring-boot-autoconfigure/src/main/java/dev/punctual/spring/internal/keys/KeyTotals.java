package dev.punctual.spring.internal.keys;

import dev.punctual.internal.rules.FireCounts;
import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.Setbacks;
import dev.punctual.internal.rules.TaskLog;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskSnapshot.LastSuccess;
import dev.punctual.internal.rules.TaskSnapshot.Miss;
import dev.punctual.internal.rules.TaskSnapshot.Pause;
import dev.punctual.internal.rules.TaskSnapshot.Run;
import dev.punctual.internal.rules.TaskSnapshot.Running;
import dev.punctual.internal.rules.TaskSnapshot.State;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The sums over a method's keys, from which its one row in the views is made. */
public record KeyTotals(long keys, FireCounts fires, long manualRuns, long retries, long lockedOut) {

    public static final KeyTotals NONE = new KeyTotals(0, FireCounts.NONE, 0, 0, 0);

    public static KeyTotals of(TaskSnapshot key) {
        return new KeyTotals(1, key.fires(), key.manualRuns(), key.retries(), key.lockedOut());
    }

    public KeyTotals plus(KeyTotals other) {
        return new KeyTotals(
                keys + other.keys,
                fires.plus(other.fires),
                manualRuns + other.manualRuns,
                retries + other.retries,
                lockedOut + other.lockedOut);
    }

    public KeyTotals minus(KeyTotals other) {
        FireCounts gone = other.fires;
        FireCounts left = new FireCounts(
                fires.due() - gone.due(),
                fires.started() - gone.started(),
                MissReason.each(reason -> fires.missed(reason) - gone.missed(reason)),
                fires.skipped() - gone.skipped(),
                fires.waiting() - gone.waiting(),
                fires.missedIsLowerBound());
        return new KeyTotals(
                keys - other.keys,
                left,
                manualRuns - other.manualRuns,
                retries - other.retries,
                lockedOut - other.lockedOut);
    }

    /**
     * Returns the method's row.
     *
     * @param shown all keys, or at least the most silent, the worst and the next to fire
     * @param furtherRuns of any keys, shown or not
     */
    public TaskSnapshot snapshot(
            String method,
            TaskSettings settings,
            List<TaskSnapshot> shown,
            List<Run> furtherRuns,
            @Nullable Pause paused) {
        Running running = first(shown, TaskSnapshot::running, Comparator.comparing(Running::start));
        Instant waitingSince = first(shown, TaskSnapshot::waitingSince, Comparator.naturalOrder());
        TaskSnapshot mostSilent = shown.stream()
                .filter(key -> key.silentSince() != null && settings.enabled())
                .max(Comparator.comparing(TaskSnapshot::silence))
                .orElse(null);
        State idle = settings.enabled() ? State.SCHEDULED : State.DISABLED;
        State unpaused = waitingSince == null ? idle : State.WAITING;
        State notRunning = paused != null && settings.enabled() ? State.PAUSED : unpaused;
        List<Run> runs = latest(
                Stream.concat(
                        shown.stream().flatMap(key -> key.recentRuns().stream()),
                        furtherRuns.stream()
                                .filter(run -> shown.stream()
                                        .noneMatch(key -> key.recentRuns().contains(run)))),
                Run::start);
        return new TaskSnapshot(
                method,
                Schedule.NONE,
                false,
                running == null ? notRunning : State.RUNNING,
                settings,
                fires,
                manualRuns,
                retries,
                lockedOut,
                shown.stream()
                        .flatMap(key -> key.blockedBy().stream())
                        .distinct()
                        .limit(TaskLog.KEPT)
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
                paused,
                0,
                runs,
                latest(shown.stream().flatMap(key -> key.recentMisses().stream()), Miss::last),
                List.of(),
                waitingSince,
                first(shown, TaskSnapshot::nextFire, Comparator.naturalOrder()),
                mostSilent == null ? Duration.ZERO : mostSilent.silence(),
                mostSilent != null && mostSilent.silenceExceeded(),
                mostSilent == null ? null : mostSilent.silentSince(),
                shown.stream().anyMatch(TaskSnapshot::lastRunFailed),
                false,
                Setbacks.NONE);
    }

    private static <T> @Nullable T first(
            List<TaskSnapshot> keys, Function<TaskSnapshot, @Nullable T> part, Comparator<T> order) {
        return keys.stream().map(part).filter(Objects::nonNull).min(order).orElse(null);
    }

    private static <T> List<T> latest(Stream<T> parts, Function<T, Instant> time) {
        List<T> all = parts.sorted(Comparator.comparing(time)).toList();
        return List.copyOf(all.subList(Math.max(0, all.size() - TaskLog.KEPT), all.size()));
    }
}
