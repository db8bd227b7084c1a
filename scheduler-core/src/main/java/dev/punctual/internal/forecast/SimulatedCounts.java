package dev.punctual.internal.forecast;

import dev.punctual.internal.rules.Ledger;
import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.MissedFires;
import dev.punctual.internal.rules.RecentMisses;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/** What one play has found for one name. */
final class SimulatedCounts {

    /** Blame is looked up for this many losses at most, since it costs more than all else in a step. */
    private static final int LOSSES_BLAMED = 1_000;

    private final String name;
    private final Estimate estimate;
    private final Supplier<List<String>> culprits;
    private final Ledger ledger = new Ledger(this::lost);
    private final RecentMisses misses = new RecentMisses();
    private final Set<String> starvedBy = new LinkedHashSet<>();
    private List<String> worstDelayedBy = List.of();
    private long worstLateness;
    private long starvedLosses;

    /** Takes the means to find who has held up the task that is being settled or started. */
    SimulatedCounts(String name, Estimate estimate, Supplier<List<String>> culprits) {
        this.name = name;
        this.estimate = estimate;
        this.culprits = culprits;
    }

    Ledger ledger() {
        return ledger;
    }

    boolean isStarved() {
        return starvedLosses > 0;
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
                name, ledger.read(), Duration.ofNanos(worstLateness), List.copyOf(blockedBy), estimate, misses.list());
    }

    private void lost(MissedFires loss) {
        boolean isBlamed = loss.reason() == MissReason.STARVED && ++starvedLosses <= LOSSES_BLAMED;
        List<String> blockers = isBlamed ? culprits.get() : List.of();
        starvedBy.addAll(blockers);
        if (misses.size() < RecentMisses.KEPT) {
            misses.add(loss, ledger.started(), blockers);
        }
    }
}
