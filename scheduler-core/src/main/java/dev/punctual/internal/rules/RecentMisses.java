package dev.punctual.internal.rules;

import dev.punctual.internal.rules.TaskSnapshot.Miss;
import dev.punctual.internal.time.Nanos;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** The latest stretches of missed fires. Losses for one reason with no run between them are one. Not thread-safe. */
public final class RecentMisses {

    /** How many stretches are kept. */
    public static final int KEPT = 20;

    private final Deque<Miss> stretches = new ArrayDeque<>(0);
    private long startedAtLatest = -1;

    public RecentMisses() {}

    /** Goes on from what {@link #list()} and {@link #startedAtLatest()} once gave. */
    public RecentMisses(List<Miss> earlier, long startedAtLatest) {
        this.stretches.addAll(earlier);
        this.startedAtLatest = startedAtLatest;
    }

    /**
     * Adds a loss.
     *
     * @param started how many of the task's fires had started by then
     */
    public void add(MissedFires loss, long started, List<String> culprits) {
        Miss latest = stretches.peekLast();
        boolean continues = latest != null && latest.reason() == loss.reason() && started == startedAtLatest;
        if (continues) {
            stretches.removeLast();
        } else if (stretches.size() == KEPT) {
            stretches.removeFirst();
        }
        Miss earlier = continues ? latest : null;
        stretches.addLast(new Miss(
                earlier == null ? Nanos.toInstant(loss.first()) : earlier.first(),
                Nanos.toInstant(loss.last()),
                earlier == null ? loss.count() : earlier.count() + loss.count(),
                loss.reason(),
                culprits));
        startedAtLatest = started;
    }

    /** Returns how many fires had started by the latest loss. */
    public long startedAtLatest() {
        return startedAtLatest;
    }

    public int size() {
        return stretches.size();
    }

    /** Returns the stretches, oldest first. */
    public List<Miss> list() {
        return List.copyOf(stretches);
    }
}
