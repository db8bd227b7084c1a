package dev.punctual.internal.engine;

import dev.punctual.internal.engine.Attempt.Result;
import dev.punctual.internal.engine.QueuedStart.Answer;
import dev.punctual.internal.engine.QueuedStart.Claim;
import dev.punctual.internal.log.Log;
import dev.punctual.internal.pool.Pool;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.Timeline;
import dev.punctual.internal.time.Nanos;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Drives one task's {@link Timeline} on a pool.
 *
 * <p>The task has at most one {@link QueuedStart} in the queue and at most one {@link Run}, so it cannot overlap itself. Every
 * change has one shape: under the record's lock, settle the course, take the step, and put the turn where it now
 * belongs; then, outside the lock, start threads, log and tell listeners. All fields are guarded by the record.
 */
final class LiveTask {

    private static final long SEED_SPREAD = 0x9E3779B97F4A7C15L;

    private final TaskSpec spec;
    private final NodeTask record;
    private final Attempts attempts;
    private final EngineContext shared;
    private final TaskFuture future;
    private final TaskEnd ending = new TaskEnd();
    private final Timeline course;
    private final Runs runs;

    private boolean begun;
    private boolean held;
    private boolean watchesClock;
    private boolean left;
    private @Nullable QueuedStart turn;

    /** The pool's total of waiting when the task last had no fire due. */
    private long waitedBefore;

    /** Call under the record's lock. */
    LiveTask(TaskSpec spec, NodeTask record, Attempts attempts, EngineContext shared) {
        this.spec = spec;
        this.record = record;
        this.attempts = attempts;
        this.shared = shared;
        this.future = new TaskFuture(this, shared.timebase());
        long seed = shared.timebase().seed() + spec.name().hashCode() * SEED_SPREAD;
        this.course = new Timeline(record.scheduleOver(spec.schedule()), spec.settings(), record.ledger(), seed);
        this.runs = new Runs(spec, course, attempts, record.history());
    }

    String name() {
        return spec.name();
    }

    TaskSpec spec() {
        return spec;
    }

    NodeTask record() {
        return record;
    }

    TaskFuture future() {
        return future;
    }

    TaskEnd ending() {
        return ending;
    }

    TaskPool lane() {
        return attempts.lane;
    }

    /** Plans the first fire, unless that is done. */
    void begin() {
        change(now -> {
            if (!begun && !ending.isReached()) {
                begun = true;
                course.begin(now, spec.initialDelay());
            }
        });
    }

    /** Takes in a pause, a stop, their end, or a step of the clock. */
    void refresh() {
        change(now -> {});
    }

    /** Follows the name's schedule in force, which is {@code declared} unless it has been rescheduled. */
    void follow(Schedule declared) {
        change(now -> {
            if (!ending.isReached()) {
                course.follow(record.scheduleOver(declared), now);
            }
        });
    }

    void askForManualRun() {
        change(runs::askForManual);
    }

    boolean cancel(boolean interrupt) {
        boolean cancelled;
        synchronized (record) {
            settle();
            cancelled = ending.reach(true, null);
            course.end();
            if (cancelled && interrupt) {
                interruptRun();
            }
        }
        refresh();
        return cancelled;
    }

    /** Cancels the task, and interrupts its run even if it was cancelled before. */
    void abort() {
        cancel(false);
        interruptRun();
    }

    /** Says whether the task will go on if it is left alone. */
    boolean isOnCourse() {
        synchronized (record) {
            settle();
            Attempt attempt = runs.attempt();
            return isExpectedToRun() || (attempt != null && attempt.isLast() && isOneTime());
        }
    }

    boolean isOneTime() {
        synchronized (record) {
            return course.schedule() instanceof Schedule.Once;
        }
    }

    long nanosToNextFire() {
        synchronized (record) {
            Moment now = settle();
            long fire = Math.min(course.waitingSince(now), course.nextFire(now));
            boolean hasNoneToCome = fire == Nanos.NEVER && (ending.isReached() || course.isRunning());
            return hasNoneToCome ? 0 : Nanos.minus(fire, now.wall());
        }
    }

    /** Starts an attempt if the turn is still the task's and one is due; else puts the task back in the queue. */
    @Nullable
    Claim claim(QueuedStart reached) {
        long wallClockLag;
        do {
            synchronized (record) {
                if (!reached.equals(turn)) {
                    return null;
                }
                Moment now = settle();
                Run run = mayStart() ? runs.startAttempt(now) : null;
                if (run != null) {
                    turn = null;
                    Attempt attempt = Objects.requireNonNull(run.attempt);
                    reached.enterGate(attempt);
                    return new Claim(run, attempt, course.schedule());
                }
                long deadline = course.deadline(now);
                wallClockLag = deadline > now.nanos() ? 0 : now.wallAt(deadline) - now.wall();
                turn = wallClockLag > 0 ? turn : null;
            }
        } while (reached.waitOut(wallClockLag));
        refresh();
        return null;
    }

