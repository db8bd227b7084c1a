package dev.punctual.internal.forecast;

import dev.punctual.internal.engine.Placement;
import dev.punctual.internal.rules.FireCounts;
import dev.punctual.internal.rules.LogEntry;
import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.TaskLog;
import dev.punctual.internal.rules.TaskRecord;
import dev.punctual.internal.rules.TaskSettings.GroupName;
import dev.punctual.internal.rules.TaskSnapshot.Miss;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** What one simulation has found for one name. */
final class SimulatedCounts {

    private static final MissReason[] REASONS = MissReason.values();

    // Places in the totals, after the missed fires of each reason.
    private static final int STARTED = REASONS.length;
    private static final int STARVED_LOSSES = STARTED + 1;
    private static final int LISTED_LOSSES = STARTED + 2;
    private static final int DUE_IN_SKIPPED_STRETCHES = STARTED + 3;

    final String name;
    final Estimate estimate;
    final TaskRecord record;

    /** The attempts that were simulated, not skipped. */
    long simulated;

    private final Placement placement;
    private final int blameLimit;

    /** Unlike the record's ledger, these include the skipped stretches. */
    private final long[] totals = new long[DUE_IN_SKIPPED_STRETCHES + 1];

    private final List<Miss> firstMisses = new ArrayList<>();
    private final Set<String> starvedBy = new LinkedHashSet<>();
    private List<String> worstDelayedBy = List.of();
    private long worstLateness;
    private long blamedLateness;
    private long latenessRecords;
    private long stretches;

    /** The group for want of whose places it has lost a fire. */
    @Nullable
    GroupName starvedInGroup;

    boolean hasLackedThread;

    /**
     * Makes empty counts.
     *
     * @param blameLimit for how many losses to ask who has held the task up, since it costs more than all else in a step
     */
    SimulatedCounts(String name, Estimate estimate, Placement placement, int blameLimit, Moment now) {
        this.name = name;
        this.estimate = estimate;
        this.placement = placement;
        this.blameLimit = blameLimit;
        this.record = new TaskRecord(name, now);
    }

    /** Takes a loss to starvation, and returns who is to blame. */
    List<String> starved(long from, LongFunction<List<String>> culprits) {
        List<String> blockers = ++totals[STARVED_LOSSES] <= blameLimit ? culprits.apply(from) : List.of();
        starvedBy.addAll(blockers);
        return blockers;
    }

    /** Takes a run's lateness. Past the limit, blame is looked up only each time that the worst has doubled. */
    void late(long lateness, long since, LongFunction<List<String>> culprits) {
        if (lateness > worstLateness) {
            worstLateness = lateness;
            if (++latenessRecords <= blameLimit || lateness / 2 >= blamedLateness) {
                blamedLateness = lateness;
                worstDelayedBy = culprits.apply(since);
            }
        }
    }

    long[] totals() {
        long[] copy = totals.clone();
        copy[DUE_IN_SKIPPED_STRETCHES] += record.due();
        return copy;
    }

    /** Says whether the list of the first misses has changed, which multiplying totals cannot reproduce. */
    boolean hasListedSince(long[] earlier) {
        return totals[LISTED_LOSSES] != earlier[LISTED_LOSSES];
    }

    /** Counts what has happened since the earlier totals so many more times. */
    void repeatSince(long[] earlier, long times) {
        long[] present = totals();
        for (int index = 0; index < totals.length; index++) {
            totals[index] += (present[index] - earlier[index]) * times;
        }
    }

    Forecast.Task result() {
        Set<String> blockedBy = new LinkedHashSet<>(starvedBy);
        blockedBy.addAll(worstDelayedBy);
        return new Forecast.Task(
                name,
                placement,
                fires(),
                Duration.ofNanos(worstLateness),
                List.copyOf(blockedBy),
                estimate,
                List.copyOf(firstMisses),
                hasLackedThread ? null : starvedInGroup);
    }

    private FireCounts fires() {
        FireCounts ledger = record.fires();
        return new FireCounts(
                ledger.due() + totals[DUE_IN_SKIPPED_STRETCHES],
                totals[STARTED],
                MissReason.each(reason -> totals[reason.ordinal()]),
                ledger.skipped(),
                ledger.waiting(),
                ledger.missedIsLowerBound());
    }

    void add(LogEntry event) {
        if (event instanceof LogEntry.Started started && started.isFire()) {
            totals[STARTED]++;
        } else if (event instanceof LogEntry.Missed missed) {
            totals[missed.stretch().reason().ordinal()] += missed.count();
            stretches += missed.beginsStretch() ? 1 : 0;
            if (stretches <= TaskLog.KEPT) {
                totals[LISTED_LOSSES]++;
                firstMisses.subList((int) stretches - 1, firstMisses.size()).clear();
                firstMisses.add(missed.stretch());
            }
        }
    }
}
