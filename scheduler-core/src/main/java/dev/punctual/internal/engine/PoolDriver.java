package dev.punctual.internal.engine;

import dev.punctual.internal.log.Log;
import dev.punctual.internal.pool.Wakeup;
import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.Effects;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskEvent;
import dev.punctual.internal.rules.TaskEvent.Signal;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSettings.GroupName;
import dev.punctual.internal.time.Nanos;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** Drives a task on one of the engine's pools, where it has one place in the queue. */
final class PoolDriver extends TaskDriver implements Wakeup.Handler, NamedRunnable {

    private static final long LONGEST_WAIT_FOR_TRIGGER_SECONDS = 5;
    private static final long WAIT_FOR_MEMORY = Nanos.SECOND / 10;

    Wakeup wakeup;

    private final TaskPools pools;

    /** Held by the one thread that is inside the task's custom trigger, and taken before the name's lock. */
    private final @Nullable ReentrantLock inTrigger;

    private boolean isAskingTrigger;

    /** Made when the task first asks for a place in a group. */
    private volatile @Nullable GroupMembership membership;

    PoolDriver(TaskSpec spec, NodeTask owner, TaskPools pools) {
        super(spec, owner, pools.of(spec));
        this.pools = pools;
        this.wakeup = pool.pool().wakeup(this);
        this.inTrigger = spec.schedule().trigger() == null ? null : new ReentrantLock();
    }

    @Override
    public String taskName() {
        return spec.name();
    }

    @Override
    public boolean isStopped() {
        return !context.permits.isOpen();
    }

    @Override
    public boolean takePlace(GroupName group) {
        return membership().takePlace(group, state.now().nanos());
    }

    @Override
    public List<String> blockers(long from, long to) {
        if (owner.awaitsRemovedKey()) {
            return List.of(taskName());
        }
        GroupMembership own = membership;
        return own != null && own.isWaiting() ? own.holdersBetween(from, to) : super.blockers(from, to);
    }

    @Override
    public long busySince(long now) {
        GroupMembership own = membership;
        if ((own != null && own.isWaiting()) || owner.awaitsRemovedKey()) {
            return Long.MIN_VALUE;
        }
        // A thread that came free an instant ago hides the first sign, and a race hides the second. Either is enough.
        return Math.min(pool.pool().lastIdle(), now - (pool.waitedBy(now) - wakeup.waitedWhenQueued()));
    }

    @Override
    boolean logsFailures() {
        return true;
    }

    @Override
    void plan(Effects effects, long now) {
        long wakeAt = isAskingTrigger ? state.wakeAt() : effects.wakeAt();
        if (owner.awaitsRemovedKey() || (owner.persistence != null && owner.persistence.holdsRunBack())) {
            wakeAt = Nanos.NEVER;
        }
        GroupName group = state.settings().group();
        if (group != null && state.isInAttempt()) {
            membership().countRunIn(group, now);
        }
        GroupMembership own = membership;
        wakeup.moveTo(own == null ? wakeAt : own.plan(state, wakeAt, now), now);
    }

    /** Is {@link GroupMembership#turn}. Call under the lock. */
    long turnInGroup() {
        GroupMembership own = membership;
        return own == null ? Nanos.NEVER : own.turn();
    }

    @Override
    void afterPlan() {
        pool.pool().ensureWorkers();
        GroupMembership own = membership;
        if (own != null) {
            own.afterPlan();
        }
    }

    @Override
    void redeclare(Declaration anew) {
        context.fleet.declare(spec.name(), anew.settings(), TaskSettings.Scope.NODE);
        TaskPool before = pool;
        TaskSettings was = spec.settings();
        boolean moves = was.dedicatedThread() != anew.settings().dedicatedThread()
                || (!was.dedicatedThread()
                        && !Objects.equals(was.pool(), anew.settings().pool()));
        if (moves) {
            TaskPool after = pools.of(spec.with(anew));
            synchronized (owner) {
                pool = after;
                owner.pool = after;
                replaceWakeup();
            }
            pools.release(before);
        }
        super.redeclare(anew);
    }

    /** A custom trigger's first answer is long past by the time of a reset, so it is asked as if a run had just ended. */
    @Override
    TaskEvent.Asked prepare(TaskAction action, boolean isFirst) {
        Schedule declared = spec.schedule();
        Schedule.Trigger trigger = declared.trigger();
        if (action.kind() != TaskAction.Kind.RESET || inTrigger == null || trigger == null || !owner.isRescheduled()) {
            return new TaskEvent.Asked(action, isFirst, null);
        }
        String refusal = "Cannot reset task '" + spec.name() + "': its trigger ";
        try {
            if (!inTrigger.tryLock(LONGEST_WAIT_FOR_TRIGGER_SECONDS, TimeUnit.SECONDS)) {
                throw new IllegalStateException(refusal + "has yet to answer an earlier question");
            }
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(refusal + "was in use, and the wait for it was interrupted", interrupt);
        }
        try {
            Instant now = context.timebase.clock().instant();
            return new TaskEvent.Asked(action, isFirst, declared.restartedAt(trigger.next(now, now, now)));
        } catch (RuntimeException failure) {
            throw new IllegalStateException(refusal + "threw " + failure, failure);
        } finally {
            inTrigger.unlock();
        }
    }

