package dev.punctual.internal.engine;

import dev.punctual.internal.rules.LogCodec;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.StateCodec;
import dev.punctual.internal.rules.TaskHistory;
import dev.punctual.internal.rules.TaskLog;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.internal.time.Nanos;
import org.jspecify.annotations.Nullable;

/** Connects one name to the {@link StateStore}: how its stored state is taken up, and when it is written. */
final class TaskPersistence {

    /** With fires this far apart, a run's start is written before the run begins, and its end at once. */
    private static final long SPARSE = 60 * Nanos.SECOND;

    /** A task's state as an earlier process left it. */
    record Inherited(TaskState state, TaskLog log, TaskHistory history, boolean wasLeftOut) {}

    private final StateStore store;
    private final StateStore.Source source;

    /** Guarded by the name's lock. */
    private long lastDue;

    /** The declared schedule that was loaded, until a declaration differs from it. */
    private volatile @Nullable Schedule storedSchedule;

    TaskPersistence(StateStore store, StateStore.Source source) {
        this.store = store;
        this.source = source;
    }

    /** Reads the state of a name. Returns null if none is stored, or if it is damaged. */
    @Nullable
    Inherited load(TaskSpec spec, EngineContext context) {
        StateStore.Saved saved = store.load(spec.name());
        if (saved == null) {
            return null;
        }
        Moment now = context.clocks.now();
        try {
            StateCodec.Opener opener = new StateCodec.Opener(
                    spec.name(), spec.declaration(), context.seedFor(spec.name()), stored -> momentOf(stored, now));
            TaskState state = store.codec().read(saved.state(), opener);
            storedSchedule = state.declaration().schedule();
            return new Inherited(state, LogCodec.read(saved.log(), new TaskLog()), saved.history(), saved.wasLeftOut());
        } catch (RuntimeException damage) {
            store.damaged(spec.name(), damage);
            return null;
        }
    }

    /** Call under the name's lock, as for the next two. */
    String textOf(TaskState state) {
        return store.codec().write(state);
    }

    void changed() {
        store.changed(source);
    }

    void attemptStarts(Attempt attempt, Schedule schedule) {
        long due = Nanos.sinceEpoch(attempt.start().due());
        long gap = schedule.namesFires() ? Nanos.minus(schedule.after(due), due) : Math.abs(due - lastDue);
        attempt.isSparse = (schedule.interval() > 0 ? schedule.interval() : gap) >= SPARSE;
        lastDue = due;
    }

    /** Call outside the lock, as for all that follow. */
    void beforeAttempt(Attempt attempt) {
        if (attempt.isSparse) {
            writeNow();
        }
    }

    void afterAttempt(Attempt attempt) {
        if (attempt.isSparse) {
            writeSoon();
        }
    }

    /** Writes a new schedule at once. To write every known one too would slow each start, and keep nothing more. */
    static void declared(TaskDriver task) {
        TaskPersistence persistence = task.owner.persistence;
        Schedule schedule = task.spec.schedule();
        if (persistence != null && (!schedule.repeats() || !schedule.equals(persistence.storedSchedule))) {
            persistence.storedSchedule = null;
            persistence.writeSoon();
        }
    }

    void writeNow() {
        store.writeNow(source);
    }

    void writeSoon() {
        store.writeSoon(source);
    }

    void remove() {
        store.remove(source);
    }

    /** A stored time that is ahead of the clock reads as a step back, so the rules for that apply. */
    private static Moment momentOf(long stored, Moment now) {
        long nanos = Math.min(now.nanos(), now.nanosAt(stored));
        return new Moment(nanos, stored, stored - nanos, Moment.Stall.NONE);
    }
}
