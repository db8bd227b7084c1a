package dev.punctual.internal.forecast;

import dev.punctual.internal.engine.ForecastInput.Prospect;
import dev.punctual.internal.queue.QueueEntry;
import dev.punctual.internal.rules.Blame;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.Timeline;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A task in a {@link Simulation}: a fork of its course, and a length of time in place of its work. */
final class SimulatedTask extends QueueEntry {

    final String name;
    final Timeline course;
    final SimulatedCounts tally;
    final long timeOnThread;

    /** Whether each attempt is cut off by the timeout, which is the one failure that can be foreseen. */
    final boolean timesOut;

    int attempts;
    long attemptEnd;
    long attemptOrder;
    Blame.@Nullable Hold<SimulatedTask> hold;

    SimulatedTask(Prospect task, SimulatedCounts tally, Moment now) {
        this.name = task.name();
        this.course = task.course().fork(tally.ledger(), now);
        this.tally = tally;
        this.timeOnThread = timeOnThread(task);
        this.timesOut = timeOnThread < Nanos.of(Estimate.of(task).duration());
        this.attempts = task.attempts();
    }

    static long timeOnThread(Prospect task) {
        long duration = Nanos.of(Estimate.of(task).duration());
        Duration timeout = task.course().settings().timeout();
        return timeout == null ? duration : Math.min(duration, Nanos.of(timeout));
    }
}
