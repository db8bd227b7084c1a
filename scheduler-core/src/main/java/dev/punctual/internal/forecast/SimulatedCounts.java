package dev.punctual.internal.forecast;

import dev.punctual.internal.engine.Placement;
import dev.punctual.internal.rules.Contention;
import dev.punctual.internal.rules.Fires;
import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.RecentMisses;
import dev.punctual.internal.rules.TaskEvent;
import dev.punctual.internal.rules.TaskRecord;
import dev.punctual.internal.rules.TaskSnapshot.Miss;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/** What one simulation has found for one name. */
final class SimulatedCounts implements Contention {

    private static final MissReason[] REASONS = MissReason.values();

    // Places in the totals, after the missed fires of each reason.
    private static final int STARTED = REASONS.length;
    private static final int STARVED_LOSSES = STARTED + 1;
    private static final int LISTED_LOSSES = STARTED + 2;

    final String name;
    final Estimate estimate;
    final TaskRecord record;

    /** The attempts that were simulated, not skipped. */
    long simulated;

    private final Supplier<List<String>> culprits;
    private final int blameLimit;

    /** Unlike the record's ledger, these include the skipped stretches. */
    private final long[] totals = new long[LISTED_LOSSES + 1];

    private final List<Miss> firstMisses = new ArrayList<>();
    private final Set<String> starvedBy = new LinkedHashSet<>();
    private List<String> worstDelayedBy = List.of();
    private long worstLateness;
    private long blamedLateness;
    private long latenessRecords;
    private long stretches;

    /**
     * Makes empty counts.
     *
     * @param culprits finds who has held up the task that is being settled or started
     * @param blameLimit for how many losses to ask that, since it costs more than all else in a step
     */
    SimulatedCounts(String name, Estimate estimate, Supplier<List<String>> culprits, int blameLimit, Moment now) {
        this.name = name;
        this.estimate = estimate;
        this.culprits = culprits;
        this.blameLimit = blameLimit;
        this.record = new TaskRecord(name, this::accept, now);
    }

    boolean isStarved() {
        return totals[STARVED_LOSSES] > 0;
    }

    @Override
    public List<String> blockers() {
        List<String> blockers = ++totals[STARVED_LOSSES] <= blameLimit ? culprits.get() : List.of();
        starvedBy.addAll(blockers);
        return blockers;
    }

    /** Takes a run's lateness. Past the limit, blame is looked up only each time that the worst has doubled. */
    void late(long lateness) {
        if (lateness > worstLateness) {
            worstLateness = lateness;
            if (++latenessRecords <= blameLimit || lateness / 2 >= blamedLateness) {
                blamedLateness = lateness;
                worstDelayedBy = culprits.get();
            }
        }
    }

    long[] totals() {
        return totals.clone();
    }

    /** Says whether the list of the first misses has changed, which multiplying totals cannot reproduce. */
    boolean hasListedSince(long[] earlier) {
        return totals[LISTED_LOSSES] != earlier[LISTED_LOSSES];
    }

    /** Counts what has happened since the earlier totals so many more times. */
    void repeatSince(long[] earlier, long times) {
        for (int index = 0; index < totals.length; index++) {
            totals[index] += (totals[index] - earlier[index]) * times;
        }
    }

    Forecast.Task result(Placement placement) {
        Set<String> blockedBy = new LinkedHashSet<>(starvedBy);
        blockedBy.addAll(worstDelayedBy);
        return new Forecast.Task(
                name,
                placement,
                fires(),
                Duration.ofNanos(worstLateness),
                List.copyOf(blockedBy),
                estimate,
                List.copyOf(firstMisses));
    }

    private Fires fires() {
        Fires ledger = record.fires();
        long due = totals[STARTED] + ledger.skipped() + ledger.waiting();
        Map<MissReason, Long> missed = new EnumMap<>(MissReason.class);
        for (MissReason reason : REASONS) {
            missed.put(reason, totals[reason.ordinal()]);
            due += totals[reason.ordinal()];
        }
        return new Fires(
                due,
                totals[STARTED],
                Collections.unmodifiableMap(missed),
                ledger.skipped(),
                ledger.waiting(),
                ledger.missedIsLowerBound());
    }

    private void accept(TaskEvent event) {
        if (event instanceof TaskEvent.Started started && started.lateness() != TaskEvent.Started.NO_FIRE) {
            totals[STARTED]++;
        } else if (event instanceof TaskEvent.Missed missed) {
            totals[missed.fires().reason().ordinal()] += missed.fires().count();
            stretches += missed.beginsStretch() ? 1 : 0;
            if (stretches <= RecentMisses.KEPT) {
                totals[LISTED_LOSSES]++;
                firstMisses.subList((int) stretches - 1, firstMisses.size()).clear();
                firstMisses.add(missed.stretch());
            }
        }
    }
}
