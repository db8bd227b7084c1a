package dev.punctual.internal.queue;

import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The entries due in one span of the wheel, in no order: a list of chunks, none of them empty. */
final class Slot {

    final Level level;

    /** Which span of its level this is, counted from time zero. */
    final long number;

    int size;

    /** No deadline here is earlier. Exact until an entry is removed. */
    long earliest = Long.MAX_VALUE;

    private @Nullable Chunk oldest;
    private @Nullable Chunk newest;

    Slot(Level level, long number) {
        this.level = level;
        this.number = number;
    }

    void add(QueueEntry entry) {
        Chunk chunk = newest;
        if (chunk == null || chunk.isFull()) {
            chunk = appendChunk();
        }
        chunk.add(entry);
        size++;
        earliest = Math.min(earliest, entry.deadline);
    }

    void clear(Chunk chunk, int index) {
        chunk.clear(index);
        size--;
        if (chunk.used == 0) {
            unlink(chunk);
        }
    }

    Chunk oldestChunk() {
        return Objects.requireNonNull(oldest);
    }

    void forEach(Consumer<QueueEntry> action) {
        for (Chunk chunk = oldest; chunk != null; chunk = chunk.newer) {
            for (long left = chunk.used; left != 0; left &= left - 1) {
                action.accept(chunk.first(left));
            }
        }
    }

    int countDue(long now) {
        if (earliest > now) {
            return 0;
        }
        int[] due = {0};
        forEach(entry -> due[0] += entry.deadline <= now ? 1 : 0);
        return due[0];
    }

    private Chunk appendChunk() {
        Chunk chunk = new Chunk(this);
        chunk.older = newest;
        if (newest == null) {
            oldest = chunk;
        } else {
            newest.newer = chunk;
        }
        newest = chunk;
        return chunk;
    }

    private void unlink(Chunk chunk) {
        if (chunk.older == null) {
            oldest = chunk.newer;
        } else {
            chunk.older.newer = chunk.newer;
        }
        if (chunk.newer == null) {
            newest = chunk.older;
        } else {
            chunk.newer.older = chunk.older;
        }
    }
}
