package dev.punctual.internal.forecast;

import dev.punctual.internal.engine.ForecastInput.ForecastTask;
import dev.punctual.internal.queue.DeadlineQueue;
import dev.punctual.internal.rules.AttemptStart;
import dev.punctual.internal.rules.Blame;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.time.Nanos;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * Tasks on a number of threads, played from event to event with the real queue and task rules. It keeps the order of
 * virtual time: at one instant a run that ends comes first, and its thread takes the next task that is due.
 */
final class Simulation {

    private final DeadlineQueue<SimulatedTask> queue;
    private final PriorityQueue<SimulatedTask> onThreads =
            new PriorityQueue<>(Comparator.<SimulatedTask>comparingLong(player -> player.attemptEnd)
                    .thenComparingLong(player -> player.attemptOrder));
    private final Blame<SimulatedTask> blame = new Blame<>();
    private final List<SimulatedTask> players = new ArrayList<>();
    private final Map<String, SimulatedCounts> tallies = new HashMap<>();
    private final int threads;
    private final long end;
    private Moment now;
    private long attemptsStarted;
    private boolean starved;

    /** Since when the player that is being settled or started has waited. */
    private long waitingSince;

    Simulation(List<ForecastTask> tasks, int threads, Moment start, long end) {
        this.queue = new DeadlineQueue<>(start.nanos());
        this.threads = threads;
        this.end = end;
        this.now = start;
        tasks.stream()
                .sorted(Comparator.comparingLong(ForecastTask::onThreadSince).thenComparingLong(ForecastTask::order))
                .forEach(this::enter);
    }

    Simulation toTheEnd() {
        play(false);
        return this;
    }

    /** Plays only as far as is needed to say whether a fire is starved. */
    boolean starves() {
        play(true);
        return starved;
    }

    boolean hasStarved() {
        return starved;
    }

    List<Forecast.Task> results() {
        return tallies.values().stream().map(SimulatedCounts::result).toList();
    }

    private void enter(ForecastTask task) {
        SimulatedCounts tally = tallies.computeIfAbsent(
                task.name(),
                name -> new SimulatedCounts(
                        name, Estimate.of(task), () -> blame.culprits(name, waitingSince, now.nanos()), now));
        SimulatedTask player = new SimulatedTask(task, tally);
        players.add(player);
        if (task.onThreadSince() != Nanos.NEVER) {
            takeThread(player, task.onThreadSince());
        } else {
            enqueue(player, player.state.wakeAt());
        }
    }

    private void play(boolean stopsAtStarvation) {
        for (long next = nextEvent(); next <= end; next = nextEvent()) {
            if (stopsAtStarvation && starved) {
                return;
            }
            moveTo(next);
            SimulatedTask first = onThreads.peek();
            if (first != null && first.attemptEnd == next) {
                onThreads.remove();
                blame.release(Objects.requireNonNull(first.hold), next);
                endAttempt(first);
            }
            fillOneThread();
        }
        moveTo(end);
        for (SimulatedTask player : players) {
            settle(player);
            waitingSince = player.state.fireDeadline();
            player.counts.late(end - waitingSince);
        }
    }

    private long nextEvent() {
        SimulatedTask ending = onThreads.peek();
        SimulatedTask due = onThreads.size() < threads ? queue.peek() : null;
        long next =
                Math.min(ending == null ? Nanos.NEVER : ending.attemptEnd, due == null ? Nanos.NEVER : due.deadline());
        return Math.max(next, now.nanos());
    }

    private void fillOneThread() {
        for (SimulatedTask player = nextDue(); player != null; player = nextDue()) {
            if (!startAttempt(player)) {
                enqueue(player, player.state.wakeAt());
            } else if (player.timeOnThread == 0) {
                endAttempt(player);
            } else {
                takeThread(player, now.nanos());
                return;
            }
        }
    }

    private @Nullable SimulatedTask nextDue() {
        return onThreads.size() < threads ? queue.pollDue(now.nanos()) : null;
    }

    private boolean startAttempt(SimulatedTask player) {
        settle(player);
        AttemptStart start = player.state.start(null);
        if (start == null) {
            return false;
        }
        player.counts.late(start.lateness());
        return true;
    }

    private void takeThread(SimulatedTask player, long since) {
        player.hold = blame.take(player.name, player, since);
        player.attemptEnd = Math.max(now.nanos(), Nanos.plus(since, player.timeOnThread));
        player.attemptOrder = attemptsStarted++;
        onThreads.add(player);
    }

    private void endAttempt(SimulatedTask player) {
        settle(player);
        player.state.endAttempt(player.result);
        enqueue(player, player.state.wakeAt());
    }

    private void enqueue(SimulatedTask player, long deadline) {
        if (deadline <= end) {
            queue.add(player, deadline);
        }
    }

    private void settle(SimulatedTask player) {
        waitingSince = player.state.fireDeadline();
        player.state.settle(now, player.counts);
        starved |= player.counts.isStarved();
    }

    private void moveTo(long nanos) {
        now = new Moment(nanos, now.wallAt(nanos), now.offset(), Moment.Stall.NONE);
    }
}
