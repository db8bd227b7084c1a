package dev.punctual.internal.forecast;

import dev.punctual.internal.engine.ForecastInput.ForecastTask;
import dev.punctual.internal.queue.QueueEntry;
import dev.punctual.internal.rules.AttemptResult;
import dev.punctual.internal.rules.Blame;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A task in a {@link Simulation}: a fork of its state, and a length of time in place of its work. */
final class SimulatedTask extends QueueEntry {

    private static final AttemptResult TIMED_OUT = AttemptResult.failed(Outcome.TIMEOUT, null);

    final String name;
    final TaskState state;
    final SimulatedCounts counts;
    final long timeOnThread;

    /** How each attempt ends. A timeout is the one failure that can be foreseen. */
    final AttemptResult result;

    long attemptEnd;
    long attemptOrder;
    Blame.@Nullable Hold<SimulatedTask> hold;

    SimulatedTask(ForecastTask task, SimulatedCounts counts) {
        this.name = task.name();
        this.state = task.state().fork(counts.record());
        this.counts = counts;
        this.timeOnThread = timeOnThread(task);
        this.result = !task.endsElsewhere()
                        && timeOnThread < Nanos.of(Estimate.of(task).duration())
                ? TIMED_OUT
                : AttemptResult.SUCCESS;
    }

    static long timeOnThread(ForecastTask task) {
        long duration = task.endsElsewhere() ? 0 : Nanos.of(Estimate.of(task).duration());
        Duration timeout = task.state().settings().timeout();
        return timeout == null ? duration : Math.min(duration, Nanos.of(timeout));
    }
}
