package dev.punctual.internal.virtual;

import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.time.Timebase.ThreadRole;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;

/** A thread that runs only when its {@link ThreadSequencer} says so, and what it waits for. Guarded by the sequencer. */
final class SequencedThread {

    /** Why a thread waits. */
    enum Wait {
        /** It is running, or has been left behind for blocking. */
        NONE,
        /** It has yet to begin. */
        START,
        PARK,
        /** A task on it spends virtual time, or waits for a latch. */
        SLEEP
    }

    final ThreadSequencer sequencer;
    private final ThreadRole role;

    @Nullable
    Thread thread;

    Wait wait = Wait.NONE;
    long deadline = Nanos.NEVER;
    long order;
    boolean permit;
    boolean interrupted;

    @Nullable
    CountDownLatch latch;

    volatile @Nullable String taskName;

    SequencedThread(ThreadSequencer sequencer, ThreadRole role) {
        this.sequencer = sequencer;
        this.role = role;
    }

    boolean isRunnable(long now) {
        return switch (wait) {
            case NONE -> false;
            case START -> true;
            case PARK -> permit || interrupted || deadline <= now;
            case SLEEP -> interrupted || deadline <= now || (latch != null && latch.getCount() == 0);
        };
    }

    /** At one instant runs end, then runs start, then the watchdog looks; within each, whoever waited first goes first. */
    boolean goesBefore(SequencedThread other) {
        return rank() != other.rank() ? rank() < other.rank() : order < other.order;
    }

    private int rank() {
        if (wait == Wait.SLEEP) {
            return 0;
        }
        return role == ThreadRole.WORKER ? 1 : 2;
    }
}