    /** Has the task look at its state again. */
    @Override
    public void run() {
        send(Signal.TIME_PASSED);
    }

    /** What a worker does on reaching the task's place: the steps of an attempt, with no lock held around the work. */
    @Override
    public void run(Wakeup reached, long reachedAt) {
        Attempt begun = null;
        WorkResult result = null;
        boolean made = false;
        try {
            Effects effects;
            for (long nanos = reachedAt; true; nanos = context.timebase.nanoTime()) {
                long wallClockLag;
                synchronized (owner) {
                    if (!reached.equals(wakeup)) {
                        return;
                    }
                    Moment now = momentOfStart(nanos);
                    effects = apply(Signal.THREAD_FREE, now);
                    begun = begin(effects, now.nanos());
                    if (begun != null) {
                        context.permits.enter();
                        break;
                    }
                    long deadline = state.fireDeadline();
                    wallClockLag = deadline > now.nanos() ? 0 : now.wallAt(deadline) - now.wall();
                }
                if (wallClockLag <= 0) {
                    break;
                }
                // The wall clock has drifted behind. To queue again would put the task after others due then.
                context.timebase.parkUntil(context.timebase.nanoTime() + wallClockLag);
            }
            complete(effects);
            if (begun != null && !owner.beforeAttempt(spec)) {
                recover(begun, null);
            } else if (begun != null) {
                made = true;
                result = begun.make();
                Thread.interrupted();
                effects = returned(begun, result);
            }
            if (effects.question() != null) {
                askTrigger();
            }
        } catch (Throwable fault) {
            recover(begun, made ? Objects.requireNonNullElse(result, WorkResult.thrown(fault)) : null);
            Log.error("Task '" + taskName() + "' met an error outside its work, and goes on.", fault);
        } finally {
            if (begun != null) {
                context.permits.exit();
            }
        }
    }

    /**
     * The trigger may hang, so the task takes another place in the queue, from which a new schedule or a manual run can
     * still start. Only one worker waits for it.
     */
    private void askTrigger() {
        synchronized (owner) {
            if (isAskingTrigger) {
                return;
            }
            replaceWakeup();
            isAskingTrigger = true;
            apply(Signal.TIME_PASSED, context.clocks.now());
        }
        afterPlan();
        ReentrantLock lock = Objects.requireNonNull(inTrigger);
        lock.lock();
        try {
            Effects.TriggerQuestion question;
            synchronized (owner) {
                question = apply(Signal.TIME_PASSED, context.clocks.now()).question();
                isAskingTrigger = question != null;
            }
            afterPlan();
            if (question != null) {
                ask(question);
            }
        } finally {
            lock.unlock();
        }
    }

    private void ask(Effects.TriggerQuestion question) {
        Instant now = context.timebase.clock().instant();
        Instant next;
        try {
            next = question.trigger().next(question.due(), question.start(), now);
        } catch (Throwable failure) {
            String fact = "The trigger of task '" + spec.name() + "' failed";
            if (send(Signal.TIME_PASSED).question() != null) {
                fail(fact, failure);
            } else {
                stopAsking(Signal.TIME_PASSED);
                Log.error(fact + ". The task follows another schedule by now.", failure);
            }
            return;
        }
        stopAsking(new TaskEvent.TriggerAnswered(next));
    }

    private void stopAsking(TaskEvent event) {
        Effects effects;
        synchronized (owner) {
            isAskingTrigger = false;
            effects = apply(event, context.clocks.now());
        }
        complete(effects);
    }

    /**
     * Memory ran out, the application's clock threw, or the store failed. The task must not be left running or unplanned, and an attempt
     * that has no result is made again.
     */
    private void recover(@Nullable Attempt begun, @Nullable WorkResult result) {
        while (true) {
            try {
                if (begun != null && result != null) {
                    returned(begun, result);
                }
                synchronized (owner) {
                    if (attempt == null || attempt.equals(begun)) {
                        if (begun != null) {
                            owner.attemptEnded(begun, begun.startNanos());
                        }
                        attempt = null;
                        apply(Signal.NOT_STARTED, context.clocks.now());
                    }
                }
                stopAsking(Signal.TIME_PASSED);
                return;
            } catch (OutOfMemoryError stillShort) {
                context.timebase.parkUntil(context.timebase.nanoTime() + WAIT_FOR_MEMORY);
            } catch (RuntimeException lasting) {
                context.timebase.parkUntil(context.timebase.nanoTime() + WAIT_FOR_MEMORY);
                if (pool.pool().isShutdown()) {
                    throw lasting;
                }
            }
        }
    }

    /** Call under the lock. */
    private GroupMembership membership() {
        GroupMembership known = membership;
        GroupMembership own = known != null ? known : new GroupMembership(this);
        membership = own;
        return own;
    }

    private void replaceWakeup() {
        wakeup.moveTo(Nanos.NEVER, Nanos.NEVER);
        wakeup = pool.pool().wakeup(this);
    }
}
