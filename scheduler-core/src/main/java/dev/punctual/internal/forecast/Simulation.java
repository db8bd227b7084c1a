package dev.punctual.internal.forecast;

import dev.punctual.internal.engine.ForecastInput.ForecastTask;
import dev.punctual.internal.engine.Placement;
import dev.punctual.internal.rules.AttemptStart;
import dev.punctual.internal.rules.Effects;
import dev.punctual.internal.rules.GroupPlaces;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.TaskEvent;
import dev.punctual.internal.rules.TaskEvent.Signal;
import dev.punctual.internal.rules.TaskSettings.GroupName;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.PriorityQueue;

/**
 * Tasks on one pool, or on several that groups tie together, taken from event to event with the real queue and task rules. It keeps the order of
 * virtual time: at one instant a run that ends comes first, and its thread takes the next task that is due.
 */
final class Simulation {

    /** What a simulation is for. */
    enum Mode {
        /** Every count, with blame. */
        FULL,
        /** The same with no stretch skipped, which tests compare it with. */
        UNSKIPPED,
        /** Only whether a fire is starved of a thread of the first pool. */
        UNTIL_STARVED
    }

    /** The tasks that share some threads. */
    record Share(Placement placement, int threads, List<ForecastTask> tasks) {}

    /** The lookups of blame are shared among the tasks, so that their number does not grow with a crowd. */
    private static final int BLAME_LOOKUPS = 20_000;

    private static final int MOST_BLAME_LOOKUPS_FOR_A_TASK = 1_000;

    private final SimulatedThreads[] pools;
    private final Map<String, GroupPlaces<SimulatedTask>> groups = new HashMap<>();
    private final PriorityQueue<SimulatedTask> onThreads =
            new PriorityQueue<>(Comparator.<SimulatedTask>comparingLong(task -> task.attemptEnd)
                    .thenComparingLong(task -> task.attemptOrder));

    private final List<SimulatedTask> tasks = new ArrayList<>();
    private final Map<String, SimulatedCounts> countsByName = new LinkedHashMap<>();
    private final RepeatSkipper skipper;
    private final WorkLimit limit;
    private final Mode mode;
    private final int blameLimit;

    private final long end;
    private Moment now;
    private long attemptsStarted;

    private Simulation(Moment now, List<Share> shares, long horizon, Mode mode, WorkLimit limit) {
        this.now = now;
        this.pools = shares.stream()
                .map(share -> new SimulatedThreads(share, now.nanos()))
                .toArray(SimulatedThreads[]::new);
        this.end = now.nanos() + horizon;
        this.mode = mode;
        this.limit = limit;
        int taskCount = shares.stream().mapToInt(share -> share.tasks().size()).sum();
        this.blameLimit = Math.min(MOST_BLAME_LOOKUPS_FOR_A_TASK, 1 + BLAME_LOOKUPS / (1 + taskCount));
        Map<SimulatedTask, ForecastTask> inLine = new LinkedHashMap<>();
        for (int index = 0; index < pools.length; index++) {
            SimulatedThreads pool = pools[index];
            shares.get(index).tasks().stream()
                    .sorted(Comparator.comparingLong(ForecastTask::onThreadSince)
                            .thenComparingLong(ForecastTask::order))
                    .forEach(task -> add(task, pool, inLine));
        }
        inLine.entrySet().stream()
                .sorted(Map.Entry.comparingByValue(Comparator.comparingLong(ForecastTask::turnInGroup)))
                .forEach(entry -> rejoinLine(entry.getKey()));
        boolean skips = mode != Mode.UNSKIPPED && pools.length == 1;
        this.skipper = new RepeatSkipper(skips ? WindowLengths.of(tasks, horizon) : List.of(), pools[0].queue, limit);
    }

    /**
     * Simulates pools side by side.
     *
     * @throws ForecastTooLargeException past the limit
     */
    static Simulation run(Moment now, List<Share> shares, Duration horizon, Mode mode, WorkLimit limit) {
        Simulation simulation = new Simulation(now, shares, Nanos.of(horizon), mode, limit);
        simulation.run();
        return simulation;
    }

    /** Returns what became of the pool of the share with this index. */
    SimulatedThreads pool(int index) {
        return pools[index];
    }

    /** Returns how many attempts were simulated, not skipped. */
    long simulated() {
        return countsByName.values().stream()
                .mapToLong(counts -> counts.simulated)
                .sum();
    }

    List<Forecast.Task> results() {
        return countsByName.values().stream().map(SimulatedCounts::result).toList();
    }

    /** Those that have asked for a place, and are yet to start, are put in the map too. */
    private void add(ForecastTask input, SimulatedThreads pool, Map<SimulatedTask, ForecastTask> inLine) {
        limit.countTask();
        SimulatedCounts counts = countsByName.computeIfAbsent(
                input.name(), name -> new SimulatedCounts(name, Estimate.of(input), pool.placement, blameLimit, now));
        GroupName group = input.state().settings().group();
        GroupPlaces<SimulatedTask> places =
                group == null ? null : groups.computeIfAbsent(group.id(), id -> new GroupPlaces<>(group.limit()));
        SimulatedTask task = new SimulatedTask(input, counts, pool, places, mode != Mode.UNTIL_STARVED);
        tasks.add(task);
        if (input.onThreadSince() != Nanos.NEVER) {
            takeThread(task, input.onThreadSince());
            if (places != null) {
                places.hold(task, counts.name, input.onThreadSince());
            }
        } else if (input.deadline() != Nanos.NEVER) {
            pool.queue.add(task, input.deadline());
            if (places != null && input.turnInGroup() != Nanos.NEVER) {
                inLine.put(task, input);
            }
        }
    }

