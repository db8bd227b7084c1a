package dev.punctual.internal.engine;

import dev.punctual.internal.rules.Setbacks;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The keys of one method that have had a setback, the latest first, so that findings walk no other key. Each key reports
 * its own changes, under its own lock. This object's lock is a leaf.
 */
final class TroubledKeys {

    /** What a key has last reported. */
    record Place(long until, String name, Setbacks setbacks) {}

    /** Stands for a key that has left, though its run may go on. */
    private static final Place GONE = new Place(0, "", Setbacks.NONE);

    // Guarded by this.
    private final NavigableMap<Place, NodeTask> keys =
            new TreeMap<>(Comparator.comparingLong(Place::until).reversed().thenComparing(Place::name));
    private Setbacks ofAll = Setbacks.NONE;

    void update(NodeTask key) {
        long until = key.record.troubledUntil(key.hasDriver());
        Place place = until == 0 ? null : new Place(until, key.name(), key.record.setbacks());
        if (!Objects.equals(place, key.trouble)) {
            replace(key, GONE.equals(key.trouble) ? GONE : place);
        }
    }

    void forget(NodeTask key) {
        replace(key, GONE);
    }

    synchronized List<NodeTask> since(long time, int most) {
        return keys.entrySet().stream()
                .takeWhile(key -> key.getKey().until() >= time)
                .limit(most)
                .map(Map.Entry::getValue)
                .toList();
    }

    /** Returns the setbacks of all keys, those that have left too. */
    synchronized Setbacks ofAll() {
        return ofAll;
    }

    private synchronized void replace(NodeTask key, @Nullable Place place) {
        if (key.trouble != null) {
            keys.remove(key.trouble, key);
        }
        if (place != null && !GONE.equals(place)) {
            keys.put(place, key);
        }
        key.trouble = place;
        ofAll = ofAll.plus(key.record.setbacks());
    }
}
