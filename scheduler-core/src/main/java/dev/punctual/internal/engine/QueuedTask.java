package dev.punctual.internal.engine;

import dev.punctual.internal.log.Log;
import dev.punctual.internal.rules.AttemptStart;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSettings.SkipWhen;
import dev.punctual.internal.time.Nanos;
import java.time.Instant;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** A task on one of the engine's pools. It has at most one {@link QueuedStart} in the queue, so it cannot overlap itself. */
final class QueuedTask extends LiveTask {

    private static final long LONGEST_WAIT_FOR_TRIGGER_SECONDS = 5;

    private final TaskPools pools;

    /** Held by the one thread that is inside the task's custom trigger, and taken before the name's lock. */
    private final @Nullable ReentrantLock inTrigger;

    @Nullable
    QueuedStart queued;

    /** The pool's total of waiting when the task last had no fire due. */
    private long waitedBefore;

    // For a custom trigger: its last fire, when that started, and whether a worker is about to ask for the next.
    private Instant lastDue = Instant.EPOCH;
    private Instant lastStart = Instant.EPOCH;
    private boolean workerAsksTrigger;

    QueuedTask(TaskSpec spec, NodeTask owner, TaskPools pools) {
        super(spec, owner, pools.of(spec));
        this.pools = pools;
        this.inTrigger = spec.schedule() instanceof Schedule.Custom ? new ReentrantLock() : null;
    }

    @Override
    boolean isStopped() {
        return !context.permits.isOpen();
    }

    @Override
    public long busySince() {
        // A thread that came free an instant ago hides the first sign, and a race hides the second. Either is enough.
        return Math.min(
                pool.pool().lastIdle(),
                state.now().nanos() - (pool.waitedBy(state.now().nanos()) - waitedBefore));
    }

    @Override
    void plan() {
        long now = state.now().nanos();
        boolean needsTrigger = state.awaitsTrigger() && !workerAsksTrigger && !isStopped();
        long deadline = needsTrigger ? now : state.wakeAt();
        deadline = inDowntime ? Nanos.NEVER : deadline;
        if (queued != null && queued.deadline == deadline) {
            return;
        }
        leaveQueue();
        if (deadline != Nanos.NEVER) {
            QueuedStart next = new QueuedStart(this, deadline);
            next.timer = pool.pool().enqueue(deadline, next, now);
            queued = next;
            waitedBefore = deadline > now ? pool.waitedAsCounted() : waitedBefore;
        }
    }

    @Override
    void afterPlan() {
        pool.pool().ensureWorkers();
    }

    @Override
    void redeclare(TaskSpec changed) {
        TaskPool before = pool;
        TaskSettings was = spec.settings();
        boolean moves = was.dedicatedThread() != changed.settings().dedicatedThread()
                || (!was.dedicatedThread()
                        && !Objects.equals(was.pool(), changed.settings().pool()));
        if (moves) {
            TaskPool after = pools.of(changed);
            change(() -> {
                leaveQueue();
                pool = after;
            });
            pools.release(before);
        }
        super.redeclare(changed);
    }

    /** A custom trigger's first answer is long past by the time of a reset, so it is asked as if a run had just ended. */
    @Override
    Runnable prepare(TaskAction action) {
        if (action.kind() != TaskAction.Kind.RESET
                || inTrigger == null
                || !(spec.schedule() instanceof Schedule.Custom custom)
                || !owner.isRescheduled()) {
            return () -> {};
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
            Instant next = custom.trigger().next(now, now, now);
            return () -> state.restartTrigger(
                    next == null
                            ? new Schedule.Once()
                            : new Schedule.Custom(custom.description(), next, custom.trigger()));
        } catch (RuntimeException failure) {
            throw new IllegalStateException(refusal + "threw " + failure, failure);
        } finally {
            inTrigger.unlock();
        }
    }

