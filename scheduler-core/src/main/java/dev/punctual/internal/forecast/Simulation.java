package dev.punctual.internal.forecast;

import dev.punctual.internal.engine.ForecastInput;
import dev.punctual.internal.engine.ForecastInput.ForecastTask;
import dev.punctual.internal.engine.Placement;
import dev.punctual.internal.queue.DeadlineQueue;
import dev.punctual.internal.rules.AttemptStart;
import dev.punctual.internal.rules.Blame;
import dev.punctual.internal.rules.Effects;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.TaskEvent;
import dev.punctual.internal.rules.TaskEvent.Signal;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * Tasks on a number of threads, taken from event to event with the real queue and task rules. It keeps the order of
 * virtual time: at one instant a run that ends comes first, and its thread takes the next task that is due.
 */
final class Simulation {

    /** What a simulation is for. */
    enum Mode {
        /** Every count, with blame. */
        FULL,
        /** The same with no stretch skipped, which tests compare it with. */
        UNSKIPPED,
        /** Only whether a fire is starved. */
        UNTIL_STARVED
    }

    /** The lookups of blame are shared among the tasks, so that their number does not grow with a crowd. */
    private static final int BLAME_LOOKUPS = 20_000;

    private static final int MOST_BLAME_LOOKUPS_FOR_A_TASK = 1_000;

    private final DeadlineQueue<SimulatedTask> queue;
    private final PriorityQueue<SimulatedTask> onThreads =
            new PriorityQueue<>(Comparator.<SimulatedTask>comparingLong(task -> task.attemptEnd)
                    .thenComparingLong(task -> task.attemptOrder));
    private final Blame<SimulatedTask> blame = new Blame<>();
    private final List<SimulatedTask> tasks = new ArrayList<>();
    private final Map<String, SimulatedCounts> countsByName = new LinkedHashMap<>();
    private final RepeatSkipper skipper;
    private final WorkLimit limit;
    private final Mode mode;
    private final int blameLimit;
    private final int threads;
    private final long end;
    private Moment now;
    private long attemptsStarted;
    private int mostThreadsUsed;
    private boolean starved;

    private Simulation(ForecastInput input, int threads, long horizon, Mode mode, WorkLimit limit) {
        this.now = input.now();
        this.queue = new DeadlineQueue<>(now.nanos());
        this.threads = threads;
        this.end = now.nanos() + horizon;
        this.mode = mode;
        this.limit = limit;
        this.blameLimit = Math.min(
                MOST_BLAME_LOOKUPS_FOR_A_TASK,
                1 + BLAME_LOOKUPS / (1 + input.tasks().size()));
        input.tasks().stream()
                .sorted(Comparator.comparingLong(ForecastTask::onThreadSince).thenComparingLong(ForecastTask::order))
                .forEach(this::add);
        this.skipper =
                new RepeatSkipper(mode == Mode.UNSKIPPED ? List.of() : WindowLengths.of(tasks, horizon), queue, limit);
    }

    /**
     * Simulates tasks that share the threads.
     *
     * @throws ForecastTooLargeException past the limit
     */
    static Simulation run(ForecastInput input, int threads, Duration horizon, Mode mode, WorkLimit limit) {
        Simulation simulation = new Simulation(input, threads, Nanos.of(horizon), mode, limit);
        simulation.run();
        return simulation;
    }

    boolean hasStarved() {
        return starved;
    }

    /** Returns the most threads that were in use at once. Any pool of at least that size would have done the same. */
    int mostThreadsUsed() {
        return mostThreadsUsed;
    }

    /** Returns how many attempts were simulated, not skipped. */
    long simulated() {
        return countsByName.values().stream()
                .mapToLong(counts -> counts.simulated)
                .sum();
    }

    List<Forecast.Task> results(Placement placement) {
        return countsByName.values().stream()
                .map(counts -> counts.result(placement))
                .toList();
    }

