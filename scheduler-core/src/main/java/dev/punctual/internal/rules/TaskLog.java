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
 * <p>Runs are numbers in a ring, which grows as they come. As objects they would outlive a collection or two, and
 * copying them would cost more than the rest of a run.
 */
public final class TaskLog {

    /** How many runs are kept, and as many stretches and actions. */
    public static final int KEPT = 20;

    private static final Outcome[] OUTCOMES = Outcome.values();

    /** A run is its due instant, its start, its duration, and the rest packed together. */
    private static final int NUMBERS = 4;

    private static final int MANUAL = 1 << 8;
    private static final int ATTEMPTS_SHIFT = 9;

    List<Miss> misses = List.of();
    List<RecordedAction> actions = List.of();

    @Nullable
    Failure lastError;

    private long[] runs = {};
    private @Nullable String @Nullable [] replicas;
    private int runCount;
    private int nextRun;

    /** Keeps what the entry tells, if it is of a kind that is kept. */
    public void add(LogEntry entry) {
        if (entry instanceof LogEntry.Ended ended) {
            addRun(ended);
        } else if (entry instanceof LogEntry.AttemptFailed failed) {
            lastError = failed.failure();
        } else if (entry instanceof LogEntry.EndedByFault ended) {
            lastError = ended.fault();
        } else if (entry instanceof LogEntry.Steered steered) {
            actions = withLatest(actions, steered.action());
        } else if (entry instanceof LogEntry.Missed missed) {
            addStretch(missed.stretch());
        }
    }

    public @Nullable Miss latestStretch() {
        return misses.isEmpty() ? null : misses.get(misses.size() - 1);
    }

    /** Returns the last runs, oldest first. */
    public List<Run> runs() {
        List<Run> all = new ArrayList<>(runCount);
        for (int age = runCount; age > 0; age--) {
            int slot = Math.floorMod(nextRun - age, KEPT);
            int at = slot * NUMBERS;
            long rest = runs[at + 3];
            all.add(new Run(
                    Nanos.toInstant(runs[at]),
                    Nanos.toInstant(runs[at + 1]),
                    Duration.ofNanos(runs[at + 2]),
                    OUTCOMES[(int) rest & (MANUAL - 1)],
                    (int) (rest >> ATTEMPTS_SHIFT),
                    (rest & MANUAL) != 0,
                    replicas == null ? null : replicas[slot]));
        }
        return Collections.unmodifiableList(all);
    }

    /** Adds a stretch, in place of an earlier reading of it. */
    void addStretch(Miss stretch) {
        boolean replaces = !misses.isEmpty() && HistoryStretches.same(misses.get(misses.size() - 1), stretch);
        misses = withLatest(replaces ? misses.subList(0, misses.size() - 1) : misses, stretch);
    }

    private void addRun(LogEntry.Ended run) {
        int at = nextRun * NUMBERS;
        if (at == runs.length) {
            runs = Arrays.copyOf(runs, Math.min(KEPT * NUMBERS, Math.max(NUMBERS, 4 * at)));
        }
        if (replicas == null && run.replica() != null) {
            replicas = new String[KEPT];
        }
        if (replicas != null) {
            replicas[nextRun] = run.replica();
        }
        runs[at] = run.due();
        runs[at + 1] = run.start();
        runs[at + 2] = run.duration();
        runs[at + 3] = (long) run.attempts() << ATTEMPTS_SHIFT
                | (run.manual() ? MANUAL : 0)
                | run.outcome().ordinal();
        nextRun = nextRun + 1 == KEPT ? 0 : nextRun + 1;
        runCount = Math.min(KEPT, runCount + 1);
    }

    private static <T> List<T> withLatest(List<T> earlier, T latest) {
        List<T> all = new ArrayList<>(earlier.subList(Math.max(0, earlier.size() + 1 - KEPT), earlier.size()));
        all.add(latest);
        return List.copyOf(all);
    }
}
