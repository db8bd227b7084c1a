package dev.punctual.internal.rules;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * The places of a group in one process: who holds one, and who waits. A place that comes free goes to whoever has waited
 * longest, and is kept for it until it has a thread, so no member starves another. Times are monotonic. Not thread-safe.
 *
 * @param <T> what the caller knows a member by
 */
public final class GroupPlaces<T> {

    private final Blame<T> blame = new Blame<>();
    private final Map<T, Blame.Hold<T>> holders = new LinkedHashMap<>();

    /** With their names, in the order in which they came. */
    private final Map<T, String> waiting = new LinkedHashMap<>();

    private int limit;

    /** Says whether the member has a place now. If not, it waits for one. The latest limit that is given holds. */
    public boolean enter(T member, String name, int limit, long now) {
        this.limit = limit;
        if (holders.containsKey(member)) {
            return true;
        }
        if (waiting.isEmpty() && holders.size() < limit) {
            holders.put(member, blame.take(name, member, now));
            return true;
        }
        waiting.putIfAbsent(member, name);
        return false;
    }

    /** Counts a run that is going on already, whatever the limit. */
    public void hold(T member, String name, long since) {
        holders.put(member, blame.take(name, member, since));
    }

    /** Gives up a member's place, or its wait. Returns those that have a place because of it. */
    public List<T> leave(T member, long now) {
        waiting.remove(member);
        Blame.Hold<T> hold = holders.remove(member);
        if (hold != null) {
            blame.release(hold, now);
        }
        List<T> admitted = new ArrayList<>();
        while (holders.size() < limit && !waiting.isEmpty()) {
            T next = waiting.keySet().iterator().next();
            hold(next, Objects.requireNonNull(waiting.remove(next)), now);
            admitted.add(next);
        }
        return admitted;
    }

    public boolean isWaiting(T member) {
        return waiting.containsKey(member);
    }

    public List<T> holders() {
        return List.copyOf(holders.keySet());
    }

    public List<String> firstWaiting(int most) {
        return waiting.values().stream().limit(most).toList();
    }

    /** Returns the tasks that held places for the most of a time in which the victim waited, the worst first. */
    public List<String> culprits(String victim, long from, long to) {
        return blame.culprits(victim, from, to);
    }
}
