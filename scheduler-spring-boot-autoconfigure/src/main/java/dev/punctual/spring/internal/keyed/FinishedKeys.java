package dev.punctual.spring.internal.keyed;

import dev.punctual.internal.rules.TaskHistory;
import dev.punctual.spring.internal.keys.KeyTotals;
import java.time.Instant;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The keys of one method that have finished, oldest first. The latest are still tasks of the engine, and the others are
 * no more than a {@link FinishedKey}. Failures are kept apart, so that no flood of successes pushes out their errors. This
 * object's lock is a leaf.
 */
final class FinishedKeys {

    static final int MOST_REMEMBERED = 100_000;

    /** How many successes stay tasks of the engine, and as many failures. */
    static final int MOST_WHOLE = 1_000;

    private record Silent(Instant since, String key) {}

    // The keys that are still tasks, and when each finished.
    private final Map<String, Long> succeeded = new LinkedHashMap<>();
    private final Map<String, Long> failed = new LinkedHashMap<>();

    private final Map<String, FinishedKey> reduced = new LinkedHashMap<>();
    private final NavigableSet<Silent> silent =
            new TreeSet<>(Comparator.comparing(Silent::since).thenComparing(Silent::key));

    // What the reduced keys have done, those that are forgotten by now included.
    private KeyTotals totals = KeyTotals.NONE;
    private final TaskHistory history = new TaskHistory();

    /** Adds a key that is still a task, and returns the oldest of its kind if that is now one too many. */
    synchronized Optional<String> addWhole(String key, FinishedKey finished) {
        Map<String, Long> kind = finished.rest().silentSince() == null ? succeeded : failed;
        kind.putIfAbsent(key, finished.end());
        return kind.size() > MOST_WHOLE ? Optional.of(kind.keySet().iterator().next()) : Optional.empty();
    }

    synchronized void addReduced(String key, FinishedKey finished) {
        remove(key);
        reduced.put(key, finished);
        totals = totals.plus(finished.rest().counts());
        if (finished.rest().silentSince() != null) {
            silent.add(new Silent(finished.rest().silentSince(), key));
        }
    }

    synchronized void addHistory(TaskHistory ofOneKey, Instant now) {
        history.addAll(ofOneKey, now);
    }

    /** Takes out a key that is removed or put again, and its counts with it. */
    synchronized void remove(String key) {
        FinishedKey gone = forget(key);
        totals = gone == null ? totals : totals.minus(gone.rest().counts());
    }

    /** Takes out a key, but leaves its counts in the totals. */
    synchronized @Nullable FinishedKey forget(String key) {
        succeeded.remove(key);
        failed.remove(key);
        FinishedKey gone = reduced.remove(key);
        if (gone != null && gone.rest().silentSince() != null) {
            silent.remove(new Silent(gone.rest().silentSince(), key));
        }
        return gone;
    }

    /** Returns the oldest reduced key, if too many are remembered. */
    synchronized Optional<String> oneTooMany() {
        return reduced.size() + succeeded.size() + failed.size() > MOST_REMEMBERED
                ? Optional.of(reduced.keySet().iterator().next())
                : Optional.empty();
    }

    /** Returns the key that finished first, and when. */
    synchronized Optional<Map.Entry<String, Long>> oldest() {
        Stream<Map.Entry<String, Long>> ofReduced = reduced.entrySet().stream()
                .limit(1)
                .map(key -> Map.entry(key.getKey(), key.getValue().end()));
        return Stream.concat(
                        ofReduced,
                        Stream.of(succeeded, failed)
                                .flatMap(kind -> kind.entrySet().stream().limit(1)))
                .min(Map.Entry.comparingByValue())
                .map(Map.Entry::copyOf);
    }

    // The rest tells of the reduced keys alone.

    synchronized @Nullable FinishedKey find(String key) {
        return reduced.get(key);
    }

    synchronized Optional<String> mostSilent() {
        return silent.isEmpty() ? Optional.empty() : Optional.of(silent.first().key());
    }

    synchronized List<String> names() {
        return List.copyOf(reduced.keySet());
    }

    synchronized int size() {
        return reduced.size();
    }

    synchronized KeyTotals totals() {
        return totals;
    }

    synchronized TaskHistory history() {
        return history.copy();
    }
}
