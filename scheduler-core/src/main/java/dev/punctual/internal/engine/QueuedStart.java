package dev.punctual.internal.engine;

import dev.punctual.internal.engine.Attempt.Result;
import dev.punctual.internal.log.Log;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.time.Nanos;
import java.time.Instant;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * A task's place in the queue, and what a worker does on reaching it: all the steps of an attempt that call foreign code,
 * and so hold no lock. A turn that its task has replaced does nothing.
 */
final class QueuedStart implements NamedRunnable {

    private static final long WAIT_FOR_MEMORY = Nanos.SECOND / 10;

    /** An attempt that the turn has won, with the run it belongs to and the schedule that was in force. */
    record Claim(Run run, Attempt attempt, Schedule schedule) {}

    /** What a custom trigger said after a run: the next fire, nothing, or a failure. */
    record Answer(
            Schedule askedOf,
            @Nullable Instant next,
            @Nullable Throwable failure) {}

    private final LiveTask task;
    private final EngineContext shared;
    final long deadline;
    final long order;

    /** Guarded by the task's record. */
    @Nullable
    Future<?> timer;

    /** The attempt for which this turn has entered the gate. Touched only by the worker. */
    private @Nullable Attempt won;

    QueuedStart(LiveTask task, EngineContext shared, long deadline) {
        this.task = task;
        this.shared = shared;
        this.deadline = deadline;
        this.order = shared.queueings().incrementAndGet();
    }

    @Override
    public String taskName() {
        return task.name();
    }

    @Override
    public void run() {
        try {
            Claim claim = task.claim(this);
            if (claim != null) {
                make(claim);
            }
        } catch (Throwable fault) {
            recover(fault);
            Log.error("Task '" + task.name() + "' met an error outside its work.", fault);
        } finally {
            if (won != null) {
                shared.gate().exit();
            }
        }
    }

    /** Call under the task's lock. */
    void enterGate(Attempt attempt) {
        shared.gate().enter();
        won = attempt;
    }

    /**
     * Waits for a wall clock that has drifted behind by less than a step, and says whether it had to. Queueing again
     * would cost the task its place before others that are due at the same instant.
     */
    boolean waitOut(long wallClockLag) {
        if (wallClockLag > 0) {
            shared.timebase().parkUntil(shared.timebase().nanoTime() + wallClockLag);
        }
        return wallClockLag > 0;
    }

    private void make(Claim claim) {
        Attempt attempt = claim.attempt();
        if (attempt.number() == 1 && !claim.run().isManual()) {
            shared.listeners().started(task.name(), claim.run().lateness);
        }
        Result result = attempt.make();
        Throwable failure = result.failure();
        boolean retries = failure != null && !attempt.isLast();
        TaskSnapshot.Failure described = result.describe(shared.timebase().clock());
        task.conclude(result, described, retries, retries ? null : ask(claim));
    }

    private @Nullable Answer ask(Claim claim) {
        Run run = claim.run();
        if (run.isManual() || task.ending().isReached() || !(claim.schedule() instanceof Schedule.Custom custom)) {
            return null;
        }
        try {
            Instant end = shared.timebase().clock().instant();
            return new Answer(custom, custom.trigger().next(run.due, run.start, end), null);
        } catch (Throwable failure) {
            return new Answer(custom, null, failure);
        }
    }

    /** Memory ran out, or the application's clock threw. The task must not be left running or unplanned. */
    private void recover(Throwable fault) {
        while (true) {
            try {
                task.recover(won, fault);
                return;
            } catch (OutOfMemoryError stillShort) {
                shared.timebase().parkUntil(shared.timebase().nanoTime() + WAIT_FOR_MEMORY);
            }
        }
    }
}
