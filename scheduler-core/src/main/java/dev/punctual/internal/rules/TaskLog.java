package dev.punctual.internal.rules;

import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskSnapshot.Miss;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.RecordedAction;
import dev.punctual.internal.rules.TaskSnapshot.Run;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The recent past of one task, which is kept beside its state: the last runs, stretches of misses and actions, and the
 * last error. Not thread-safe.
 *
 * <p>Scheduled successes are numbers in a ring, which grows as they come. As objects they would outlive a collection or two, and
 * copying them would cost more than the rest of a run.
 */
public final class TaskLog {

    /** How many scheduled successes are kept, and as many stretches and actions. */
    public static final int KEPT = 20;

    /** How many failed and manual runs are kept. */
    public static final int OTHERS_KEPT = 50;

    /** A run that is not in the ring, and how many had been put there before it. */
    private record Other(Run run, long place) {}

    private static final Outcome[] OUTCOMES = Outcome.values();

    /** A run is its due instant, its start, its duration, and the rest packed together. */
    private static final int NUMBERS = 4;

    private static final int ATTEMPTS_SHIFT = 8;

    List<Miss> misses = List.of();
    List<RecordedAction> actions = List.of();

    @Nullable
    Failure lastError;

    private long[] runs = {};
    private @Nullable String @Nullable [] replicas;
    private @Nullable String @Nullable [] notes;
    private long routineRuns;
    private List<Other> others = List.of();

    /** Keeps what the entry tells, if it is of a kind that is kept. */
    public void add(LogEntry entry) {
        if (entry instanceof LogEntry.Ended ended) {
            if (Run.isRoutine(ended.outcome(), ended.manual())) {
                addRoutine(ended);
            } else {
                add(ended.run());
            }
        } else if (entry instanceof LogEntry.AttemptFailed failed) {
            lastError = failed.failure();
        } else if (entry instanceof LogEntry.EndedByFault ended) {
            lastError = ended.fault();
        } else if (entry instanceof LogEntry.Steered steered) {
            actions = withLatest(actions, steered.action(), KEPT);
        } else if (entry instanceof LogEntry.Missed missed) {
            addStretch(missed.stretch());
        }
    }

    /** Returns the median length of the runs, or null. Those with retries or a crash say little, as they include waits. */
    public static @Nullable Duration usualDuration(List<Run> runs) {
        List<Duration> lengths = runs.stream()
                .filter(run -> run.attempts() == 1 && run.outcome() != Outcome.CRASHED)
                .map(Run::duration)
                .sorted()
                .toList();
        return lengths.isEmpty() ? null : lengths.get(lengths.size() / 2);
    }

    /** Returns the last stretches of misses, oldest first. */
    public List<Miss> misses() {
        return misses;
    }

    public @Nullable Miss latestStretch() {
        return misses.isEmpty() ? null : misses.get(misses.size() - 1);
    }

    /** Returns the last {@value #KEPT} runs of any kind, oldest first. */
    public List<Run> runs() {
        List<Run> all = allRuns();
        return all.subList(Math.max(0, all.size() - KEPT), all.size());
    }

    /** Returns every run that is kept, in the order in which they ended. */
    public List<Run> allRuns() {
        List<Run> all = new ArrayList<>();
        long place = Math.max(0, routineRuns - KEPT);
        for (Other other : others) {
            while (place < other.place()) {
                all.add(routineAt(place++));
            }
            all.add(other.run());
        }
        while (place < routineRuns) {
            all.add(routineAt(place++));
        }
        return Collections.unmodifiableList(all);
    }

    void add(Run run) {
        if (run.isRoutine()) {
            long start = Nanos.sinceEpoch(run.start());
            long duration = Nanos.of(run.duration());
            addRoutine(new LogEntry.Ended(
                    start + duration,
                    Nanos.sinceEpoch(run.due()),
                    start,
                    duration,
                    run.outcome(),
                    run.attempts(),
                    false,
                    run.replica(),
                    null,
                    run.note(),
                    null));
        } else {
            others = withLatest(others, new Other(run, routineRuns), OTHERS_KEPT);
        }
    }

    /** Adds a stretch, in place of an earlier reading of it. */
    void addStretch(Miss stretch) {
        boolean replaces = !misses.isEmpty() && HistoryStretches.same(misses.get(misses.size() - 1), stretch);
        misses = withLatest(replaces ? misses.subList(0, misses.size() - 1) : misses, stretch, KEPT);
    }

    private Run routineAt(long place) {
        int slot = (int) (place % KEPT);
        int at = slot * NUMBERS;
        long rest = runs[at + 3];
        return new Run(
                Nanos.toInstant(runs[at]),
                Nanos.toInstant(runs[at + 1]),
                Duration.ofNanos(runs[at + 2]),
                OUTCOMES[(byte) rest],
                (int) (rest >> ATTEMPTS_SHIFT),
                false,
                replicas == null ? null : replicas[slot],
                notes == null ? null : notes[slot],
                null,
                null);
    }

    private void addRoutine(LogEntry.Ended run) {
        int slot = (int) (routineRuns % KEPT);
        int at = slot * NUMBERS;
        if (at == runs.length) {
            runs = Arrays.copyOf(runs, Math.min(KEPT * NUMBERS, Math.max(NUMBERS, 4 * at)));
        }
        if (replicas != null || run.replica() != null) {
            replicas = with(replicas, slot, run.replica());
        }
        if (notes != null || run.note() != null) {
            notes = with(notes, slot, run.note());
        }
        runs[at] = run.due();
        runs[at + 1] = run.start();
        runs[at + 2] = run.duration();
        runs[at + 3] = (long) run.attempts() << ATTEMPTS_SHIFT | run.outcome().ordinal();
        routineRuns++;
    }

    private static @Nullable String[] with(@Nullable String @Nullable [] texts, int slot, @Nullable String text) {
        @Nullable String[] all = texts == null ? new String[KEPT] : texts;
        all[slot] = text;
        return all;
    }

    private static <T> List<T> withLatest(List<T> earlier, T latest, int kept) {
        List<T> all = new ArrayList<>(earlier.subList(Math.max(0, earlier.size() + 1 - kept), earlier.size()));
        all.add(latest);
        return List.copyOf(all);
    }
}