    void conclude(Result result, @Nullable Failure failure, boolean retries, @Nullable Answer answer) {
        change(now -> {
            runs.endAttempt(result, failure, retries, now);
            if (answer != null && answer.askedOf().equals(course.schedule()) && !ending.isReached()) {
                heed(answer, now);
            }
        });
        if (answer != null && answer.failure() != null) {
            Log.error("The trigger of task '" + name() + "' failed, so the task has ended.", answer.failure());
        }
    }

    /** Puts the task back on its course after a turn was cut short. One that has no fire to come fails. */
    void recover(@Nullable Attempt won, Throwable fault) {
        change(now -> {
            runs.abandon(won, now);
            if (course.isExhausted()) {
                ending.reach(false, fault);
            }
            dropTurn();
            left = false; // The engine may not have heard, and can hear twice.
        });
    }

    /** Accounts for the time up to now. Call under the record's lock. */
    Moment settle() {
        Moment now = shared.clocks().now();
        record.settle(this, now);
        boolean shouldHold = !spec.settings().enabled()
                || record.isPaused()
                || !shared.gate().isOpen();
        if (shouldHold != held) {
            held = shouldHold;
            course.hold(held, now);
        }
        return now;
    }

    /** Returns since when others have held every thread. Call under the record's lock. */
    long busySince(Moment now) {
        // Either sign is enough: a thread that came free an instant ago hides the first, and a race the second.
        return Math.min(pool().lastIdle(), now.nanos() - (pool().waitedNanos() - waitedBefore));
    }

    /** Call under the record's lock, as for the three that follow. */
    Timeline course() {
        return course;
    }

    @Nullable
    Run run() {
        return runs.current();
    }

    @Nullable
    QueuedStart turn() {
        return turn;
    }

    /** Says whether the task is meant to be running on its schedule. */
    boolean isExpectedToRun() {
        return begun && !held && !ending.isReached() && !(course.schedule() instanceof Schedule.None);
    }

    private void change(Consumer<Moment> step) {
        Run ended;
        boolean leaves;
        Moment now;
        synchronized (record) {
            now = settle();
            step.accept(now);
            ended = endRunIfOver(now);
            placeTurn(now);
            if (ended != null
                    && ended.lateness > CronPrefetcher.CROWDED
                    && course.schedule() instanceof Schedule.Cron cron) {
                shared.lookahead().ask(cron.fires(), course.nextFire(now));
            }
            watchClock();
            leaves = !left && ending.isReached() && runs.current() == null;
            left |= leaves;
            record.changed(this, leaves, now);
        }
        pool().ensureWorkers();
        if (ended != null) {
            ended.report(name(), leaves && spec.schedule() instanceof Schedule.Once, now, shared.listeners());
        }
        if (leaves) {
            shared.onLeave().accept(this);
        }
    }

    private boolean mayStart() {
        return shared.gate().isOpen() && !ending.isReached();
    }

    private void interruptRun() {
        synchronized (record) {
            Attempt attempt = runs.attempt();
            if (attempt != null) {
                attempt.interrupt();
            }
        }
    }

    private void heed(Answer answer, Moment now) {
        if (answer.failure() != null) {
            ending.reach(false, answer.failure());
        } else if (answer.next() != null) {
            course.plan(answer.next(), now);
        }
    }

    private @Nullable Run endRunIfOver(Moment now) {
        Run ended = runs.endIfOver(ending.isReached(), now);
        if (course.isExhausted()) {
            ending.reach(false, ended != null && course.schedule() instanceof Schedule.Once ? ended.escaped() : null);
        }
        if (ending.isReached()) {
            course.end();
        }
        return ended;
    }

    private void placeTurn(Moment now) {
        long deadline = mayStart() ? runs.deadline(now) : Nanos.NEVER;
        if (turn != null && turn.deadline == deadline) {
            return;
        }
        dropTurn();
        if (deadline != Nanos.NEVER) {
            QueuedStart next = new QueuedStart(this, shared, deadline);
            next.timer = pool().enqueue(deadline, next);
            turn = next;
            waitedBefore = deadline > now.nanos() ? pool().waitedAsCounted() : waitedBefore;
        }
    }

    private void dropTurn() {
        if (turn != null && turn.timer != null) {
            turn.timer.cancel(false);
        }
        turn = null;
    }

    private void watchClock() {
        boolean shouldWatch = course.schedule() instanceof Schedule.Cron && isExpectedToRun();
        if (shouldWatch != watchesClock) {
            watchesClock = shouldWatch;
            shared.clockWatch().count(shouldWatch ? 1 : -1);
        }
    }

    private Pool pool() {
        return attempts.lane.pool();
    }
}
