package dev.punctual.internal.engine;

import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.LogCodec;
import dev.punctual.internal.rules.LogEntry;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.StateCodec;
import dev.punctual.internal.rules.TaskEvent;
import dev.punctual.internal.rules.TaskHistory;
import dev.punctual.internal.rules.TaskLog;
import dev.punctual.internal.rules.TaskState;
import java.util.List;
import java.util.function.LongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Connects one name to the {@link StateStore}: how its stored state is taken up, and when it is written.
 *
 * <p>An attempt is written before its work is called and again when that ends, so a kill can repeat a fire only as a
 * crash. A change that someone waits for is written <em>ahead</em>, on a copy of the state, and is made only if that
 * worked. Making it first and undoing it would be too late for a run that it had started.
 */
final class TaskPersistence implements StateStore.Saveable {

    /** A task's state as an earlier process left it. */
    record Inherited(TaskState state, TaskLog log, TaskHistory history, boolean wasLeftOut) {}

    /** A change that is about to be made. */
    @FunctionalInterface
    interface PendingChange {

        /** Makes it on a copy of the state, which is null if the name has none, and returns the result. */
        @Nullable
        TaskState applyTo(@Nullable TaskState copy);
    }

    private final StateStore store;
    private final NodeTask owner;

    /** The cron fires that earlier processes have missed. Set before any other thread has the task. */
    long cronMissedBefore;

    // Guarded by the name's lock.
    private List<PendingChange> ahead = List.of();
    private @Nullable TaskLog unsavedLog;
    private @Nullable TaskHistory unsavedHistory;
    private @Nullable PendingChange put;
    private boolean isReleased;

    /** The declaration that the store has, or is about to get. */
    private @Nullable Declaration stored;

    private volatile boolean needsWholePast;
    private volatile boolean holdsRunBack;

    TaskPersistence(StateStore store, NodeTask owner) {
        this.store = store;
        this.owner = owner;
    }

    /** Reads the state of a name. Returns null if none is stored, or if it is damaged. */
    @Nullable
    Inherited load(TaskSpec spec) {
        StateStore.Saved saved = store.load(spec.name());
        if (saved == null) {
            return null;
        }
        Moment now = owner.context.clocks.now();
        try {
            TaskState state = read(saved.state(), spec.declaration(), time -> momentOf(time, now));
            stored = saved.wasLeftOut() ? null : state.declaration();
            cronMissedBefore =
                    state.schedule().followsWallClock() ? state.record().fires().missed() : 0;
            return new Inherited(state, LogCodec.read(saved.log(), new TaskLog()), saved.history(), saved.wasLeftOut());
        } catch (RuntimeException damage) {
            store.damaged(spec.name(), damage);
            return null;
        }
    }

    @Override
    public String name() {
        return owner.name();
    }

    @Override
    public StateStore.@Nullable Saved save(boolean withWholePast) {
        synchronized (owner) {
            TaskState state = isReleased ? null : stateToSave();
            if (state == null) {
                return null;
            }
            boolean isAddition = !withWholePast && !needsWholePast;
            TaskLog log = isAddition ? unsavedLog : owner.log;
            TaskHistory history = isAddition ? unsavedHistory : owner.history;
            needsWholePast = false;
            unsavedLog = null;
            unsavedHistory = null;
            return new StateStore.Saved(
                    store.codec().write(state),
                    log == null ? "" : LogCodec.write(log),
                    history == null ? new TaskHistory() : history.copy(),
                    isAddition,
                    owner.keys == null ? null : owner.keys.method,
                    false);
        }
    }

    @Override
    public void saveWasLost() {
        needsWholePast = true;
    }

    @Override
    public void saveWasStored() {
        if (holdsRunBack) {
            holdsRunBack = false;
            owner.drivers().forEach(task -> task.send(TaskEvent.Signal.TIME_PASSED));
        }
    }

    /** Says whether an attempt waits for the store to work again. */
    boolean holdsRunBack() {
        return holdsRunBack;
    }

    // These are called under the name's lock.

    /** Says whether nothing more is saved, so that no later process will take up a fire or a retry. */
    boolean isReleased() {
        return isReleased;
    }

    void add(LogEntry entry) {
        if (unsavedLog == null || unsavedHistory == null) {
            unsavedLog = new TaskLog();
            unsavedHistory = new TaskHistory();
        }
        unsavedLog.add(entry);
        unsavedHistory.add(entry);
        if (!(entry instanceof LogEntry.Skipped) || !skipsFollowFromStore()) {
            store.changed(this);
        }
    }

    /** Hears of any event. Keys are many, so they are not written for one that only says how long the process lived. */
    void stepped() {
        if (!owner.isKey()) {
            store.changed(this);
        }
    }

    /** Hears that a change is no longer ahead, since it is being made or has been given up. */
    void drop(PendingChange change) {
        ahead = ahead.stream().filter(other -> !other.equals(change)).toList();
    }

