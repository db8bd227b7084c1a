package dev.punctual.internal.queue;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Entries in exact order of deadline, then of arrival. Times are nanoseconds, anywhere in the range of {@code long},
 * and are passed in. Not thread-safe.
 *
 * <p>A hierarchical timing wheel stands in front of a small heap. The <i>cursor</i> divides them: deadlines up to it
 * are in the heap, later ones in the wheel, where adding and removing take constant time. Only the heap releases
 * entries, so the wheel's tick never shows. Unless the due entries are counted, the cursor moves only while the
 * heap is empty, which keeps the heap to one tick's entries even under a backlog.
 *
 * <p>A level has 64 slots, but its slots are only 32 times as wide as those below. The spare half lets a slot move down
 * at any time during the span before its own, a slice at a time ({@link #tidy}). With the usual 64 to 1 there is no
 * room below until the slot is due, and a million entries would move while a fire waits.
 *
 * <p>Every step allocates before it changes anything, so running out of memory loses no entry.
 */
public final class DeadlineQueue<E extends QueueEntry> {

    /** A tick is 2^15 ns, about 33 µs, so the heap stays small even at a million fires a second. */
    private static final int TICK_SHIFT = 15;

    private static final int LEVEL_SHIFT = 5;
    private static final int LEVELS = 10;

    private final Level[] levels = new Level[LEVELS];
    private final Heap heap = new Heap();

    /** The last nanosecond of a tick. */
    private long cursor;

    private long arrivals;
    private int size;

    /** Makes an empty queue. Any time is correct here and later, but it is fastest if time goes on from this one. */
    public DeadlineQueue(long now) {
        cursor = endOfTick(now);
        for (int height = 0; height < LEVELS; height++) {
            levels[height] = new Level(TICK_SHIFT + height * LEVEL_SHIFT);
        }
    }

    public int size() {
        return size;
    }

    public boolean isEmpty() {
        return size == 0;
    }

    /** Adds an entry that is in no queue. Returns a time to which this may have brought {@link #wakeTime} forward. */
    public long add(E entry, long deadline) {
        if (entry.isQueued()) {
            throw new IllegalArgumentException("The entry is already queued");
        }
        long previous = entry.deadline;
        entry.deadline = deadline;
        entry.sequence = arrivals++;
        try {
            Slot slot = place(entry);
            size++;
            return slot != null && slot.size == Level.CROWD && slot.level != levels[0] ? moveTime(slot) : deadline;
        } catch (OutOfMemoryError failure) {
            entry.deadline = previous;
            throw failure;
        }
    }

    /** Removes an entry of this queue, and says whether it was still there. */
    public boolean remove(E entry) {
        if (!entry.isQueued()) {
            return false;
        }
        Chunk chunk = entry.chunk;
        if (chunk == null) {
            heap.remove(entry);
        } else {
            chunk.slot.level.clear(chunk, entry.index);
            entry.chunk = null;
        }
        entry.index = QueueEntry.NOT_QUEUED;
        size--;
        return true;
    }

    /** Returns the first entry if its deadline has come. */
    public @Nullable E peekDue(long now) {
        QueueEntry first = heap.peek();
        while (first == null && cursor < now) {
            advanceTowards(now);
            first = heap.peek();
        }
        return first != null && first.deadline <= now ? cast(first) : null;
    }

    /** Removes and returns the first entry if its deadline has come. */
    public @Nullable E pollDue(long now) {
        E first = peekDue(now);
        if (first != null) {
            remove(first);
        }
        return first;
    }

    /**
     * Returns the first entry, due or not. This is for callers that then jump to its deadline: until that time, earlier
     * deadlines bypass the wheel. One that waits in real time asks for {@link #wakeTime}.
     */
    public @Nullable E peek() {
        return isEmpty() ? null : peekDue(Long.MAX_VALUE);
    }

    /**
     * Returns a time before which nothing is due, or {@link Long#MAX_VALUE} if empty. After {@code peekDue(now)} it is
     * the exact first deadline if that has come, and otherwise later than {@code now}.
     */
    public long earliest() {
        QueueEntry first = heap.peek();
        if (first != null) {
            return first.deadline;
        }
        long earliest = Long.MAX_VALUE;
        for (Level level : levels) {
            Slot slot = level.firstOccupied(cursor);
            if (slot != null) {
                earliest = Math.min(earliest, slot.earliest);
            }
        }
        return earliest;
    }

    /** Returns when to call {@link #pollDue} and {@link #tidy} next. A few far entries cause no wake-up on the way. */
    public long wakeTime() {
        Slot crowd = nextCrowd();
        return crowd == null ? earliest() : Math.min(earliest(), moveTime(crowd));
    }

    /** Moves at most 64 entries of a crowded slot down, ahead of need. Call it when nothing is due. */
    public void tidy() {
        Slot crowd = nextCrowd();
        if (crowd != null && moveTime(crowd) <= cursor) {
            moveDown(crowd.oldestChunk());
        }
    }

    /**
     * Counts the entries whose deadline has come. Those of past ticks move to the heap, once each, where counting them
     * is free, so a call visits only the entries that have come due since the last.
     */
    public int countDue(long now) {
        while (cursor < now && endOfTick(cursor + 1) < now) {
            advanceTowards(now - (1L << TICK_SHIFT));
        }
        int[] due = {0};
        if (cursor <= now) {
            due[0] = heap.size();
        } else {
            heap.forEach(entry -> due[0] += entry.deadline <= now ? 1 : 0);
        }
        forEachSlot(slot -> due[0] += slot.countDue(now));
        return due[0];
    }

    /** Returns the first entries that are due, in order, and leaves them queued. */
    public List<E> firstDue(long now, int limit) {
        List<E> due = new ArrayList<>(Math.min(limit, size));
        try {
            while (due.size() < limit) {
                E next = pollDue(now);
                if (next == null) {
                    break;
                }
                due.add(next);
                heap.reserve(due.size());
            }
        } finally {
            for (int index = 0; index < due.size(); index++) {
                heap.add(due.get(index));
                size++;
            }
        }
        return due;
    }

    /** Returns every entry, in no order. */
    public List<E> toList() {
        List<E> all = new ArrayList<>(size);
        heap.forEach(entry -> all.add(cast(entry)));
        forEachSlot(slot -> slot.forEach(entry -> all.add(cast(entry))));
        return all;
    }

    /** Throws {@link IllegalStateException} if the structure is broken. It visits every entry, so it is for tests. */
    public void checkInvariants() {
        check(toList().size() == size, "the size counts the entries");
        check(heap.isOrdered(), "the heap is in order");
        heap.forEach(entry -> check(entry.deadline <= cursor && entry.chunk == null, "the heap ends at the cursor"));
        for (Level level : levels) {
            check(level.bitsMatchSlots(), "a level's bits describe its slots");
        }
        forEachSlot(slot -> slot.forEach(entry -> {
            Level level = slot.level;
            Chunk chunk = entry.chunk;
            check(chunk != null && chunk.slot == slot, "an entry knows its slot");
            check(level.numberOf(entry.deadline) == slot.number, "a slot holds its own span");
            check(entry.deadline >= slot.earliest, "a slot knows a bound on its deadlines");
            check(level.startOf(slot.number) > cursor, "the wheel begins after the cursor");
            check(level.reaches(entry.deadline, cursor), "a level spans one turn");
        }));
    }

    /** Puts the entry in the lowest level that reaches it and returns its slot, or in the heap and returns null. */
    private @Nullable Slot place(QueueEntry entry) {
        if (entry.deadline <= cursor) {
            heap.add(entry);
            return null;
        }
        int height = 0;
        while (!levels[height].reaches(entry.deadline, cursor)) {
            height++;
        }
        return levels[height].add(entry);
    }

    /** Moves the cursor over the first tick at which a slot starts, or to {@code now} if that is sooner. */
    private void advanceTowards(long now) {
        long start = Long.MAX_VALUE;
        for (Level level : levels) {
            Slot slot = level.firstOccupied(cursor);
            if (slot != null) {
                start = Math.min(start, level.startOf(slot.number));
            }
        }
        if (start > now || isEmpty()) {
            cursor = endOfTick(now);
            return;
        }
        cursor = start - 1;
        for (int height = LEVELS - 1; height >= 0; height--) {
            Slot slot = levels[height].firstOccupied(cursor);
            if (slot != null && slot.level.startOf(slot.number) == start) {
                empty(slot);
            }
        }
        cursor = endOfTick(start);
    }

    private void empty(Slot slot) {
        if (slot.level == levels[0]) {
            heap.reserve(slot.size);
        }
        while (slot.size > 0) {
            moveDown(slot.oldestChunk());
        }
    }

    private void moveDown(Chunk chunk) {
        Level level = chunk.slot.level;
        chunk.prefetch();
        while (chunk.used != 0) {
            QueueEntry entry = chunk.first(chunk.used);
            int index = entry.index;
            if (level == levels[0]) {
                heap.add(entry);
            } else {
                place(entry);
            }
            level.clear(chunk, index);
        }
    }

    /** Returns the crowded slot, above the lowest level, that can move down soonest. */
    private @Nullable Slot nextCrowd() {
        Slot soonest = null;
        for (int height = 1; height < LEVELS; height++) {
            Slot slot = levels[height].firstCrowded(cursor);
            if (slot != null && (soonest == null || moveTime(slot) < moveTime(soonest))) {
                soonest = slot;
            }
        }
        return soonest;
    }

    private void forEachSlot(Consumer<Slot> action) {
        for (Level level : levels) {
            level.forEachSlot(action);
        }
    }

    @SuppressWarnings("unchecked") // Only add() lets an entry in.
    private E cast(QueueEntry entry) {
        return (E) entry;
    }

    /** Returns the time from which the level below has room for all of the slot. */
    private static long moveTime(Slot slot) {
        return slot.level.startOf(slot.number - 1);
    }

    private static long endOfTick(long time) {
        return time | ((1L << TICK_SHIFT) - 1);
    }

    private static void check(boolean holds, String invariant) {
        if (!holds) {
            throw new IllegalStateException("Broken invariant: " + invariant);
        }
    }
}
