package dev.punctual.spring.internal.keyed;

import dev.punctual.internal.rules.FireCounts;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.Run;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.keys.KeyTotals;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The least that is remembered of a key that has finished: its instant and its last run. Times are nanoseconds since the
 * epoch.
 *
 * @param start of its last run, or when it finished if it had none
 */
record FinishedKey(long instant, long due, long start, long duration, Rest rest) {

    /**
     * What is the same for nearly all keys, which therefore share it.
     *
     * @param schedule null if that is the key's instant
     * @param outcome null if it never ran
     * @param silentSince null unless its last run failed
     */
    record Rest(
            @Nullable Schedule schedule,
            KeyTotals counts,
            @Nullable Outcome outcome,
            int attempts,
            boolean manual,
            @Nullable Instant silentSince) {}

    private static final KeyTotals ONE_RUN =
            new KeyTotals(1, new FireCounts(1, 1, FireCounts.NONE.missedByReason(), 0, 0, false), 0, 0, 0);
    private static final Rest USUAL = new Rest(null, ONE_RUN, Outcome.SUCCESS, 1, false, null);

    static FinishedKey of(Schedule put, TaskSnapshot key, Instant now) {
        Instant instant = put.repeats()
                ? Instant.EPOCH
                : put.upcomingIfSetAt(0).stream().findFirst().orElse(Instant.EPOCH);
        Schedule schedule = Schedule.onceAt(instant).equals(put) ? null : put;
        KeyTotals counts = KeyTotals.of(key).equals(ONE_RUN) ? ONE_RUN : KeyTotals.of(key);
        if (key.recentRuns().isEmpty()) {
            // It finishes anew at each start, so the present must not count if its fire has long passed.
            long finished = Math.min(Nanos.sinceEpoch(now), put.repeats() ? put.end() : Nanos.sinceEpoch(instant));
            return new FinishedKey(
                    Nanos.sinceEpoch(instant), 0, finished, 0, new Rest(schedule, counts, null, 0, false, null));
        }
        Run run = key.recentRuns().get(key.recentRuns().size() - 1);
        Rest rest = new Rest(schedule, counts, run.outcome(), run.attempts(), run.manual(), key.silentSince());
        return new FinishedKey(
                Nanos.sinceEpoch(instant),
                Nanos.sinceEpoch(run.due()),
                Nanos.sinceEpoch(run.start()),
                Nanos.of(run.duration()),
                rest.equals(USUAL) ? USUAL : rest);
    }

    Schedule schedule() {
        return Objects.requireNonNullElseGet(rest.schedule(), () -> Schedule.onceAt(Nanos.toInstant(instant)));
    }

    /** Returns when it finished. A key that repeats goes on until its {@code ends}, whenever it last ran. */
    long end() {
        Schedule put = rest.schedule();
        return Math.max(start + duration, put != null && put.repeats() && put.end() != Nanos.NEVER ? put.end() : 0);
    }

    TaskSnapshot snapshot(String name, TaskSettings settings, Instant now) {
        Outcome outcome = rest.outcome();
        Run run = outcome == null
                ? null
                : new Run(
                        Nanos.toInstant(due),
                        Nanos.toInstant(start),
                        Duration.ofNanos(duration),
                        outcome,
                        rest.attempts(),
                        rest.manual(),
                        null);
        Instant since = rest.silentSince();
        return DormantKey.snapshotOf(
                name,
                schedule(),
                settings,
                rest.counts(),
                run,
                null,
                since,
                since == null ? Duration.ZERO : Duration.between(since, now));
    }
}
