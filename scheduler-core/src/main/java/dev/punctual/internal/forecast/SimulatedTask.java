package dev.punctual.internal.forecast;

import dev.punctual.internal.engine.ForecastInput.ForecastTask;
import dev.punctual.internal.queue.QueueEntry;
import dev.punctual.internal.rules.AttemptResult;
import dev.punctual.internal.rules.Blame;
import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.Driver;
import dev.punctual.internal.rules.GroupPlaces;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskEvent.Signal;
import dev.punctual.internal.rules.TaskSettings.GroupName;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A task in a {@link Simulation}: a fork of its state, and a length of time in place of its work. */
final class SimulatedTask extends QueueEntry implements Driver {

    private static final AttemptResult TIMED_OUT = AttemptResult.failed(Outcome.TIMEOUT, null);
    private static final long MILLISECOND = 1_000_000;
    private static final long SHORTEST_DELAY_ROUNDED = 100 * MILLISECOND;

    final SimulatedCounts counts;
    final SimulatedThreads threads;

    /** Null unless it is in a group. */
    final @Nullable GroupPlaces<SimulatedTask> places;

    /** How long an attempt keeps its thread, or if it {@link #holdsThread holds none} its place in a group. */
    final long timeOnThread;

    final boolean holdsThread;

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

    /** Whether the attempt that is due has had to wait for a place, and whether it still does. */
    boolean wasRefused;

    boolean awaitsPlace;

    private final boolean findsCulprits;

    SimulatedTask(
            ForecastTask task,
            SimulatedCounts counts,
            SimulatedThreads threads,
            @Nullable GroupPlaces<SimulatedTask> places,
            boolean findsCulprits) {
        this.threads = threads;
        this.places = places;
        this.findsCulprits = findsCulprits;
        this.state = task.state().fork(counts.record, task.state().now());
        this.counts = counts;
        this.timeOnThread = timeOnThread(task, counts.estimate);
        this.holdsThread = !task.endsElsewhere();
        boolean timesOut = isWaitedFor(task) && timeOnThread < Nanos.of(counts.estimate.duration());
        this.result = timesOut ? TIMED_OUT : AttemptResult.SUCCESS;
        roundMeasuredDelay();
        this.period = isIrregular(state)
                ? Nanos.NEVER
                : state.schedule().period(state.now().wall(), timeOnThread);
    }

    @Override
    public boolean takePlace(GroupName group) {
        awaitsPlace = !Objects.requireNonNull(places)
                .enter(this, counts.name, state.now().nanos());
        wasRefused |= awaitsPlace;
        return !awaitsPlace;
    }

    @Override
    public List<String> blockers(long from, long to) {
        if (awaitsPlace || (places != null && places.wasClosedTo(this, from, to))) {
            counts.starvedInGroup = state.settings().group();
        } else {
            threads.hasStarved = true;
            counts.hasLackedThread = true;
        }
        return counts.starved(from, this::culpritsSince);
    }

    List<String> culpritsSince(long since) {
        if (!findsCulprits) {
            return List.of();
        }
        return wasRefused && places != null
                ? places.culprits(counts.name, since, state.now().nanos())
                : threads.blame.culprits(counts.name, since, state.now().nanos());
    }

    static long timeOnThread(ForecastTask task, Estimate estimate) {
        long duration = isWaitedFor(task) ? Nanos.of(estimate.duration()) : 0;
        Duration timeout = task.state().settings().timeout();
        return timeout == null ? duration : Math.min(duration, Nanos.of(timeout));
    }

    private static boolean isWaitedFor(ForecastTask task) {
        return !task.endsElsewhere() || task.state().settings().group() != null;
    }

    /** Says whether each fire has to be simulated, since one says nothing of the next. */
    static boolean isIrregular(TaskState state) {
        return state.schedule().hasCalendar() || state.settings().jitter() != null;
    }

    /** Says whether its deadline in the queue is all that there is to know of this task. */
    boolean isIdle() {
        return hasOnlyNextFire() && deadline() == state.wakeAt();
    }

    private boolean hasOnlyNextFire() {
        return state.isActive()
                && state.openRun() == null
                && !state.hasRequest()
                && state.waitingSince() == Nanos.NEVER
                && state.wakeAt() == state.fireDeadline();
    }

    /** Makes an idle task go on from a later fire. */
    void moveTo(long fire) {
        restart(state.schedule(), fire);
    }

    private void restart(Schedule schedule, long fire) {
        Moment now = state.now();
        Moment justBefore = new Moment(fire - 1, now.wallAt(fire - 1), now.offset(), Moment.Stall.NONE);
        // A cron's first fire is the first after its initial delay.
        Duration delay = Duration.ofNanos(schedule.followsWallClock() ? 0 : 1);
        state = new TaskState(counts.record, new Declaration(schedule, delay, state.settings()), 0, justBefore);
        state.on(Signal.BEGUN, justBefore, Driver.NONE);
    }

    /**
     * Makes a fixed delay and its measured run add up to whole milliseconds. The odd nanoseconds are noise, less than the
     * time it takes to wake a thread, but with them the task would never fall into step with any other.
     */
    private void roundMeasuredDelay() {
        long delay = state.schedule().delayAfterRun();
        long padding = Math.floorMod(-Nanos.plus(delay, timeOnThread), MILLISECOND);
        boolean isMeasured = counts.estimate.source() == Estimate.Basis.MEASURED;
        if (isMeasured && padding > 0 && delay >= SHORTEST_DELAY_ROUNDED && hasOnlyNextFire() && !isIrregular(state)) {
            restart(
                    Schedule.fixedDelay(Duration.ofNanos(delay).plusNanos(padding))
                            .withDatesOf(state.schedule()),
                    state.fireDeadline());
        }
    }
}
