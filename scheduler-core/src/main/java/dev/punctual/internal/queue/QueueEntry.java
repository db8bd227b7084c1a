package dev.punctual.internal.queue;

import org.jspecify.annotations.Nullable;

/** What a {@link DeadlineQueue} holds. An entry knows its own place, so removing it takes no search. */
public abstract class QueueEntry {

    static final int NOT_QUEUED = -1;

    long deadline;

    /** Order of arrival, which breaks ties. */
    long sequence;

    /** The part of the wheel that holds this entry; null in the heap and outside the queue. */
    @Nullable
    Chunk chunk;

    /** The position in the chunk or the heap. */
    int index = NOT_QUEUED;

    /** Returns the deadline with which this entry was last added. */
    public final long deadline() {
        return deadline;
    }

    /** Returns its order of arrival, which breaks ties. */
    public final long sequence() {
        return sequence;
    }

    public final boolean isQueued() {
        return index != NOT_QUEUED;
    }

    /** Compares two entries of one queue by the order in which they leave it. */
    public final int compareOrder(QueueEntry other) {
        return Boolean.compare(other.precedes(this), precedes(other));
    }

    final boolean precedes(QueueEntry other) {
        return deadline != other.deadline ? deadline < other.deadline : sequence < other.sequence;
    }
}
