package dev.punctual.internal.queue;

import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One ring of the wheel: the 63 spans of equal width that follow the span in which the cursor stands. */
final class Level {

    static final int SLOTS = Long.SIZE;

    /** A slot with this many entries is worth a wake-up to move it down ahead of time. */
    static final int CROWD = 64;

    /** The width of a span, as a power of two of nanoseconds. */
    private final int shift;

    private final @Nullable Slot[] slots = new Slot[SLOTS];

    /** One bit for each slot that has an entry. */
    private long occupied;

    /** One bit for each slot that has a crowd. */
    private long crowded;

    Level(int shift) {
        this.shift = shift;
    }

    long numberOf(long time) {
        return time >> shift;
    }

    long startOf(long number) {
        return number << shift;
    }

    boolean reaches(long deadline, long cursor) {
        return numberOf(deadline) - numberOf(cursor) < SLOTS;
    }

    /** Changes nothing if it runs out of memory. */
    Slot add(QueueEntry entry) {
        long number = numberOf(entry.deadline);
        int position = positionOf(number);
        Slot slot = slots[position];
        if (slot == null) {
            slot = new Slot(this, number);
        }
        slot.add(entry);
        if (slot.size == 1) {
            slots[position] = slot;
            occupied |= 1L << position;
        } else if (slot.size == CROWD) {
            crowded |= 1L << position;
        }
        return slot;
    }

    void clear(Chunk chunk, int index) {
        Slot slot = chunk.slot;
        slot.clear(chunk, index);
        int position = positionOf(slot.number);
        if (slot.size == 0) {
            slots[position] = null;
            occupied &= ~(1L << position);
        } else if (slot.size == CROWD - 1) {
            crowded &= ~(1L << position);
        }
    }

    @Nullable
    Slot firstOccupied(long cursor) {
        return first(occupied, cursor);
    }

    @Nullable
    Slot firstCrowded(long cursor) {
        return first(crowded, cursor);
    }

    void forEachSlot(Consumer<Slot> action) {
        for (long left = occupied; left != 0; left &= left - 1) {
            action.accept(Objects.requireNonNull(slots[Long.numberOfTrailingZeros(left)]));
        }
    }

    boolean bitsMatchSlots() {
        for (int position = 0; position < SLOTS; position++) {
            Slot slot = slots[position];
            int size = slot == null ? 0 : slot.size;
            if (isSet(occupied, position) != (size > 0) || isSet(crowded, position) != (size >= CROWD)) {
                return false;
            }
        }
        return true;
    }

    private @Nullable Slot first(long bits, long cursor) {
        if (bits == 0) {
            return null;
        }
        int from = positionOf(numberOf(cursor));
        return slots[positionOf((long) from + Long.numberOfTrailingZeros(Long.rotateRight(bits, from)))];
    }

    private static int positionOf(long number) {
        return (int) number & (SLOTS - 1);
    }

    private static boolean isSet(long bits, int position) {
        return (bits & (1L << position)) != 0;
    }
}
