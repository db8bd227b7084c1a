package dev.punctual.internal.engine;

import dev.punctual.internal.log.Log;
import dev.punctual.internal.rules.AttemptStart;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskEvent;
import dev.punctual.internal.rules.TaskSettings.SkipWhen;
import dev.punctual.internal.time.Nanos;
import java.lang.reflect.UndeclaredThrowableException;
import java.time.Instant;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * A task that another scheduler fires. Its state follows the same schedule, so fires that the other scheduler drops are
 * counted while it drops them, and each call is matched with the fire that waits.
 */
final class WatchedTask extends LiveTask implements Watch {

    private final WatchedPool threads;

    /** Keeps a manual run and a fire apart. Null where the scheduler lets the task overlap itself. */
    private final @Nullable ReentrantLock oneAtATime;

    private boolean requestIsHandedOver;
    private volatile boolean handsRequestOver;

    WatchedTask(TaskSpec spec, NodeTask owner, WatchedPool threads, boolean overlaps) {
        super(spec, owner, threads.pool);
        this.threads = threads;
        this.oneAtATime = overlaps ? null : new ReentrantLock();
        if (inDowntime) {
            state.beginAfterDowntime(spec.initialDelay());
        }
        threads.tasks.add(this);
    }

    @Override
    public void run() {
        alone(this::fire);
    }

    @Override
    public void nextFireAt(@Nullable Instant next) {
        change(() -> state.answerTrigger(next));
    }

    @Override
    public void triggerFailed(Throwable failure) {
        fail("The trigger of task '" + spec.name() + "' failed", failure);
    }

    @Override
    public void cancel() {
        cancel(false);
    }

    /** The threads are not ours to interrupt. */
    @Override
    void abort() {
        cancel();
    }

    /** The other scheduler keeps the schedule that it was given. */
    @Override
    void redeclare(TaskSpec changed) {
        super.redeclare(spec.with(
                spec.schedule(), spec.initialDelay(), changed.settings().onOtherScheduler()));
    }

    @Override
    Runnable prepare(TaskAction action) {
        if (action.kind() == TaskAction.Kind.RESCHEDULE) {
            throw new IllegalStateException("Cannot reschedule task '" + spec.name()
                    + "': it runs on the scheduler bean '" + threads.scheduler.name() + "', which keeps its schedule");
        }
        return () -> {};
    }

    @Override
    boolean isStopped() {
        return false;
    }

    /** The other scheduler's error handler gets them. */
    @Override
    boolean logsFailures() {
        return false;
    }

    @Override
    void plan() {
        if (state.isFinished()) {
            threads.tasks.remove(this);
        } else if (state.hasRequest()
                && !state.isInAttempt()
                && !requestIsHandedOver
                && state.wakeAt() <= state.now().nanos()) {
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
            threads.scheduler.manualRuns().execute(() -> alone(this::runRequested));
        } catch (RuntimeException refusal) {
            synchronized (owner) {
                requestIsHandedOver = false;
            }
            Log.warn("The scheduler bean '" + threads.scheduler.name() + "' did not take a manual run of task '"
                    + spec.name() + "', which waits: " + refusal);
        }
    }

    /** Returns the monotonic time since which a fire has waited for a thread, or a later one if none does. */
    long dueSince() {
        synchronized (owner) {
            settle();
            return state.fireDeadline();
        }
    }

    private void alone(Runnable step) {
        if (oneAtATime == null) {
            step.run();
            return;
        }
        oneAtATime.lock();
        try {
            step.run();
        } finally {
            oneAtATime.unlock();
        }
    }

    private void fire() {
        SkipWhen calendar = spec.settings().skipWhen();
        boolean skips = false;
        if (calendar != null) {
            Instant due;
            synchronized (owner) {
                settle();
                due = state.fireObserved();
            }
            if (due == null && !end.isReached()) {
                return;
            }
            skips = due != null && calendar.accepts().test(due);
        }
        Attempt begun = start(skips);
        if (begun != null) {
            make(begun);
        } else {
            refresh();
        }
    }

    private @Nullable Attempt start(boolean skips) {
        synchronized (owner) {
            settle();
            if (state.isFinished()) {
                // Our scheduler has shut down before the other. The call goes through, with nothing left to count it.
                AttemptStart uncounted = new AttemptStart(
                        Nanos.toInstant(state.now().wall()), 1, false, TaskEvent.Started.NO_FIRE, null);
                return state.record().isPaused() || !spec.settings().enabled()
                        ? null
                        : new Attempt(
                                context, pool, spec, uncounted, state.now().nanos());
            }
            if (state.fireObserved() == null) {
                return null;
            }
            if (skips || state.hasOpenRun()) {
                state.skipFire();
                // The repeat of a crashed run takes this fire's place.
                return state.hasOpenRun() ? begin(state.startRequested()) : null;
            }
            return begin(state.startObserved());
        }
    }

    private void runRequested() {
        Attempt begun;
        synchronized (owner) {
            settle();
            requestIsHandedOver = false;
            begun = state.isFinished() ? null : begin(state.startRequested());
        }
        if (begun != null) {
            make(begun);
        }
    }

    private @Nullable Attempt begin(@Nullable AttemptStart start) {
        Attempt begun = start == null ? null : adopt(start);
        if (begun != null && oneAtATime == null) {
            detach(begun);
        }
        return begun;
    }

    private void make(Attempt begun) {
        threads.starts(begun);
        owner.announce(begun);
        WorkResult result = begun.make();
        if (result == null) {
            follow(begun);
            return;
        }
        conclude(begun, result);
        Throwable thrown = result.unhandled();
        if (thrown instanceof Error error) {
            throw error;
        }
        if (thrown != null) {
            throw thrown instanceof RuntimeException unchecked ? unchecked : new UndeclaredThrowableException(thrown);
        }
    }
}
