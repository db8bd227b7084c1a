package dev.punctual.internal.engine;

import dev.punctual.internal.log.Log;
import dev.punctual.internal.rules.AttemptResult;
import dev.punctual.internal.rules.AttemptStart;
import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.Driver;
import dev.punctual.internal.rules.Effects;
import dev.punctual.internal.rules.Failures;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.OpenRun;
import dev.punctual.internal.rules.SharedPauses;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskEvent;
import dev.punctual.internal.rules.TaskEvent.Signal;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskState;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Drives one {@link TaskState} in this process. A subclass says how the task gets its thread.
 *
 * <p>Every change has one shape: under the lock of the task's name, give the state an event and {@linkplain #apply
 * apply} its effects; then, outside the lock, {@linkplain #complete complete} those that call foreign code. All fields
 * are guarded by that lock.
 */
abstract class TaskDriver implements Driver {

    final NodeTask owner;
    final EngineContext context;
    final TaskState state;
    final TaskFuture future = new TaskFuture(this);

    /** Any thread may read these two. */
    volatile TaskSpec spec;

    volatile TaskPool pool;

    /** The attempt that the timeline waits for. */
    @Nullable
    Attempt attempt;

    /** Whether it has ended, and another task's state stands for its name. */
    boolean isReplaced;

    /** What the last attempt threw, while a retry is to come. */
    private @Nullable Throwable unreported;

    /** The same, once no retry is to come after all, until it has been logged. */
    private volatile @Nullable Throwable givenUp;

    private boolean shutDown;
    private boolean cutOff;
    private boolean watchesClock;

    /** Set under the lock when the task has ended and has no run left. */
    private volatile boolean hasLeft;

    TaskDriver(TaskSpec spec, NodeTask owner, TaskPool pool) {
        this.spec = spec;
        this.owner = owner;
        this.pool = pool;
        this.context = owner.context;
        this.state = owner.stateFor(spec);
    }

    /** Arranges for the task to get a thread when it needs one. Called under the lock, so it calls no foreign code. */
    abstract void plan(Effects effects, long now);

    /** Does what {@link #plan} could not do under the lock. */
    abstract void afterPlan();

    /** Checks an action that this kind of task may not take, and returns its event. It may call foreign code. */
    abstract TaskEvent.Asked prepare(TaskAction action, boolean isFirst);

    /** Says whether what the work threw should be logged, since nothing else has dealt with it. */
    abstract boolean logsFailures();

    @Override
    public final SharedPauses sharedPauses() {
        return context.fleet.nodePauses();
    }

    @Override
    public final @Nullable String method() {
        return owner.isKey() ? owner.group() : null;
    }

    @Override
    public List<String> blockers(long from, long to) {
        return pool.culprits(spec.name(), from, to);
    }

    @Override
    public final List<TaskSnapshot.Run> recentRuns() {
        return owner.log == null ? List.of() : owner.log.runs();
    }

    @Override
    public final boolean keepsState() {
        return owner.persistence != null && !owner.persistence.isReleased();
    }

    @Override
    public final boolean hasStandIns() {
        return spec.work() instanceof Work.Locked;
    }

    final Effects send(TaskEvent event) {
        Effects effects;
        synchronized (owner) {
            effects = apply(event, context.clocks.now());
        }
        complete(effects);
        return effects;
    }

    /** Accounts for the time up to now, and leaves the task's place in the queue alone. Call under the lock. */
    final void settle() {
        owner.keep(state.on(Signal.TIME_PASSED, context.clocks.now(), this).entries());
    }

    final <T> T read(Function<TaskState, T> reading) {
        synchronized (owner) {
            settle();
            return reading.apply(state);
        }
    }

    void redeclare(Declaration anew) {
        Effects effects;
        synchronized (owner) {
            if (hasLeft) {
                // A new schedule would revive it where no cancel and no shutdown can reach it.
                return;
            }
            spec = spec.with(anew);
            effects = apply(new TaskEvent.Declared(anew), context.clocks.now());
        }
        complete(effects);
    }

    final boolean cancel(boolean interrupt) {
        boolean cancelled;
        Attempt running;
        Effects effects;
        synchronized (owner) {
            Moment now = context.clocks.now();
            cancelled = future.end(true, null);
            running = attempt;
            effects = apply(cancelled ? Signal.CANCELLED : Signal.TIME_PASSED, now);
        }
        complete(effects);
        if (cancelled && interrupt && running != null) {
            running.interrupt();
        }
        return cancelled;
    }

    /** Ends the task for a shutdown. As on Spring's scheduler, its future can still be cancelled while a run goes on. */
    final void shutDown() {
        Effects effects;
        synchronized (owner) {
            shutDown = true;
            effects = apply(future.isDone() ? Signal.TIME_PASSED : Signal.CANCELLED, context.clocks.now());
        }
        complete(effects);
    }

    /** Interrupts the run of a task that a shutdown has cancelled. */
    void cutOff() {
        Attempt running;
        synchronized (owner) {
            cutOff = true;
            running = attempt;
        }
        if (running != null) {
            running.interrupt();
        }
    }

    /** Ends the task for a reason that is no cancel, no shutdown and no spent schedule. */
    final void fail(String why, Throwable fault) {
        Failure failure = Failures.describe(fault, context.timebase.clock().instant());
        Effects effects;
        synchronized (owner) {
            Moment now = context.clocks.now();
            effects = apply(
                    !shutDown && future.end(false, fault) ? new TaskEvent.Faulted(failure) : Signal.TIME_PASSED, now);
        }
        complete(effects);
        Log.error(why + ", so the task has ended.", fault);
    }

    /** Returns the moment for a start at this monotonic time. No cron starts before the wall clock has shown its fire. */
    final Moment momentOfStart(long nanos) {
        return state.schedule().followsWallClock()
                ? context.clocks.at(nanos, Math.min(state.waitingSince(), state.nextFire()))
                : context.clocks.at(nanos);
    }

    /** Gives the state an event, and does all that follows under the lock. */
    final Effects apply(TaskEvent event, Moment now) {
        Effects effects = state.on(event, now, this);
        act(effects, now.nanos());
        return effects;
    }

    /** Does the rest, outside the lock. */
    final void complete(Effects effects) {
        afterPlan();
        owner.report(effects.entries());
        Throwable failure = givenUp == null ? null : takeGivenUp();
        if (failure != null) {
            Log.error("Task '" + spec.name() + "' failed, and ended before its retry.", failure);
        }
        if (hasLeft) {
            // The engine may hear of it twice.
            context.onLeave.accept(this);
        }
    }

    /** Returns the attempt that the state has just started, if it has. Call under the lock. */
    final @Nullable Attempt begin(Effects effects, long now) {
        AttemptStart start = effects.start();
        if (start == null) {
            return null;
        }
        Attempt begun = new Attempt(context, pool, spec, owner.group(), start, now);
        owner.attemptStarts(begun, this);
        attempt = start.run().equals(state.openRun()) ? begun : attempt;
        return begun;
    }

    /** Takes the end of a call of the work, which has no result if the work goes on elsewhere. */
    final Effects returned(Attempt made, @Nullable WorkResult result) {
        if (result != null) {
            return conclude(made, result);
        }
        Effects effects;
        synchronized (owner) {
            owner.endsElsewhere = true;
            effects = apply(new TaskEvent.ReturnedEarly(made.start().run()), context.clocks.now());
            attempt = made.equals(attempt) && state.openRun() == null ? null : attempt;
        }
        complete(effects);
        made.whenEnded(later -> conclude(made, later));
        return effects;
    }

    /** Doing this twice for one attempt changes nothing. */
    private Effects conclude(Attempt ended, WorkResult result) {
        AttemptResult described = result.describe(context.timebase.clock());
        OpenRun run = ended.start().run();
        Effects effects;
        boolean logs;
        synchronized (owner) {
            Moment now = context.clocks.at(ended.endNanos());
            owner.attemptEnded(ended, now.nanos());
            effects = state.on(new TaskEvent.AttemptEnded(run, described, cutOff), now, this);
            attempt = ended.equals(attempt) ? null : attempt;
            boolean goesOn = run.equals(state.openRun()) && !cutOff;
            if (goesOn || (unreported != null && !result.lockedOut())) {
                unreported = goesOn ? result.failure() : null;
            }
            boolean failsFuture = result.escaped()
                    && state.isFinished()
                    && !state.schedule().repeats()
                    && !shutDown
                    && future.end(false, result.unhandled());
            logs = result.escaped() && !goesOn && !failsFuture && logsFailures();
            act(effects, now.nanos());
        }
        complete(effects);
        if (logs) {
            Log.about(
                    spec.name(),
                    ended.start().due(),
                    () -> Log.error("Task '" + spec.name() + "' failed.", result.failure()));
        }
        if (owner.persistence != null) {
            owner.persistence.writeNow();
        }
        return effects;
    }

    private void act(Effects effects, long now) {
        owner.keep(effects.entries());
        plan(effects, now);
        boolean shouldWatch = state.schedule().followsWallClock() && state.isActive();
        if (shouldWatch != watchesClock) {
            watchesClock = shouldWatch;
            context.clockChecker.count(shouldWatch ? 1 : -1);
        }
        boolean isOver = state.isOver(owner.isKey()) && attempt == null && effects.start() == null;
        if (unreported != null && (isOver || state.openRun() == null)) {
            givenUp = unreported;
            unreported = null;
        }
        if (isOver && !hasLeft) {
            future.end(shutDown, null);
            owner.remove(this);
            hasLeft = true;
        }
        if (owner.persistence != null) {
            owner.persistence.stepped();
        }
    }

    private @Nullable Throwable takeGivenUp() {
        synchronized (owner) {
            Throwable taken = givenUp;
            givenUp = null;
            return taken;
        }
    }
}