    /** Starts an attempt if the place in the queue is still the task's and one is due; else queues the task again. */
    @Nullable
    Attempt claim(QueuedStart reached) {
        Instant allowed = null;
        while (true) {
            SkipWhen calendar = spec.settings().skipWhen();
            Instant due;
            long wallClockLag = 0;
            synchronized (owner) {
                if (!reached.equals(queued)) {
                    return null;
                }
                settle();
                due = calendar == null ? null : state.dueFire();
                due = Objects.equals(due, allowed) ? null : due;
                if (due == null) {
                    AttemptStart start = state.start(null);
                    if (start != null) {
                        return begin(reached, start);
                    }
                    long deadline = state.fireDeadline();
                    wallClockLag = deadline > state.now().nanos()
                            ? 0
                            : state.now().wallAt(deadline) - state.now().wall();
                }
            }
            if (due != null && calendar != null && !calendar.accepts().test(due)) {
                allowed = due;
            } else if (wallClockLag > 0) {
                // The wall clock has drifted behind. Queueing again would put the task after others due at that
                // instant.
                context.timebase.parkUntil(context.timebase.nanoTime() + wallClockLag);
            } else {
                requeue(due);
                return null;
            }
        }
    }

    /** Asks a custom trigger for the next fire, if that is wanted. */
    void askTrigger() {
        if (inTrigger == null) {
            return;
        }
        inTrigger.lock();
        try {
            Schedule.Trigger trigger;
            Instant due;
            Instant start;
            synchronized (owner) {
                trigger = state.awaitsTrigger() && state.schedule() instanceof Schedule.Custom custom
                        ? custom.trigger()
                        : null;
                workerAsksTrigger = trigger != null;
                due = lastDue;
                start = lastStart;
            }
            if (trigger != null) {
                ask(trigger, due, start);
            }
        } finally {
            inTrigger.unlock();
        }
    }

    /** Puts the task back on its schedule after a fault outside its work. An attempt that was not made is made again. */
    void recover(@Nullable Attempt unmade) {
        change(() -> {
            if (state.isInAttempt() && (attempt == null || attempt.equals(unmade))) {
                if (attempt != null) {
                    owner.attemptEnded(attempt, state.now());
                }
                attempt = null;
                state.postpone();
            }
            workerAsksTrigger = false;
            leaveQueue();
            repeatLeaving();
        });
    }

    private void ask(Schedule.Trigger trigger, Instant due, Instant start) {
        Instant now = context.timebase.clock().instant();
        Instant next;
        try {
            next = trigger.next(due, start, now);
        } catch (Throwable failure) {
            boolean stillAwaited;
            synchronized (owner) {
                stillAwaited = state.awaitsTrigger();
                workerAsksTrigger = stillAwaited;
            }
            if (stillAwaited) {
                fail("The trigger of task '" + spec.name() + "' failed", failure);
            } else {
                Log.error(
                        "The trigger of task '" + spec.name() + "' failed. The task follows another schedule by now.",
                        failure);
            }
            return;
        }
        change(() -> {
            workerAsksTrigger = false;
            state.answerTrigger(next);
        });
    }

    private Attempt begin(QueuedStart reached, AttemptStart start) {
        queued = null;
        Attempt begun = adopt(start);
        reached.enter(begun);
        workerAsksTrigger = inTrigger != null;
        if (start.startsFire()) {
            noteFire(start.due());
            if (start.lateness() > CronPrefetcher.CROWDED && state.schedule() instanceof Schedule.Cron cron) {
                context.prefetcher.ask(cron.fires(), state.nextFire());
            }
        }
        return begun;
    }

    private void requeue(@Nullable Instant skipped) {
        change(() -> {
            if (skipped != null && skipped.equals(state.dueFire())) {
                state.skipFire();
                noteFire(skipped);
            }
            workerAsksTrigger = inTrigger != null;
            leaveQueue();
        });
    }

    private void noteFire(Instant due) {
        if (inTrigger != null) {
            lastDue = due;
            lastStart = Nanos.toInstant(state.now().wall());
        }
    }

    private void leaveQueue() {
        if (queued != null && queued.timer != null) {
            queued.timer.cancel(false);
        }
        queued = null;
    }
}
