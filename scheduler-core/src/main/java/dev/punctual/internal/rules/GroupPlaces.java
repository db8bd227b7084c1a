package dev.punctual.internal.rules;

import dev.punctual.internal.time.Nanos;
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

    // The latest time in which no place was free.
    private long fullSince = Nanos.NEVER;
    private long fullUntil = Long.MIN_VALUE;

    public GroupPlaces(int limit) {
        this.limit = limit;
    }

    /** Says whether the member has a place now. If not, it waits for one. */
    public boolean enter(T member, String name, long now) {
        if (holders.containsKey(member)) {
            return true;
        }
        if (waiting.isEmpty() && holders.size() < limit) {
            hold(member, name, now);
            return true;
        }
        waiting.putIfAbsent(member, name);
        return false;
    }

    /** Counts a run that is going on already, whatever the limit. */
    public void hold(T member, String name, long since) {
        if (holders.containsKey(member)) {
            return;
        }
        holders.put(member, blame.take(name, member, since));
        if (holders.size() >= limit) {
            fullSince = since > fullUntil ? since : fullSince;
            fullUntil = Nanos.NEVER;
        }
    }

    /** Gives up a member's place, or its wait. Returns those that have a place because of it. */
    public List<T> leave(T member, long now) {
        waiting.remove(member);
        Blame.Hold<T> hold = holders.remove(member);
        if (hold != null) {
            blame.release(hold, now);
        }
        return resize(limit, now);
    }

    /** Changes the limit, and returns those that have a place because of it. Nobody loses one. */
    public List<T> resize(int newLimit, long now) {
        limit = newLimit;
        if (holders.size() < limit) {
            fullUntil = Math.min(fullUntil, now);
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

    /** Says whether others have held every place from one time to another, so that a thread was of no use to the member. */
    public boolean wasClosedTo(T member, long from, long to) {
        return fullSince <= from && to <= fullUntil && !holders.containsKey(member);
    }

    public List<T> holders() {
        return List.copyOf(holders.keySet());
    }

    public List<T> firstWaiting(int most) {
        return waiting.keySet().stream().limit(most).toList();
    }

    /** Returns the tasks that held places for the most of a time in which the victim waited, the worst first. */
    public List<String> culprits(String victim, long from, long to) {
        return blame.culprits(victim, from, to);
    }
}
