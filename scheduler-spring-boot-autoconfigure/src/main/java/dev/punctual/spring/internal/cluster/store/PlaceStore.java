package dev.punctual.spring.internal.cluster.store;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The places of a cluster's groups, and who waits for one. Each call is atomic, and one that throws may have happened. */
public interface PlaceStore {

    /**
     * A place, or the wait of a task or method for one.
     *
     * @param holder the instance that took it last
     * @param claim the version of the claim under which it did
     * @param renewed when a wait was last known to go on
     * @param isHeld whether that claim still stands. Once it does not, it never will again
     */
    record Place(String name, String holder, long claim, long since, long renewed, boolean isHeld) {}

    List<Place> read(String group);

    /** Writes a place unless it has another holder than was seen, or with null unless it is there. Says whether it did. */
    boolean write(String group, @Nullable Place seen, Place next);

    void remove(String group, String name);
}
