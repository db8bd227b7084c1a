package dev.punctual.internal.engine;

import dev.punctual.internal.log.Log;
import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.Effects;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskEvent;
import dev.punctual.internal.rules.TaskEvent.Signal;
import dev.punctual.internal.rules.TaskSnapshot;
import java.lang.reflect.UndeclaredThrowableException;
import java.time.Instant;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Drives a task that another scheduler fires. Its state follows the same schedule, so fires that the other scheduler
 * drops are counted while it drops them, and each call is matched with the fire that waits.
 */
final class WatchDriver extends TaskDriver implements Watch {

    private final WatchedPool threads;

    /** Keeps a manual run and a fire apart. Null where the scheduler lets the task overlap itself. */
    private final @Nullable ReentrantLock oneAtATime;

    private boolean requestIsHandedOver;
    private volatile boolean handsRequestOver;

    WatchDriver(TaskSpec spec, NodeTask owner, WatchedPool threads, boolean overlaps) {
        super(spec, owner, threads.pool);
        this.threads = threads;
        this.oneAtATime = overlaps ? null : new ReentrantLock();
        threads.tasks.add(this);
    }

    @Override
    public void run() {
        runOn(Signal.FIRED_ELSEWHERE);
    }

    @Override
    public void nextFireAt(@Nullable Instant next) {
        send(new TaskEvent.TriggerAnswered(next));
    }

    @Override
    public void triggerFailed(Throwable failure) {
        fail("The trigger of task '" + spec.name() + "' failed", failure);
    }

    @Override
    public void cancel() {
        cancel(false);
    }

    @Override
    public boolean onlyWatches() {
        return true;
    }

    @Override
    public boolean letsRunsOverlap() {
        return oneAtATime == null;
    }

    /** The threads are not ours to interrupt. */
    @Override
    void cutOff() {}

    /** The other scheduler keeps the schedule that it was given. */
    @Override
    void redeclare(Declaration anew) {
        super.redeclare(spec.declaration().with(anew.settings().onOtherScheduler()));
    }

    @Override
    TaskEvent.Asked prepare(TaskAction action, boolean isFirst) {
        if (action.kind() == TaskAction.Kind.RESCHEDULE) {
            throw new IllegalStateException("Cannot reschedule task '" + spec.name()
                    + "': it runs on the scheduler bean '" + threads.scheduler.name() + "', which keeps its schedule");
        }
        if (action.fires() == TaskSnapshot.PausedFires.HOLD) {
            throw new IllegalStateException("Cannot hold the fires of task '" + spec.name()
                    + "': it runs on the scheduler bean '" + threads.scheduler.name() + "', which makes no late run");
        }
        return new TaskEvent.Asked(action, isFirst, null);
    }

    /** The other scheduler's error handler gets them. */
    @Override
    boolean logsFailures() {
        return false;
    }

    @Override
    void plan(Effects effects, long now) {
        if (state.isFinished()) {
            threads.tasks.remove(this);
        } else if (state.hasRequest()
                && !state.isInAttempt()
                && !requestIsHandedOver
                && state.wakeAt() <= state.now().nanos()) {
            // The state's time counts, since a request can come between the end of the work and the news of it.
            requestIsHandedOver = true;
            handsRequestOver = true;
        }
    }

    @Override
    void afterPlan() {
        context.watchdog.ensureWorkers();
        if (!handsRequestOver) {
            return;
        }
        handsRequestOver = false;
        try {
            threads.scheduler.manualRuns().execute(() -> runOn(Signal.THREAD_FREE));
        } catch (RuntimeException refusal) {
            synchronized (owner) {
                requestIsHandedOver = false;
            }
            Log.warn("The scheduler bean '" + threads.scheduler.name() + "' did not take a manual run of task '"
                    + spec.name() + "', which waits: " + refusal);
        }
    }

    private void runOn(Signal call) {
        if (oneAtATime == null) {
            make(call);
            return;
        }
        oneAtATime.lock();
        try {
            make(call);
        } finally {
            oneAtATime.unlock();
        }
    }

    private void make(Signal call) {
        Effects effects;
        Attempt begun;
        synchronized (owner) {
            Moment now = momentOfStart(context.timebase.nanoTime());
            requestIsHandedOver &= call != Signal.THREAD_FREE;
            effects = apply(call, now);
            begun = begin(effects, now.nanos());
        }
        complete(effects);
        if (begun == null) {
            return;
        }
        threads.starts(begun);
        owner.beforeAttempt(spec);
        WorkResult result = begun.make();
        returned(begun, result);
        Throwable thrown = result == null ? null : result.unhandled();
        if (thrown instanceof Error error) {
            throw error;
        }
        if (thrown != null) {
            throw thrown instanceof RuntimeException unchecked ? unchecked : new UndeclaredThrowableException(thrown);
        }
    }
}
