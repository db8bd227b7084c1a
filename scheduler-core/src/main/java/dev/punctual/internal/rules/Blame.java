package dev.punctual.internal.rules;

import dev.punctual.internal.time.Nanos;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Who holds the threads of one pool, and who held them lately. Long holds are remembered apart from short ones, so that
 * the crowd of quick runs behind a blocker does not push the blocker out of memory. Times are monotonic. Not
 * thread-safe.
 *
 * @param <T> what the caller knows a running task by
 */
public final class Blame<T> {

    private static final int REMEMBERED = 64;
    private static final long LONG_HOLD = Nanos.SECOND / 10;
    private static final int MOST_CULPRITS = 5;

    /** A task shares the blame if it held a thread for at least this fraction of the time that the worst did. */
    private static final int SMALLEST_SHARE_INVERSE = 4;

    /** One stay of a task on a thread. */
    public static final class Hold<T> {
        private final String name;
        private final long start;
        private long end = Nanos.NEVER;
        private @Nullable T holder;

        // Its neighbours among the holds that have not ended.
        private @Nullable Hold<T> older;
        private @Nullable Hold<T> newer;

        private Hold(String name, T holder, long start) {
            this.holder = holder;
            this.name = name;
            this.start = start;
        }
    }

    // The holds that have not ended are linked to each other, since a set would hash twice in every run.
    private @Nullable Hold<T> oldest;
    private @Nullable Hold<T> newest;

    private final Deque<Hold<T>> longHolds = new ArrayDeque<>();
    private final Deque<Hold<T>> shortHolds = new ArrayDeque<>();

    public Hold<T> take(String name, T holder, long now) {
        Hold<T> hold = new Hold<>(name, holder, now);
        hold.older = newest;
        if (newest == null) {
            oldest = hold;
        } else {
            newest.newer = hold;
        }
        newest = hold;
        return hold;
    }

    public void release(Hold<T> hold, long now) {
        if (hold.holder == null) {
            return;
        }
        hold.end = now;
        hold.holder = null;
        unlink(hold);
        Deque<Hold<T>> history = now - hold.start >= LONG_HOLD ? longHolds : shortHolds;
        if (history.size() == REMEMBERED) {
            history.removeFirst();
        }
        history.addLast(hold);
    }

    /** Returns whoever has held a thread for longest, of those that hold one now. */
    public @Nullable T longestHolder() {
        return oldest == null ? null : oldest.holder;
    }

    /** Returns the name of whoever last left a thread after a short stay. */
    public @Nullable String lastBriefHolder() {
        return shortHolds.isEmpty() ? null : shortHolds.getLast().name;
    }

    /** Returns the tasks that held threads for the most of a time in which the victim waited, the worst first. */
    public List<String> culprits(String victim, long from, long to) {
        Map<String, Long> held = new HashMap<>();
        // The oldest holds have the most to answer for. Weighing all would cost each victim a pass over a large pool.
        List<Hold<T>> current = new ArrayList<>();
        for (Hold<T> hold = oldest; hold != null && current.size() < REMEMBERED; hold = hold.newer) {
            if (!hold.name.equals(victim)) {
                current.add(hold);
            }
        }
        Stream.of(current, longHolds, shortHolds).forEach(holds -> {
            for (Hold<T> hold : holds) {
                long overlap = Math.min(hold.end, to) - Math.max(hold.start, from);
                if (overlap > 0 && !hold.name.equals(victim)) {
                    held.merge(hold.name, overlap, Nanos::plus);
                }
            }
        });
        long worst = held.values().stream().mapToLong(Long::longValue).max().orElse(0);
        return held.entrySet().stream()
                .filter(entry -> entry.getValue() >= worst / SMALLEST_SHARE_INVERSE)
                .sorted(Map.Entry.<String, Long>comparingByValue(Comparator.reverseOrder())
                        .thenComparing(Map.Entry.comparingByKey()))
                .limit(MOST_CULPRITS)
                .map(Map.Entry::getKey)
                .toList();
    }

    private void unlink(Hold<T> hold) {
        if (hold.older == null) {
            oldest = hold.newer;
        } else {
            hold.older.newer = hold.newer;
        }
        if (hold.newer == null) {
            newest = hold.older;
        } else {
            hold.newer.older = hold.older;
        }
        hold.older = null;
        hold.newer = null;
    }
}
