package dev.punctual.internal.engine;

import dev.punctual.internal.engine.Attempt.Result;
import dev.punctual.internal.engine.TaskSnapshot.Failure;
import dev.punctual.internal.engine.Turn.Answer;
import dev.punctual.internal.engine.Turn.Claim;
import dev.punctual.internal.log.Log;
import dev.punctual.internal.pool.Pool;
import dev.punctual.internal.rules.Course;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.Retries;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.time.Nanos;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Drives one task's {@link Course} on a pool.
 *
 * <p>The task has at most one {@link Turn} in the queue and at most one {@link Run}, so it cannot overlap itself. Every
 * change has one shape: under the record's lock, settle the course, take the step, and put the turn where it now
 * belongs; then, outside the lock, start threads, log and tell listeners. All fields are guarded by the record.
 */
final class LiveTask {

    private static final long SEED_SPREAD = 0x9E3779B97F4A7C15L;

    private final TaskSpec spec;
    private final TaskRecord record;
    private final Attempts attempts;
    private final Shared shared;
    private final TaskFuture future;
    private final Ending ending = new Ending();

    private Course course;
    private boolean begun;
    private boolean held;
    private boolean watchesClock;
    private boolean left;
    private @Nullable Turn turn;
    private @Nullable Run run;
    private long manualRunAskedAt = Nanos.NEVER;
    private long waitedAtLastSettle;

    /** Call under the record's lock. */
    LiveTask(TaskSpec spec, TaskRecord record, Attempts attempts, Shared shared) {
        this.spec = spec;
        this.record = record;
        this.attempts = attempts;
        this.shared = shared;
        this.future = new TaskFuture(this, shared.timebase());
        this.course = newCourse();
    }

    String name() {
        return spec.name();
    }

    TaskSpec spec() {
        return spec;
    }

    TaskRecord record() {
        return record;
    }

    TaskFuture future() {
        return future;
    }

    Ending ending() {
        return ending;
    }

