package dev.punctual.internal.queue;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Up to 64 entries of one {@link Slot}, in no order. Unlike a linked node, an entry leaves without touching its
 * neighbours, and the collector can trace many entries at once.
 */
final class Chunk {

    final Slot slot;

    @Nullable
    Chunk newer;

    @Nullable
    Chunk older;

    /** One bit for each position in use. */
    long used;

    private final @Nullable QueueEntry[] entries = new QueueEntry[Long.SIZE];

    Chunk(Slot slot) {
        this.slot = slot;
    }

    boolean isFull() {
        return used == -1L;
    }

    void add(QueueEntry entry) {
        int index = Long.numberOfTrailingZeros(~used);
        used |= 1L << index;
        entries[index] = entry;
        entry.chunk = this;
        entry.index = index;
    }

    void clear(int index) {
        used &= ~(1L << index);
        entries[index] = null;
    }

    /** Returns the entry at the lowest of the given positions. */
    QueueEntry first(long positions) {
        return Objects.requireNonNull(entries[Long.numberOfTrailingZeros(positions)]);
    }
}
