package dev.punctual.internal.queue;

import java.util.Arrays;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A binary heap in exact order: by deadline, then by arrival. */
final class Heap {

    private static final int INITIAL_CAPACITY = 16;

    private @Nullable QueueEntry[] entries = new QueueEntry[INITIAL_CAPACITY];
    private int size;

    @Nullable
    QueueEntry peek() {
        return entries[0];
    }

    /** Makes sure that this many more entries can be added with no allocation. */
    void reserve(int more) {
        if (size + more > entries.length) {
            entries = Arrays.copyOf(entries, Math.max(size + more, 2 * entries.length));
        }
    }

    void add(QueueEntry entry) {
        reserve(1);
        entry.chunk = null;
        siftUp(size++, entry);
    }

    void remove(QueueEntry entry) {
        QueueEntry last = at(--size);
        entries[size] = null;
        if (entry.index != size) {
            siftUp(sinkHole(entry.index), last);
        }
    }

    void forEach(Consumer<QueueEntry> action) {
        for (int index = 0; index < size; index++) {
            action.accept(at(index));
        }
    }

    boolean isOrdered() {
        for (int index = 0; index < size; index++) {
            if (at(index).index != index || at(index).precedes(at(parentOf(index)))) {
                return false;
            }
        }
        return true;
    }

    /** Moves a hole down to a leaf. What fills it came from the bottom, and seldom has far to rise. */
    private int sinkHole(int start) {
        int hole = start;
        for (int child = 2 * hole + 1; child < size; child = 2 * hole + 1) {
            if (child + 1 < size && at(child + 1).precedes(at(child))) {
                child++;
            }
            put(hole, at(child));
            hole = child;
        }
        return hole;
    }

    private void siftUp(int start, QueueEntry entry) {
        int hole = start;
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
