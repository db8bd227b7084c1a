package dev.punctual.internal.engine;

import dev.punctual.internal.log.Log;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.StateCodec;
import dev.punctual.internal.rules.TaskEvent;
import dev.punctual.internal.rules.TaskHistory;
import dev.punctual.internal.rules.TaskRecord;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.internal.time.Nanos;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Connects one name to the {@link StateStore}: how its stored state is taken up, and when it is written. */
final class TaskPersistence {

    /** With fires this far apart, a run's start is written before the run begins, and its end at once. */
    private static final long SPARSE = 60 * Nanos.SECOND;

    /** A task's state as an earlier process left it. */
    record Inherited(TaskState state, TaskHistory history) {}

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
    Inherited load(TaskSpec spec, EngineContext context, Consumer<TaskEvent> events) {
        StateStore.Saved saved = store.load(spec.name());
        if (saved == null) {
            return null;
        }
        Moment now = context.clocks.now();
        try {
            StateCodec.Opener opener = new StateCodec.Opener(
                    spec.name(),
                    spec.schedule(),
                    spec.settings(),
                    context.seedFor(spec.name()),
                    stored -> momentOf(stored, now),
                    events);
            TaskState state = store.codec().read(saved.state(), opener);
            storedSchedule = state.declaration().schedule();
            warnIfShared(spec.name(), state.record());
            return new Inherited(state, saved.history());
        } catch (RuntimeException damage) {
            store.damaged(spec.name(), damage);
            return null;
        }
    }

    /** Call under the name's lock, as for the next. */
    void changed() {
        store.changed(source);
    }

    void attemptStarts(Attempt attempt, Schedule schedule) {
        long due = Nanos.sinceEpoch(attempt.start().due());
        long gap = schedule instanceof Schedule.Cron cron
                ? Nanos.minus(cron.fires().after(due), due)
                : Math.abs(due - lastDue);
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
    static void declared(LiveTask task) {
        TaskPersistence persistence = task.owner.persistence;
        Schedule schedule = task.spec.schedule();
        if (persistence != null
                && (schedule instanceof Schedule.Once
                        || !schedule.toString().equals(String.valueOf(persistence.storedSchedule)))) {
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

    /**
     * Accounts for the time since the state was stored, and puts this process's declaration in force. A one-time task
     * runs at each start, as it does with no stored state, unless it is a key's.
     */
    static TaskState resume(TaskState state, TaskSpec spec, boolean isKey, Moment now) {
        state.crash("The process ended during the run", true);
        state.settleAsDowntime(now);
        state.declare(spec.schedule(), spec.initialDelay(), spec.settings());
        if (state.schedule() instanceof Schedule.Once && !isKey && !state.hasOpenRun()) {
            state.beginAfterDowntime(spec.initialDelay());
        } else if (state.schedule() instanceof Schedule.Custom && state.waitingSince() == Nanos.NEVER) {
            state.begin(spec.initialDelay());
        }
        return state;
    }

    private static void warnIfShared(String name, TaskRecord record) {
        if (record.isShared) {
            record.isShared = false;
            record.markMissedAsLowerBound();
            Log.warn(
                    "Several tasks share the name '" + name
                            + "', and the state directory keeps the next fire of only one. Fires that the others had during the restart are neither run nor counted. Give each a name of its own with PunctualTaskScheduler.named, or use keyed schedules.");
        }
    }

    /** A stored time that is ahead of the clock reads as a step back, so the rules for that apply. */
    private static Moment momentOf(long stored, Moment now) {
        long nanos = Math.min(now.nanos(), now.nanosAt(stored));
        return new Moment(nanos, stored, stored - nanos, Moment.Stall.NONE);
    }
}
