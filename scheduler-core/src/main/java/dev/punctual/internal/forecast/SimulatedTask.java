package dev.punctual.internal.forecast;

import dev.punctual.internal.engine.ForecastInput.ForecastTask;
import dev.punctual.internal.queue.QueueEntry;
import dev.punctual.internal.rules.AttemptResult;
import dev.punctual.internal.rules.Blame;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A task in a {@link Simulation}: a fork of its state, and a length of time in place of its work. */
final class SimulatedTask extends QueueEntry {

    private static final AttemptResult TIMED_OUT = AttemptResult.failed(Outcome.TIMEOUT, null);
    private static final long MILLISECOND = 1_000_000;
    private static final long SHORTEST_DELAY_ROUNDED = 100 * MILLISECOND;
    private static final int CRON_GAPS_SAMPLED = 3;

    final SimulatedCounts counts;
    final long timeOnThread;

    /** How each attempt ends. A timeout is the one failure that can be foreseen. */
    final AttemptResult result;

    /** The usual time from one fire to the next, or {@link Nanos#NEVER} if the fires follow no pattern. */
    final long period;

    TaskState state;
    long attemptEnd;
    long attemptOrder;
    Blame.@Nullable Hold<SimulatedTask> hold;

    /** The latest window of the {@link RepeatSkipper} that had been opened when this task last took a step. */
    long lastWindow;

    SimulatedTask(ForecastTask task, SimulatedCounts counts) {
        this.state = task.state().fork(counts.record);
        this.counts = counts;
        this.timeOnThread = timeOnThread(task, counts.estimate);
        boolean timesOut = !task.endsElsewhere() && timeOnThread < Nanos.of(counts.estimate.duration());
        this.result = timesOut ? TIMED_OUT : AttemptResult.SUCCESS;
        roundMeasuredDelay();
        this.period = isIrregular(state.settings()) ? Nanos.NEVER : findPeriod();
    }

    static long timeOnThread(ForecastTask task, Estimate estimate) {
        long duration = task.endsElsewhere() ? 0 : Nanos.of(estimate.duration());
        Duration timeout = task.state().settings().timeout();
        return timeout == null ? duration : Math.min(duration, Nanos.of(timeout));
    }

    /** Says whether each fire has to be simulated, since one says nothing of the next. */
    static boolean isIrregular(TaskSettings settings) {
        return settings.skipWhen() != null
                || (settings.jitter() != null && !settings.jitter().isZero());
    }

    /** Says whether its deadline in the queue is all that there is to know of this task. */
    boolean isIdle() {
        return hasOnlyNextFire() && deadline() == state.wakeAt();
    }

    private boolean hasOnlyNextFire() {
        return state.isActive() && !state.hasOpenRun() && !state.hasRequest() && state.waitingSince() == Nanos.NEVER;
    }

    /** Makes an idle task go on from a later fire. */
    void moveTo(long fire) {
        restart(state.schedule(), fire);
    }

    private void restart(Schedule schedule, long fire) {
        Moment now = state.now();
        Moment justBefore = new Moment(fire - 1, now.wallAt(fire - 1), now.offset(), Moment.Stall.NONE);
        state = new TaskState(counts.record, schedule, state.settings(), 0, justBefore);
        state.begin(schedule instanceof Schedule.Cron ? Duration.ZERO : Duration.ofNanos(1));
    }

    /**
     * Makes a fixed delay and its measured run add up to whole milliseconds. The odd nanoseconds are noise, less than the
     * time it takes to wake a thread, but with them the task would never fall into step with any other.
     */
    private void roundMeasuredDelay() {
        long delay = state.schedule() instanceof Schedule.FixedDelay
                ? state.schedule().interval()
                : 0;
        long padding = Math.floorMod(-Nanos.plus(delay, timeOnThread), MILLISECOND);
        boolean isMeasured = counts.estimate.source() == Estimate.Source.MEASURED;
        if (isMeasured
                && padding > 0
                && delay >= SHORTEST_DELAY_ROUNDED
                && hasOnlyNextFire()
                && !isIrregular(state.settings())) {
            restart(new Schedule.FixedDelay(Duration.ofNanos(delay).plusNanos(padding)), state.fireDeadline());
        }
    }

    private long findPeriod() {
        Schedule schedule = state.schedule();
        if (schedule instanceof Schedule.FixedDelay) {
            return Nanos.plus(schedule.interval(), timeOnThread);
        }
        long shortest = schedule instanceof Schedule.FixedRate ? schedule.interval() : Nanos.NEVER;
        if (schedule instanceof Schedule.Cron cron) {
            long fire = cron.fires().after(state.now().wall());
            for (int gap = 0; gap < CRON_GAPS_SAMPLED && fire != Nanos.NEVER; gap++) {
                long next = cron.fires().after(fire);
                shortest = Math.min(shortest, next - fire);
                fire = next;
            }
        }
        return shortest;
    }
}