    private static void rejoinLine(SimulatedTask task) {
        if (!task.takePlace(Objects.requireNonNull(task.state.settings().group()))) {
            task.threads.queue.remove(task);
        }
    }

    private void run() {
        for (long next = nextEvent(); next <= end; next = nextEvent()) {
            if (pools[0].hasStarved && mode == Mode.UNTIL_STARVED) {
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
                if (ending.holdsThread) {
                    ending.threads.busy--;
                    ending.threads.blame.release(Objects.requireNonNull(ending.hold), next);
                }
                skipper.beforeStep(ending);
                endAttempt(ending);
            }
            for (SimulatedThreads pool : pools) {
                fillOneThread(pool);
            }
        }
        moveTo(end);
        for (SimulatedTask task : tasks) {
            send(Signal.TIME_PASSED, task);
            task.counts.late(end - task.state.fireDeadline(), task.state.fireDeadline(), task::culpritsSince);
        }
    }

    private long firstAttemptEnd() {
        SimulatedTask ending = onThreads.peek();
        return ending == null ? Nanos.NEVER : ending.attemptEnd;
    }

    private long nextEvent() {
        long next = firstAttemptEnd();
        for (SimulatedThreads pool : pools) {
            next = Math.min(next, pool.nextStart());
        }
        return Math.max(now.nanos(), next);
    }

    private void fillOneThread(SimulatedThreads pool) {
        for (SimulatedTask task = pool.pollDue(now.nanos()); task != null; task = pool.pollDue(now.nanos())) {
            if (!startAttempt(task)) {
                if (!task.awaitsPlace) {
                    enqueue(task);
                }
            } else if (task.timeOnThread == 0) {
                endAttempt(task);
            } else {
                takeThread(task, now.nanos());
                return;
            }
        }
    }

    private boolean startAttempt(SimulatedTask task) {
        if (!limit.countFire()) {
            throw WorkLimit.tooManyFires(
                    Collections.max(countsByName.values(), Comparator.comparingLong(counts -> counts.simulated)).name);
        }
        task.counts.simulated++;
        task.threads.mostUsed = Math.max(task.threads.mostUsed, task.threads.busy + 1);
        skipper.beforeStep(task);
        long waitingSince = task.state.fireDeadline();
        AttemptStart start = send(Signal.THREAD_FREE, task).start();
        if (start != null) {
            task.counts.late(start.lateness(), waitingSince, task::culpritsSince);
        }
        return start != null;
    }

    private void takeThread(SimulatedTask task, long since) {

        task.attemptEnd = Math.max(now.nanos(), Nanos.plus(since, task.timeOnThread));
        task.attemptOrder = attemptsStarted++;
        onThreads.add(task);
        if (task.holdsThread) {
            task.hold = task.threads.blame.take(task.counts.name, task, since);
            task.threads.mostUsed = Math.max(task.threads.mostUsed, ++task.threads.busy);
        }
    }

    private void endAttempt(SimulatedTask task) {
        send(new TaskEvent.AttemptEnded(Objects.requireNonNull(task.state.openRun()), task.result, false), task);
        enqueue(task);
    }

    /** Has a task wait for what is next due, and passes its place in a group on. */
    private void enqueue(SimulatedTask task) {
        // A worker puts its task back in the queue last of all. Work that ends elsewhere has no worker to wait for.
        if (!task.holdsThread) {
            queue(task);
        }
        admit(leave(task));
        if (task.holdsThread) {
            queue(task);
        }
    }

    private void admit(List<SimulatedTask> first) {
        if (first.isEmpty()) {
            return;
        }
        Deque<SimulatedTask> admitted = new ArrayDeque<>(first);
        for (SimulatedTask next = admitted.poll(); next != null; next = admitted.poll()) {
            skipper.beforeStep(next);
            send(Signal.TIME_PASSED, next);
            next.awaitsPlace = false;
            if (next.state.hasAttemptDue()) {
                next.threads.queue.add(next, now.nanos());
            } else {
                queue(next);
                admitted.addAll(leave(next));
            }
        }
    }

    private static void queue(SimulatedTask task) {
        long deadline = task.state.wakeAt();
        if (deadline != Nanos.NEVER) {
            task.threads.queue.add(task, deadline);
        }
    }

    /** Returns those that have a place because the task needs none. */
    private List<SimulatedTask> leave(SimulatedTask task) {
        task.wasRefused = false;
        return task.places == null ? List.of() : task.places.leave(task, now.nanos());
    }

    private Effects send(TaskEvent event, SimulatedTask task) {
        Effects effects = task.state.on(event, now, task);
        effects.entries().forEach(task.counts::add);
        return effects;
    }

    private void moveTo(long nanos) {
        now = new Moment(nanos, now.wallAt(nanos), now.offset(), Moment.Stall.NONE);
    }
}
