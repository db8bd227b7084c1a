package dev.punctual.internal.engine;

import dev.punctual.internal.log.Log;
import dev.punctual.internal.rules.AttemptResult;
import dev.punctual.internal.rules.AttemptStart;
import dev.punctual.internal.rules.Contention;
import dev.punctual.internal.rules.Failures;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.OpenRun;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskEvent;
import dev.punctual.internal.rules.TaskSettings.Scope;
import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.internal.time.Nanos;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Drives one {@link TaskState} in this process. A subclass says how the task gets its thread.
 *
 * <p>Every change has one shape: under the lock of the task's name, settle the state, take the step, and plan what comes
 * next; then, outside the lock, start threads, log and tell listeners. All fields are guarded by that lock.
 */
abstract class LiveTask implements Contention {

    final NodeTask owner;
    final EngineContext context;
    final TaskState state;
    final TaskEnd end = new TaskEnd();

    /** Any thread may read these two. */
    volatile TaskSpec spec;

    volatile TaskPool pool;

    /** The attempt that the timeline waits for. */
    @Nullable
    Attempt attempt;

    /** Whether the state comes from an earlier process, and this one has yet to begin the task. */
    boolean inDowntime;

    /** What the last attempt threw, while a retry is to come. */
    private @Nullable Throwable unreported;

    private long waitingFrom;
    private boolean aborted;
    private boolean watchesClock;
    private boolean left;

    LiveTask(TaskSpec spec, NodeTask owner, TaskPool pool) {
        this.spec = spec;
        this.owner = owner;
        this.pool = pool;
        this.context = owner.context;
        this.state = owner.stateFor(spec);
        this.inDowntime = state.hasBegun();
    }

    /** Arranges for the task to get a thread when it needs one. Called under the lock, so it calls no foreign code. */
    abstract void plan();

    /** Does what {@link #plan} could not do under the lock. */
    abstract void afterPlan();

    abstract boolean isStopped();

    /** Checks an action that this kind of task may not take, and returns a step to take with it. It may call foreign code. */
    abstract Runnable prepare(TaskAction action);

    /** Plans the first fire, unless that is done. */
    void begin() {
        change(() -> {
            inDowntime = false;
            if (!state.hasBegun() && !state.isFinished()) {
                state.begin(spec.initialDelay());
            }
        });
    }

    /** Takes in a stop, its end, or a step of the clock. */
    final void refresh() {
        change(() -> {});
    }

    void redeclare(TaskSpec changed) {
        change(() -> {
            spec = changed;
            state.declare(changed.schedule(), changed.initialDelay(), changed.settings());
        });
    }

    final boolean cancel(boolean interrupt) {
        boolean cancelled;
        Attempt running;
        synchronized (owner) {
            settle();
            cancelled = end.reach(true, null);
            running = attempt;
            if (cancelled && owner.isDurable()) {
                state.suspend();
            } else if (cancelled) {
                state.end(null);
            }
        }
        refresh();
        if (cancelled && interrupt && running != null) {
            running.interrupt();
        }
        return cancelled;
    }

    /** Cancels the task for a shutdown, and interrupts its run even if it was cancelled before. */
    void abort() {
        cancel(false);
        Attempt running;
        synchronized (owner) {
            aborted = true;
            running = attempt;
        }
        if (running != null) {
            running.interrupt();
        }
    }

    /** Ends the task for a reason that is no cancel, no shutdown and no spent schedule. */
    final void fail(String why, Throwable fault) {
        Failure failure = Failures.describe(fault, context.timebase.clock().instant());
        change(() -> {
            if (end.reach(false, fault)) {
                state.end(failure);
            }
        });
        Log.error(why + ", so the task has ended.", fault);
    }

    /** Says whether the task goes on after a shutdown, by Spring's policies. */
    final boolean outlivesShutdown(boolean runDelayed, boolean continuePeriodic) {
        synchronized (owner) {
            settle();
            if (!(state.schedule() instanceof Schedule.Once)) {
                return continuePeriodic && state.isActive();
            }
            return (runDelayed || nanosToNextFire() <= 0)
                    && (state.isActive() || (attempt != null && attempt.isLast()));
        }
    }

    final long nanosToNextFire() {
        synchronized (owner) {
            settle();
            long fire = Math.min(state.waitingSince(), state.nextFire());
            boolean hasNoneToCome =
                    fire == Nanos.NEVER && (state.isFinished() || state.hasOpenRun() || state.awaitsTrigger());
            return hasNoneToCome ? 0 : Nanos.minus(fire, state.now().wall());
        }
    }

