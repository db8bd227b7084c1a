package dev.punctual.internal.queue;

import java.util.Arrays;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A binary heap in exact order: by deadline, then by arrival.
 *
 * <p>Thousands of cron tasks that share a deadline come and go in order. For as long as entries do, the array is a plain
 * queue and nothing is sifted. A sorted array is also a heap, so at the first that does not, it only has to move to the
 * front.
 */
final class Heap {

    private static final int INITIAL_CAPACITY = 16;

    private @Nullable QueueEntry[] entries = new QueueEntry[INITIAL_CAPACITY];
    private boolean sorted = true;

    /** Above zero only while the entries are sorted. */
    private int start;

    private int end;

    @Nullable
    QueueEntry peek() {
        return entries[start];
    }

    int size() {
        return end - start;
    }

    /** Makes sure that this many more entries can be added with no allocation. */
    void reserve(int more) {
        if (end + more > entries.length) {
            moveToFront();
            if (end + more > entries.length / 2) {
                entries = Arrays.copyOf(entries, Math.max(end + more, 2 * entries.length));
            }
        }
    }

    void add(QueueEntry entry) {
        reserve(1);
        entry.chunk = null;
        if (sorted && (end == 0 || at(end - 1).precedes(entry))) {
            put(end++, entry);
        } else {
            stopBeingSorted();
            siftUp(end++, entry);
        }
    }

    void remove(QueueEntry entry) {
        if (sorted && entry.index == start) {
            entries[start++] = null;
        } else {
            stopBeingSorted();
            QueueEntry last = at(--end);
            entries[end] = null;
            if (entry.index != end) {
                siftUp(sinkHole(entry.index), last);
            }
        }
        if (start == end) {
            start = 0;
            end = 0;
            sorted = true;
        }
    }

    void forEach(Consumer<QueueEntry> action) {
        for (int index = start; index < end; index++) {
            action.accept(at(index));
        }
    }

    boolean isOrdered() {
        for (int index = start; index < end; index++) {
            int above = sorted ? Math.max(start, index - 1) : parentOf(index);
            if (at(index).index != index || at(index).precedes(at(above))) {
                return false;
            }
        }
        return true;
    }

    private void stopBeingSorted() {
        moveToFront();
        sorted = false;
    }

    private void moveToFront() {
        if (start > 0) {
            for (int index = start; index < end; index++) {
                put(index - start, at(index));
                entries[index] = null;
            }
            end -= start;
            start = 0;
        }
    }

    /** Moves a hole down to a leaf. What fills it came from the bottom, and seldom has far to rise. */
    private int sinkHole(int from) {
        int hole = from;
        for (int child = 2 * hole + 1; child < end; child = 2 * hole + 1) {
            if (child + 1 < end && at(child + 1).precedes(at(child))) {
                child++;
            }
            put(hole, at(child));
            hole = child;
        }
        return hole;
    }

    private void siftUp(int from, QueueEntry entry) {
        int hole = from;
        while (hole > 0 && entry.precedes(at(parentOf(hole)))) {
            put(hole, at(parentOf(hole)));
            hole = parentOf(hole);
        }
        put(hole, entry);
    }

    private void put(int index, QueueEntry entry) {
        entries[index] = entry;
        entry.index = index;
    }

    private QueueEntry at(int index) {
        return Objects.requireNonNull(entries[index]);
    }

    private static int parentOf(int index) {
        return (index - 1) / 2;
    }
}
