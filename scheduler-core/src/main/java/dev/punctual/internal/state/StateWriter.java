package dev.punctual.internal.state;

import dev.punctual.internal.engine.StateStore.Saveable;
import dev.punctual.internal.log.Log;
import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.time.Timebase;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Decides when changed tasks are written, and has the thread that does it. The thread is none of the engine's, so a slow
 * disk holds up no run and no timeout. While nothing changes it sleeps.
 */
final class StateWriter {

    /** Leaves a second of the promised five for the writing itself. */
    private static final long DELAY = 4 * Nanos.SECOND;

    /** Upkeep takes a task that is not there to be left out, so it gives code time to schedule its tasks. */
    private static final long FIRST_UPKEEP = Duration.ofHours(1).toNanos();

    static final Duration UPKEEP_INTERVAL = Duration.ofHours(6);

    private final Timebase timebase;
    private final Consumer<Saveable> write;
    private final Runnable upkeep;

    // A task leaves these before its state is read, so a change that the write misses puts it back.
    private final Set<Saveable> changed = ConcurrentHashMap.newKeySet();
    private final Set<Saveable> urgent = ConcurrentHashMap.newKeySet();

    private final AtomicLong writeChangedAt = new AtomicLong(Nanos.NEVER);
    private final AtomicBoolean hasUrgent = new AtomicBoolean();
    private volatile long upkeepAt = Nanos.NEVER;
    private volatile @Nullable Thread thread;
    private volatile boolean stopped;

    /** The task that the thread is writing, which is in neither set. */
    private volatile @Nullable Saveable inHand;

    /** Neither action may throw. */
    StateWriter(Timebase timebase, Consumer<Saveable> write, Runnable upkeep) {
        this.timebase = timebase;
        this.write = write;
        this.upkeep = upkeep;
    }

    void start() {
        thread = timebase.start(
                body -> {
                    Thread daemon = new Thread(body, "scheduling-state");
                    daemon.setDaemon(true);
                    return daemon;
                },
                this::run,
                Timebase.ThreadRole.WATCHDOG);
    }

    void startUpkeep() {
        upkeepAt = timebase.nanoTime() + FIRST_UPKEEP;
        wake();
    }

    void writeLater(Saveable task) {
        if (!changed.contains(task)
                && changed.add(task)
                && writeChangedAt.get() == Nanos.NEVER
                && writeChangedAt.compareAndSet(Nanos.NEVER, timebase.nanoTime() + DELAY)) {
            wake();
        }
    }

    void writeSoon(Saveable task) {
        urgent.add(task);
        if (!hasUrgent.getAndSet(true)) {
            wake();
        }
    }

    /** Hears that the caller is about to write the task. */
    void leaveToCaller(Saveable task) {
        changed.remove(task);
        urgent.remove(task);
    }

    private void writeNow(Saveable task) {
        leaveToCaller(task);
        write.accept(task);
    }

    /** Writes the urgent tasks on the calling thread, for as long as the condition holds. */
    void writeUrgentWhile(BooleanSupplier condition) {
        for (Iterator<Saveable> tasks = urgent.iterator(); tasks.hasNext() && condition.getAsBoolean(); ) {
            writeNow(tasks.next());
        }
    }

    /** Ends the thread, and writes all that is left on the calling one. */
    void stop() {
        stopped = true;
        wake();
        writeUrgentWhile(() -> true);
        List.copyOf(changed).forEach(this::writeNow);
        Saveable unfinished = inHand;
        if (unfinished != null) {
            write.accept(unfinished);
        }
    }

    private void run() {
        while (!stopped) {
            try {
                writeWhatIsDue();
            } catch (OutOfMemoryError passing) {
                Log.error("The state directory ran out of memory. Writing is tried again.", passing);
                writeChangedAt.set(timebase.nanoTime() + DELAY);
            }
            Thread.interrupted(); // A stray interrupt would end every sleep at once.
            timebase.parkUntil(Math.min(writeChangedAt.get(), upkeepAt));
        }
    }

    private void writeWhatIsDue() {
        writeUrgent();
        long now = timebase.nanoTime();
        if (now >= upkeepAt) {
            upkeepAt = now + UPKEEP_INTERVAL.toNanos();
            upkeep.run();
        }
        if (now >= writeChangedAt.get()) {
            writeChangedAt.set(Nanos.NEVER);
            for (Saveable task : List.copyOf(changed)) {
                writeInBackground(task);
                writeUrgent();
            }
        }
    }

    private void writeUrgent() {
        if (hasUrgent.getAndSet(false)) {
            urgent.forEach(this::writeInBackground);
        }
    }

    private void writeInBackground(Saveable task) {
        inHand = task;
        if (!stopped) {
            writeNow(task);
        }
        inHand = null;
    }

    private void wake() {
        Thread sleeper = thread;
        if (sleeper != null) {
            timebase.unpark(sleeper);
        }
    }
}
