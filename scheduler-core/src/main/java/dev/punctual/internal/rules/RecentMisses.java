package dev.punctual.internal.rules;

import dev.punctual.internal.rules.TaskSnapshot.Miss;
import dev.punctual.internal.time.Nanos;
import java.util.List;

/** The latest stretches of missed fires. Losses for one reason with no run between them are one. Not thread-safe. */
public final class RecentMisses {

    /** How many stretches are kept. */
    public static final int KEPT = 20;

    /** Oldest first. */
    List<Miss> stretches = List.of();

    /** How many fires had started by the latest loss. */
    long startedAtLatest = -1;

    RecentMisses() {}

    /**
     * Adds a loss, and returns its stretch.
     *
     * @param started how many of the task's fires had started by then
     */
    Miss add(MissedFires lost, long started, List<String> culprits) {
        Miss latest = stretches.isEmpty() ? null : stretches.get(stretches.size() - 1);
        Miss earlier = latest != null && latest.reason() == lost.reason() && started == startedAtLatest ? latest : null;
        Miss stretch = new Miss(
                earlier == null ? Nanos.toInstant(lost.first()) : earlier.first(),
                Nanos.toInstant(lost.last()),
                earlier == null ? lost.count() : earlier.count() + lost.count(),
                lost.reason(),
                earlier == null || !culprits.isEmpty() ? culprits : earlier.blockedBy());
        stretches = TaskRecord.withLatest(
                earlier == null ? stretches : stretches.subList(0, stretches.size() - 1), stretch, KEPT);
        startedAtLatest = started;
        return stretch;
    }
}
