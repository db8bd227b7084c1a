package dev.punctual.internal.engine;

import dev.punctual.internal.rules.GroupPlaces;
import dev.punctual.internal.rules.TaskEvent.Signal;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** The places of a group in node scope. Its lock is a leaf. */
final class NodeGroup {

    private static final int MOST_SHOWN = 20;

    // Guarded by this.
    private final GroupPlaces<PoolDriver> places;

    /** Those that have been given a place and do not know it yet. */
    private final Deque<PoolDriver> admitted = new ArrayDeque<>();

    private boolean isTelling;

    private long turns;

    NodeGroup(int limit) {
        this.places = new GroupPlaces<>(limit);
    }

    /** Returns a number that is above those of all who have asked for a place so far. */
    synchronized long nextTurn() {
        return turns++;
    }

    synchronized boolean enter(PoolDriver task, long now) {
        return places.enter(task, task.owner.group(), now);
    }

    synchronized void hold(PoolDriver task, long now) {
        places.hold(task, task.owner.group(), now);
    }

    /** Follow it with {@link #tellAdmitted}. */
    synchronized void resize(int limit, long now) {
        admitted.addAll(places.resize(limit, now));
    }

    synchronized List<PoolDriver> firstWaiting(int most) {
        return places.firstWaiting(most);
    }

    /** Follow it with {@link #tellAdmitted}. */
    synchronized void leave(PoolDriver task, long now) {
        admitted.addAll(places.leave(task, now));
    }

    synchronized boolean isWaiting(PoolDriver task) {
        return places.isWaiting(task);
    }

    synchronized List<String> culprits(String victim, long from, long to) {
        return places.culprits(victim, from, to);
    }

    synchronized Fleet.Occupancy occupancy() {
        return new Fleet.Occupancy(
                places.holders().stream().map(PoolDriver::taskName).toList(),
                firstWaiting(MOST_SHOWN).stream().map(PoolDriver::taskName).toList());
    }

    /** Call it outside every lock. One that no longer needs its place passes it on, so this is a loop and no recursion. */
    void tellAdmitted() {
        while (true) {
            PoolDriver next;
            synchronized (this) {
                next = isTelling ? null : admitted.peek();
                if (next == null) {
                    return;
                }
                isTelling = true;
            }
            try {
                next.send(Signal.TIME_PASSED);
                // After a throw it is told again, or else it would keep the place and never use it.
                synchronized (this) {
                    admitted.remove();
                }
            } finally {
                synchronized (this) {
                    isTelling = false;
                }
            }
        }
    }
}