    private void add(ForecastTask input) {
        limit.countTask();
        SimulatedCounts counts = countsByName.computeIfAbsent(
                input.name(),
                name -> new SimulatedCounts(name, Estimate.of(input), since -> culprits(name, since), blameLimit, now));
        SimulatedTask task = new SimulatedTask(input, counts);
        tasks.add(task);
        if (input.onThreadSince() != Nanos.NEVER) {
            takeThread(task, input.onThreadSince());
        } else if (input.deadline() != Nanos.NEVER) {
            queue.add(task, input.deadline());
        }
    }

    private void run() {
        for (long next = nextEvent(); next <= end; next = nextEvent()) {
            if (starved && mode == Mode.UNTIL_STARVED) {
                return;
            }
            long reached = skipper.skip(next, Math.min(end, firstAttemptEnd()));
            if (reached != RepeatSkipper.NONE) {
                moveTo(reached);
                continue;
            }
            moveTo(next);
            if (firstAttemptEnd() == next) {
                SimulatedTask ending = onThreads.remove();
                blame.release(Objects.requireNonNull(ending.hold), next);
                skipper.beforeStep(ending);
                endAttempt(ending);
            }
            fillOneThread();
        }
        moveTo(end);
        for (SimulatedTask task : tasks) {
            send(Signal.TIME_PASSED, task);
            task.counts.late(end - task.state.fireDeadline(), task.state.fireDeadline());
        }
    }

    private long firstAttemptEnd() {
        SimulatedTask ending = onThreads.peek();
        return ending == null ? Nanos.NEVER : ending.attemptEnd;
    }

    private long nextEvent() {
        SimulatedTask due = onThreads.size() < threads ? queue.peek() : null;
        return Math.max(now.nanos(), Math.min(firstAttemptEnd(), due == null ? Nanos.NEVER : due.deadline()));
    }

    private void fillOneThread() {
        for (SimulatedTask task = nextDue(); task != null; task = nextDue()) {
            if (!startAttempt(task)) {
                enqueue(task);
            } else if (task.timeOnThread == 0) {
                endAttempt(task);
            } else {
                takeThread(task, now.nanos());
                return;
            }
        }
    }

    private @Nullable SimulatedTask nextDue() {
        return onThreads.size() < threads ? queue.pollDue(now.nanos()) : null;
    }

    private boolean startAttempt(SimulatedTask task) {
        if (!limit.countFire()) {
            throw WorkLimit.tooManyFires(
                    Collections.max(countsByName.values(), Comparator.comparingLong(counts -> counts.simulated)).name);
        }
        task.counts.simulated++;
        mostThreadsUsed = Math.max(mostThreadsUsed, onThreads.size() + 1);
        skipper.beforeStep(task);
        long waitingSince = task.state.fireDeadline();
        AttemptStart start = send(Signal.THREAD_FREE, task).start();
        if (start != null) {
            task.counts.late(start.lateness(), waitingSince);
        }
        return start != null;
    }

    private void takeThread(SimulatedTask task, long since) {
        task.hold = blame.take(task.counts.name, task, since);
        task.attemptEnd = Math.max(now.nanos(), Nanos.plus(since, task.timeOnThread));
        task.attemptOrder = attemptsStarted++;
        onThreads.add(task);
        mostThreadsUsed = Math.max(mostThreadsUsed, onThreads.size());
    }

    private void endAttempt(SimulatedTask task) {
        send(new TaskEvent.AttemptEnded(Objects.requireNonNull(task.state.openRun()), task.result, false), task);
        enqueue(task);
    }

    private void enqueue(SimulatedTask task) {
        long deadline = task.state.wakeAt();
        if (deadline != Nanos.NEVER) {
            queue.add(task, deadline);
        }
    }

    private Effects send(TaskEvent event, SimulatedTask task) {
        Effects effects = task.state.on(event, now, task.counts);
        effects.entries().forEach(task.counts::add);
        starved |= task.counts.isStarved();
        return effects;
    }

    private List<String> culprits(String victim, long waitingSince) {
        return mode == Mode.UNTIL_STARVED ? List.of() : blame.culprits(victim, waitingSince, now.nanos());
    }

    private void moveTo(long nanos) {
        now = new Moment(nanos, now.wallAt(nanos), now.offset(), Moment.Stall.NONE);
    }
}
