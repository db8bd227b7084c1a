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

    /** Never read. It keeps the compiler from dropping {@link #prefetch}. */
    long prefetched;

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

    /**
     * Reads every entry, in a loop with nothing else to wait for, so that the processor fetches them from memory all at
     * once and not one by one as they are moved.
     */
    void prefetch() {
        long sum = 0;
        for (long left = used; left != 0; left &= left - 1) {
            QueueEntry entry = first(left);
            sum += entry.deadline + (entry.chunk == this ? 1 : 0);
        }
        prefetched = sum;
    }

    /** Returns the entry at the lowest of the given positions. */
    QueueEntry first(long positions) {
        return Objects.requireNonNull(entries[Long.numberOfTrailingZeros(positions)]);
    }
}
