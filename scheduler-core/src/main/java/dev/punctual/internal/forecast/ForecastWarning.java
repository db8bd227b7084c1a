package dev.punctual.internal.forecast;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.EngineListener;
import dev.punctual.internal.engine.Fleet;
import dev.punctual.internal.engine.ForecastInput;
import dev.punctual.internal.engine.ForecastInput.ForecastTask;
import dev.punctual.internal.engine.ManagedTask;
import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.log.Log;
import dev.punctual.internal.pool.Pool;
import dev.punctual.internal.pool.PoolSettings;
import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.TaskSettings.GroupName;
import dev.punctual.internal.rules.TaskSnapshot.Miss;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.time.Timebase;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;

/**
 * Warns of fires that will be starved: at start-up, and when measured runs bring a loss that it has not warned of.
 *
 * <p>It checks on a thread of its own, which exists only for the check, so it delays neither start-up nor a task nor the
 * watchdog. The wait before a check doubles up to an hour, so that erratic runs cannot keep it busy.
 */
public final class ForecastWarning implements EngineListener {

    private static final long FIRST_WAIT = Nanos.SECOND;
    private static final long LONGEST_WAIT = Nanos.of(Duration.ofHours(1));

    /** A shorter run is not worth a check. */
    private static final long SHORTEST_RUN = Nanos.SECOND / 10;

    private static final long SHORTEST_FIRST_RUN = Nanos.SECOND;

    /** Nobody has asked for this forecast, so one that may never finish is not worth seconds of a core. */
    private static final long MOST_FIRES_OF_A_CROWD = WorkLimit.MOST_FIRES / 10;

    private final Engine engine;
    private final ForecastCache forecasts;
    private final Pool thread;
    private final AtomicBoolean checkIsPlanned = new AtomicBoolean();

    /** For each name, how long a run must take to cause another check. */
    private final Map<String, Long> recheckAbove = new ConcurrentHashMap<>();

    /** For each victim, the blockers that it has been warned of. */
    private final Map<String, Set<String>> warned = new ConcurrentHashMap<>();

    /** Whether it has been said that the forecast is incomplete. */
    private final AtomicBoolean toldOfLimit = new AtomicBoolean();

    /** Touched only by whoever has just set {@link #checkIsPlanned}. */
    private volatile long wait = FIRST_WAIT;

    /** Makes a warning that has yet to be added to the engine as a listener. Its threads should be daemons. */
    public ForecastWarning(Engine engine, ForecastCache forecasts, ThreadFactory threads) {
        this.engine = engine;
        this.forecasts = forecasts;
        PoolSettings threadPerCheck =
                new PoolSettings(1, 1, Duration.ZERO, Duration.ZERO, Duration.ZERO, true, threads);
        this.thread = new Pool(threadPerCheck, engine.timebase(), Timebase.ThreadRole.WATCHDOG, null);
    }

    /** Plans a check, unless one is planned. */
    public void lookSoon() {
        if (checkIsPlanned.compareAndSet(false, true)) {
            long deadline = engine.timebase().nanoTime() + wait;
            wait = Math.min(wait * 2, LONGEST_WAIT);
            try {
                thread.at(deadline, this::check);
            } catch (RejectedExecutionException closed) {
                // Nobody is left to warn.
            }
        }
    }

    public void close() throws InterruptedException {
        thread.shutdownNow();
        thread.awaitTermination(Nanos.SECOND);
    }

    @Override
    public void ended(String name, Outcome outcome, long durationNanos) {
        if (durationNanos >= SHORTEST_RUN && durationNanos > recheckAbove.getOrDefault(name, 0L)) {
            lookSoon();
        }
    }

    @Override
    public void forgotten(ManagedTask task) {
        recheckAbove.remove(task.name());
        warned.remove(task.name());
    }

    private void check() {
        checkIsPlanned.set(false);
        ForecastInput input = engine.forecastInput();
        forgetKeysThatAreGone(input);
        if (input.tasks().stream().anyMatch(ForecastWarning::isWorthACheck)) {
            try {
                warnOf(forecastWithinLimit(input));
            } catch (ForecastTooLargeException tooLarge) {
                tellOfLimit("there is none, so no warning of fires that will be starved. " + tooLarge.getMessage());
            }
        }
    }

    /** No listener hears that a key has gone, and an application may put one for every order. */
    private void forgetKeysThatAreGone(ForecastInput input) {
        Set<String> live = input.tasks().stream().map(ForecastTask::name).collect(Collectors.toSet());
        recheckAbove.keySet().removeIf(name -> !live.contains(name) && !engine.lists(name));
        warned.keySet().removeIf(name -> !live.contains(name) && !engine.lists(name));
    }