    Lane lane() {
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
        change(now -> manualRunAskedAt = Math.min(manualRunAskedAt, now.nanos()));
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
            return isExpectedToRun() || (run != null && run.attempt != null && spec.schedule() instanceof Schedule.Once);
        }
    }

    long nanosToNextFire() {
        synchronized (record) {
            Moment now = settle();
            long fire = Math.min(course.waitingSince(now), course.nextFire(now));
            boolean hasNoneToCome = fire == Nanos.NEVER && (ending.isReached() || run != null);
            return hasNoneToCome ? 0 : Nanos.minus(fire, now.wall());
        }
    }

    /** Starts an attempt if the turn is still the task's and one is due; else puts the task back in the queue. */
    @Nullable
    Claim claim(Turn reached) {
        while (true) {
            long wallClockLag;
            synchronized (record) {
                if (!reached.equals(turn)) {
                    return null;
                }
                Moment now = settle();
                Run due = dueRun(now);
                wallClockLag = now.wallAt(course.deadline(now)) - now.wall();
                if (due != null || course.deadline(now) > now.nanos()) {
                    turn = null;
                    if (due == null) {
                        break;
                    }
                    return startAttempt(due, reached);
                }
            }
            // The clocks have drifted by less than a step. Waiting here keeps the task's place before its peers.
            shared.timebase().parkUntil(shared.timebase().nanoTime() + wallClockLag);
        }
        refresh();
        return null;
    }

    void conclude(Result result, @Nullable Failure failure, boolean retries, @Nullable Answer answer) {
        change(now -> {
            Run current = Objects.requireNonNull(run);
            record.history().attemptEnded(failure, Objects.requireNonNull(current.attempt).blockingNanos());
            current.attempt = null;
            current.result = result;
            long backoff = Retries.backoffAfter(spec.settings(), current.attempts);
            current.retryAt = retries ? Math.min(Nanos.plus(now.nanos(), backoff), Nanos.NEVER - 1) : Nanos.NEVER;
            if (answer != null && answer.askedOf().equals(course.schedule()) && !ending.isReached()) {
                heed(answer, now);
            }
        });
        if (answer != null && answer.failure() != null) {
            Log.error("The trigger of task '" + name() + "' failed, so the task has ended.", answer.failure());
        }
    }

    /** Puts the task back on its course after a turn was cut short. */
    void recover(boolean hadRun) {
        change(now -> {
            if (hadRun || run == null) {
                run = null;
                course.finish(now);
            }
            dropTurn();
        });
    }

    /** Accounts for the time up to now. Call under the record's lock. */
    Moment settle() {
        Moment now = shared.clocks().now();
        long waited = pool().waitedNanos();
        // Either sign is enough: a thread that came free an instant ago hides the first, and a race the second.
        long busySince = Math.min(pool().lastIdle(), now.nanos() - (waited - waitedAtLastSettle));
        waitedAtLastSettle = waited;
        record.settle(this, now, busySince);
        boolean shouldHold =
                !spec.settings().enabled() || record.isPaused() || !shared.gate().isOpen();
        if (shouldHold != held) {
            held = shouldHold;
            course.hold(held, now);
        }
        return now;
    }

    /** Call under the record's lock, as for the three that follow. */
    Course course() {
        return course;
    }

    @Nullable
    Run run() {
        return run;
    }

    @Nullable
    Turn turn() {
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
            watchClock();
            leaves = !left && ending.isReached() && run == null;
            left |= leaves;
            record.changed(this, leaves, now);
        }
        pool().ensureWorkers();
        attempts.watchdog.ensureWorkers();
        if (ended != null) {
            ended.report(name(), leaves && spec.schedule() instanceof Schedule.Once, now, shared.listeners());
        }
        if (leaves) {
            shared.onLeave().accept(this);
        }
    }

    private @Nullable Run dueRun(Moment now) {
        if (!shared.gate().isOpen() || ending.isReached()) {
            return null;
        }
        if (run != null) {
            return run.retryAt <= now.nanos() ? run : null;
        }
        Course.Fire fire = manualRunAskedAt < course.deadline(now) ? null : course.start(now);
        if (fire != null) {
            return new Run(Nanos.toInstant(fire.due()), fire.lateness(), now);
        }
        if (manualRunAskedAt == Nanos.NEVER || !course.startManual()) {
            return null;
        }
        manualRunAskedAt = Nanos.NEVER;
        record.history().startedManually();
        return new Run(Nanos.toInstant(now.wall()), Run.MANUAL, now);
    }

    private Claim startAttempt(Run due, Turn reached) {
        shared.gate().enter();
        reached.entered = true;
        run = due;
        due.retryAt = Nanos.NEVER;
        if (++due.attempts > 1) {
            record.history().retried();
        }
        Attempt attempt = attempts.prepare(name(), spec.settings(), due.due, due.attempts, spec.work());
        due.attempt = attempt;
        return new Claim(due, attempt, course.schedule());
    }

    private void interruptRun() {
        synchronized (record) {
            if (run != null && run.attempt != null) {
                run.attempt.interrupt();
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
        Run ended = run != null && run.attempt == null && (run.retryAt == Nanos.NEVER || ending.isReached()) ? run : null;
        if (ended != null) {
            run = null;
            course.finish(now);
            record.history().runEnded(ended.ended(now), now.nanos());
        }
        if (course.isExhausted()) {
            ending.reach(false, ended != null && course.schedule() instanceof Schedule.Once ? ended.escaped() : null);
        }
        if (ending.isReached()) {
            course.end();
        }
        return ended;
    }

    private void placeTurn(Moment now) {
        long deadline = Nanos.NEVER;
        if (shared.gate().isOpen() && !ending.isReached()) {
            deadline = run != null ? run.retryAt : Math.min(course.deadline(now), manualRunAskedAt);
        }
        if (turn != null && turn.deadline == deadline) {
            return;
        }
        dropTurn();
        if (deadline != Nanos.NEVER) {
            Turn next = new Turn(this, shared, deadline);
            next.timer = pool().enqueue(deadline, next);
            turn = next;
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

    private Course newCourse() {
        long seed = shared.timebase().seed() + spec.name().hashCode() * SEED_SPREAD;
        return new Course(record.scheduleOver(spec.schedule()), spec.settings(), record.ledger(), seed);
    }

    private Pool pool() {
        return attempts.lane.pool();
    }
}
