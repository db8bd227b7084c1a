package dev.punctual.internal.forecast;

import dev.punctual.internal.rules.Contention;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.RecentMisses;
import dev.punctual.internal.rules.TaskEvent;
import dev.punctual.internal.rules.TaskRecord;
import dev.punctual.internal.rules.TaskSnapshot.Miss;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/** What one simulation has found for one name. */
final class SimulatedCounts implements Contention {

    /** Blame is looked up for this many losses at most, since it costs more than all else in a step. */
    private static final int LOSSES_BLAMED = 1_000;

    private final String name;
    private final Estimate estimate;
    private final Supplier<List<String>> culprits;
    private final TaskRecord record;
    private final List<Miss> firstMisses = new ArrayList<>();
    private final Set<String> starvedBy = new LinkedHashSet<>();
    private List<String> worstDelayedBy = List.of();
    private long worstLateness;
    private long starvedLosses;
    private long stretches;

    /** Takes the means to find who has held up the task that is being settled or started. */
    SimulatedCounts(String name, Estimate estimate, Supplier<List<String>> culprits, Moment now) {
        this.name = name;
        this.estimate = estimate;
        this.culprits = culprits;
        this.record = new TaskRecord(name, this::accept, now);
    }

    TaskRecord record() {
        return record;
    }

    boolean isStarved() {
        return starvedLosses > 0;
    }

    @Override
    public List<String> blockers() {
        List<String> blockers = ++starvedLosses <= LOSSES_BLAMED ? culprits.get() : List.of();
        starvedBy.addAll(blockers);
        return blockers;
    }

    void late(long lateness) {
        if (lateness > worstLateness) {
            worstLateness = lateness;
            worstDelayedBy = culprits.get();
        }
    }

    Forecast.Task result() {
        Set<String> blockedBy = new LinkedHashSet<>(starvedBy);
        blockedBy.addAll(worstDelayedBy);
        return new Forecast.Task(
                name,
                record.fires(),
                Duration.ofNanos(worstLateness),
                List.copyOf(blockedBy),
                estimate,
                List.copyOf(firstMisses));
    }

    private void accept(TaskEvent event) {
        if (event instanceof TaskEvent.Missed missed) {
            stretches += missed.beginsStretch() ? 1 : 0;
            if (stretches <= RecentMisses.KEPT) {
                firstMisses.subList((int) stretches - 1, firstMisses.size()).clear();
                firstMisses.add(missed.stretch());
            }
        }
    }
}