    /** If the tasks have too many fires between them, this leaves out the busiest. */
    private Forecast forecastWithinLimit(ForecastInput input) {
        if (FireEstimates.busiest(input, Forecaster.DEFAULT_HORIZON, WorkLimit.MOST_FIRES)
                .isEmpty()) {
            return forecasts.of(input, WorkLimit.MOST_FIRES);
        }
        if (!toldOfLimit.get()) {
            try {
                return forecasts.of(input, MOST_FIRES_OF_A_CROWD);
            } catch (ForecastTooLargeException tooLarge) {
                // The day does not repeat itself soon enough to be skipped.
            }
        }
        Set<String> busiest = FireEstimates.busiest(input, Forecaster.DEFAULT_HORIZON, MOST_FIRES_OF_A_CROWD);
        busiest.forEach(name -> recheckAbove.put(name, Nanos.NEVER));
        List<ForecastTask> rest = input.tasks().stream()
                .filter(task -> !busiest.contains(task.name()))
                .toList();
        Forecast forecast = forecasts.of(new ForecastInput(input.now(), rest), 2 * MOST_FIRES_OF_A_CROWD);
        tellOfLimit(
                "these tasks fire too often to simulate, so there is no warning of fires that they will lose or starve: "
                        + Assumptions.list(List.copyOf(busiest)));
        return forecast;
    }

    private void tellOfLimit(String consequence) {
        if (toldOfLimit.compareAndSet(false, true)) {
            Log.warn("Forecast: " + consequence + ".");
        }
    }

    /** Logs one line for each pool or group that has a new loss. */
    private void warnOf(Forecast forecast) {
        List<Forecast.Task> victims = new ArrayList<>();
        for (Forecast.Task task : forecast.tasks()) {
            long duration = Nanos.of(task.estimate().duration());
            boolean followsRuns = task.estimate().source() != Estimate.Basis.EXPECTED && !isAnonymous(task.name());
            recheckAbove.put(task.name(), followsRuns ? Nanos.plus(duration, duration / 10) : Nanos.NEVER);
            if (starved(task) > 0 && !hasThreadsElsewhere(task, forecast) && isNewLoss(task)) {
                victims.add(task);
            }
        }
        victims.sort(Comparator.comparingLong(ForecastWarning::starved).reversed());
        victims.stream()
                .collect(Collectors.groupingBy(
                        victim -> Objects.<Object>requireNonNullElse(victim.starvedInGroup(), victim.placement()),
                        LinkedHashMap::new,
                        Collectors.toList()))
                .values()
                .forEach(ofPool -> Log.warn(describe(forecast, ofPool.get(0), ofPool.size() - 1)));
    }

    /** The forecast plays every fire on this replica, but one of a cluster task goes to whichever has a thread. */
    private boolean hasThreadsElsewhere(Forecast.Task victim, Forecast forecast) {
        List<Fleet.ReplicaStatus> replicas =
                victim.starvedInGroup() == null ? engine.fleet().replicas() : null;
        long running = Objects.requireNonNullElse(replicas, List.<Fleet.ReplicaStatus>of()).stream()
                .filter(replica -> !replica.draining() && replica.runs().contains(victim.name()))
                .count();
        return running > 1 && running * victim.placement().threads() >= forecast.recommendedSizeOf(victim.placement());
    }

    private boolean isNewLoss(Forecast.Task victim) {
        return warned.computeIfAbsent(victim.name(), name -> ConcurrentHashMap.newKeySet())
                .addAll(victim.blockedBy());
    }

    private static String describe(Forecast forecast, Forecast.Task victim, int others) {
        String blocker = victim.blockedBy().get(0);
        String when = victim.misses().stream()
                .filter(miss -> miss.reason() == MissReason.STARVED)
                .findFirst()
                .map(Miss::first)
                .map(first -> ", the first at " + first + ",")
                .orElse("");
        GroupName group = victim.starvedInGroup();
        return "Forecast: task '%s' will miss %d %s in the next %s%s because '%s' holds its %s%s. To cure it, %s."
                .formatted(
                        victim.name(),
                        starved(victim),
                        starved(victim) == 1 ? "fire" : "fires",
                        Log.brief(forecast.horizon()),
                        when,
                        blocker,
                        group == null ? "thread" : "place in the group '" + group + "'",
                        others == 0 ? "" : "; " + others + " more will be starved too",
                        group == null
                                ? forecast.adviceFor(victim.placement())
                                : "move their schedules apart, or raise scheduling.groups." + group + ".limit");
    }

    private static boolean isWorthACheck(ForecastTask task) {
        Estimate estimate = Estimate.of(task);
        long shortest = mayBeWarmingUp(task) ? SHORTEST_FIRST_RUN : SHORTEST_RUN;
        return estimate.source() == Estimate.Basis.EXPECTED || Nanos.of(estimate.duration()) >= shortest;
    }

    /** A JVM's first runs are slow. Of a task that fires again within a minute, better figures are on their way. */
    private static boolean mayBeWarmingUp(ForecastTask task) {
        return task.recentRuns().size() < 3
                && task.state().nextFire() <= Nanos.plus(task.state().now().wall(), 60 * Nanos.SECOND);
    }

    private static long starved(Forecast.Task task) {
        return task.fires().missed(MissReason.STARVED);
    }

    private static boolean isAnonymous(String name) {
        return name.equals(TaskSpec.ANONYMOUS);
    }
}