    // The rest is called outside the lock.

    /**
     * Stores the state as it will be after a change, and goes on doing so until the change is {@linkplain #drop dropped}.
     *
     * @throws StoreUnavailableException if it cannot be stored
     */
    void writeAhead(PendingChange change) {
        synchronized (owner) {
            ahead = Stream.concat(ahead.stream(), Stream.of(change)).toList();
        }
        try {
            store.commit(this);
        } catch (RuntimeException refusal) {
            synchronized (owner) {
                drop(change);
                if (owner.hasDriver()) {
                    store.changed(this);
                }
            }
            throw refusal;
        }
    }

    /**
     * Is {@link #writeAhead} for the put of a key, until {@link #putIsMade}.
     *
     * @param isDraft whether the key will begin as it is stored, so that it need not be written again
     */
    void writePutAhead(Declaration anew, boolean isDraft) {
        PendingChange change = owner.declaring(anew);
        writeAhead(change);
        synchronized (owner) {
            put = change;
            stored = isDraft ? anew : stored;
        }
    }

    void putIsMade() {
        synchronized (owner) {
            if (put != null) {
                drop(put);
                put = null;
            }
        }
    }

    /**
     * Writes the start of an attempt, and says whether to make it. If the store fails, a repeating task goes on, since it
     * may be the one that frees the disk. A one-time key loses nothing by waiting.
     */
    boolean beforeAttempt(Schedule schedule) {
        if (writeNow()) {
            return true;
        }
        if (schedule.repeats() || !owner.isKey()) {
            store.runsUnrecorded(name());
            return true;
        }
        holdsRunBack = true;
        store.changed(this);
        return false;
    }

    /** Writes a new declaration at once. To write every known one too would slow each start, and keep nothing more. */
    static void declared(TaskDriver task) {
        TaskPersistence persistence = task.owner.persistence;
        if (persistence != null && persistence.takeIfNew(task.spec.declaration())) {
            persistence.store.writeSoon(persistence);
        }
    }

    /** Keys are written too, since what a stop has skipped, and that it is over, follows from nothing stored. */
    static void stopHasEnded(TaskDriver task) {
        TaskPersistence persistence = task.owner.persistence;
        if (persistence != null) {
            persistence.store.changed(persistence);
        }
    }

    boolean writeNow() {
        return store.writeNow(this);
    }

    /** Writes what is left and saves nothing more, so that the name can leave memory. Returns false if it cannot yet. */
    boolean release() {
        boolean isBehind;
        synchronized (owner) {
            isBehind = unsavedLog != null || needsWholePast;
        }
        boolean isWritten = !isBehind || writeNow();
        setReleased(isWritten);
        return isWritten;
    }

    /**
     * Drops what is stored, and saves nothing more.
     *
     * @throws StoreUnavailableException if it cannot be dropped
     */
    void remove() {
        setReleased(true);
        try {
            store.remove(name());
        } catch (RuntimeException refusal) {
            setReleased(false);
            store.changed(this);
            throw refusal;
        }
    }

    /** Such skips are counted again when the state is opened. A stop, a calendar or a group may be gone by then. */
    private boolean skipsFollowFromStore() {
        TaskState state = owner.presentState();
        return state != null
                && owner.context.permits.isOpen()
                && state.settings().skipWhen() == null
                && state.settings().group() == null;
    }

    private void setReleased(boolean released) {
        synchronized (owner) {
            isReleased = released;
        }
    }

    private boolean takeIfNew(Declaration declared) {
        synchronized (owner) {
            TaskState state = owner.presentState();
            boolean beginsAtEachStart = !declared.schedule().repeats() && !owner.isKey();
            boolean isNew = beginsAtEachStart || stored == null || !stored.agreesWith(declared);
            stored = state != null && state.hasBegun() ? declared : stored;
            return isNew;
        }
    }

    /** A task that has yet to begin leaves no trace unless someone has acted on it, since start-up may still fail. */
    private @Nullable TaskState stateToSave() {
        TaskState present = owner.presentState();
        if (ahead.isEmpty()) {
            return present == null || present.hasBegun() || owner.log != null || owner.isKey() ? present : null;
        }
        TaskState copy = present == null
                ? null
                : read(store.codec().write(present), present.declaration(), time -> present.now());
        for (PendingChange change : ahead) {
            copy = change.applyTo(copy);
        }
        return copy;
    }

    private TaskState read(String text, Declaration own, LongFunction<Moment> clocks) {
        return store.codec().read(text, new StateCodec.Opener(name(), own, owner.context.seedFor(name()), clocks));
    }

    /** A stored time that is ahead of the clock reads as a step back, so the rules for that apply. */
    private static Moment momentOf(long stored, Moment now) {
        long nanos = Math.min(now.nanos(), now.nanosAt(stored));
        return new Moment(nanos, stored, stored - nanos, Moment.Stall.NONE);
    }
}