    /** Accounts for the time up to now. Call under the lock. */
    final void settle() {
        Moment now = context.clocks.now();
        waitingFrom = state.fireDeadline();
        if (inDowntime) {
            state.settleAsDowntime(now);
        } else {
            state.settle(now, this);
        }
        state.setStopped(isStopped());
    }

    @Override
    public final List<String> blockers() {
        return pool.culprits(spec.name(), waitingFrom, state.now().nanos());
    }

    /** Returns the tasks that keep this one from a thread now. Call under the lock, settled. */
    final List<String> blockersNow() {
        long since = state.wakeAt();
        return since <= state.now().nanos()
                ? pool.culprits(spec.name(), since, state.now().nanos())
                : List.of();
    }

    /** Makes the attempt that the state has just started the task's own. Call under the lock. */
    final Attempt adopt(AttemptStart start) {
        Attempt made = new Attempt(context, pool, spec, start, state.now().nanos());
        made.task = this;
        owner.attemptStarts(made);
        attempt = made;
        return made;
    }

    /** Lets the timeline go on without waiting for an attempt. Call under the lock. */
    final void detach(Attempt running) {
        if (running.equals(attempt)) {
            running.detachedRun = state.detach();
            attempt = null;
        }
    }

    /** Sees a call that has returned before its work ended through to that end. Only a retry or a claim needs it waited for. */
    final void follow(Attempt deferred) {
        change(() -> {
            owner.endsElsewhere = true;
            if (spec.settings().maxAttempts() == 1 && spec.settings().scope() == Scope.NODE) {
                detach(deferred);
            }
        });
        deferred.whenEnded(result -> conclude(deferred, result));
    }

    final void conclude(Attempt ended, WorkResult result) {
        AttemptResult described = result.describe(context.timebase.clock());
        boolean[] logs = {false};
        change(() -> logs[0] = endAttempt(ended, result, described));
        if (logs[0]) {
            Log.about(
                    spec.name(),
                    ended.start().due(),
                    () -> Log.error("Task '" + spec.name() + "' failed.", result.failure()));
        }
        if (owner.persistence != null) {
            owner.persistence.afterAttempt(ended);
        }
    }

    /** Says whether what the work threw should be logged, since nothing else has dealt with it. */
    boolean logsFailures() {
        return true;
    }

    final void change(Runnable step) {
        boolean leaves;
        Throwable givenUp = null;
        List<TaskEvent.Ended> ends;
        synchronized (owner) {
            settle();
            step.run();
            if (state.isFinished() && end.reach(false, null)) {
                state.end(null);
            }
            if (!state.hasOpenRun() || (state.isFinished() && attempt == null)) {
                givenUp = unreported;
                unreported = null;
            }
            plan();
            watchClock();
            leaves = !left && state.isFinished() && attempt == null;
            left |= leaves;
            ends = owner.changed(this, leaves);
        }
        afterPlan();
        owner.report(ends);
        if (givenUp != null) {
            Log.error("Task '" + spec.name() + "' failed, and ended before its retry.", givenUp);
        }
        if (leaves) {
            context.onLeave.accept(this);
        }
    }

    /** Has the next change tell the engine again that the task has left, in case a fault kept it from hearing. */
    final void repeatLeaving() {
        left = false;
    }

    /** Returns whether to log the failure. Doing this twice for one attempt changes nothing. */
    private boolean endAttempt(Attempt ended, WorkResult result, AttemptResult described) {
        OpenRun detached = ended.detachedRun;
        owner.attemptEnded(ended, state.now());
        if (detached != null) {
            ended.detachedRun = null;
            state.record().endDetached(detached, described, state.now());
        } else if (ended.equals(attempt)) {
            if (state.isInAttempt() && aborted && owner.isDurable()) {
                state.crash("The application shut down during the run", false);
            } else if (state.isInAttempt()) {
                state.endAttempt(described);
            }
            attempt = null;
        }
        if (state.hasOpenRun() && detached == null && !aborted) {
            unreported = result.failure();
            return false;
        }
        unreported = result.lockedOut() ? unreported : null;
        boolean failsFuture =
                state.isFinished() && state.schedule() instanceof Schedule.Once && end.reach(false, result.unhandled());
        if (failsFuture) {
            state.end(null);
        }
        return result.escaped() && !failsFuture && logsFailures();
    }

    private void watchClock() {
        boolean shouldWatch = state.schedule() instanceof Schedule.Cron && state.isActive();
        if (shouldWatch != watchesClock) {
            watchesClock = shouldWatch;
            context.clockChecker.count(shouldWatch ? 1 : -1);
        }
    }
}
