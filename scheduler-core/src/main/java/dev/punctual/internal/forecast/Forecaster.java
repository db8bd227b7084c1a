package dev.punctual.internal.forecast;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.EngineSettings;
import dev.punctual.internal.engine.ForecastInput;
import dev.punctual.internal.engine.ForecastInput.ForecastTask;
import dev.punctual.internal.engine.Placement;
import dev.punctual.internal.forecast.Simulation.Mode;
import dev.punctual.internal.pool.PoolSettings;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Makes a {@link Forecast} of an engine, a pool at a time. It runs no task and asks no custom trigger. */
public final class Forecaster {

    public static final Duration DEFAULT_HORIZON = Duration.ofHours(24);
    public static final int LARGEST_POOL = 10_000;

    private static final Duration LONGEST_HORIZON = Duration.ofDays(366);

    /** A thread more can, rarely, starve a fire that fewer did not; so the sizes that people use are all tried. */
    private static final int SIZES_TRIED_ONE_BY_ONE = 8;

    private final Moment now;
    private final Duration horizon;
    private final WorkLimit limit;
    private final WorkLimit searchLimit;
    private final List<Forecast.Task> results = new ArrayList<>();
    private boolean searchWasCutShort;

    private Forecaster(Moment now, Duration horizon, long mostFires) {
        this.limit = new WorkLimit(mostFires);
        this.searchLimit = new WorkLimit(mostFires);
        this.now = now;
        this.horizon = horizon;
    }

    /**
     * Simulates the horizon, with the main pool at the given size or else at the engine's.
     *
     * @throws IllegalArgumentException past a limit
     */
    public static Forecast forecast(Engine engine, Duration horizon, @Nullable Integer poolSize) {
        if (horizon.isNegative() || horizon.isZero() || horizon.compareTo(LONGEST_HORIZON) > 0) {
            throw new IllegalArgumentException(
                    "horizon must be above zero and at most " + LONGEST_HORIZON.toDays() + " days, but is " + horizon);
        }
        if (poolSize != null && (poolSize < 1 || poolSize > LARGEST_POOL)) {
            throw new IllegalArgumentException("poolSize must be from 1 to " + LARGEST_POOL + ", but is " + poolSize);
        }
        return forecast(engine.forecastInput(), engine.settings(), horizon, poolSize, WorkLimit.MOST_FIRES);
    }

    static Forecast forecast(
            ForecastInput input,
            EngineSettings settings,
            Duration horizon,
            @Nullable Integer poolSize,
            long mostFires) {
        FireEstimates.requireFewEnoughIrregular(input, horizon);
        Forecaster forecaster = new Forecaster(input.now(), horizon, mostFires);
        PoolSettings main = settings.pool();
        int size = poolSize != null ? poolSize : withinLimits(Math.max(main.size(), main.maxSize()));
        Placement mainPool = new Placement(null, null, size, false);
        Map<Placement, List<ForecastTask>> byPool = new LinkedHashMap<>();
        for (ForecastTask task : input.tasks()) {
            Placement own = task.placement();
            Placement pool = own.scheduler() == null && own.pool() == null
                    ? mainPool
                    : new Placement(own.scheduler(), own.pool(), withinLimits(own.threads()), own.watched());
            if (task.state().settings().dedicatedThread() && !pool.watched()) {
                forecaster.results.addAll(forecaster.simulate(List.of(task), 1).results(pool));
            } else {
                byPool.computeIfAbsent(pool, unused -> new ArrayList<>()).add(task);
            }
        }
        int recommended = forecaster.addPool(mainPool, Objects.requireNonNullElse(byPool.remove(mainPool), List.of()));
        List<Forecast.PoolResult> others = new ArrayList<>();
        byPool.forEach((pool, tasks) -> others.add(new Forecast.PoolResult(pool, forecaster.addPool(pool, tasks))));
        others.sort(Comparator.comparing(Forecast.PoolResult::name));
        forecaster.results.sort(Comparator.comparing(Forecast.Task::name));
        return new Forecast(
                Nanos.toInstant(input.now().wall()),
                horizon,
                size,
                recommended,
                List.copyOf(others),
                Assumptions.of(input, settings, poolSize != null, forecaster.searchWasCutShort),
                List.copyOf(forecaster.results));
    }

    private static int withinLimits(int threads) {
        return Math.max(1, Math.min(threads, LARGEST_POOL));
    }

    private Simulation simulate(List<ForecastTask> tasks, int threads) {
        return Simulation.run(new ForecastInput(now, tasks), threads, horizon, Mode.FULL, limit);
    }

    /** Adds the results of a pool's tasks, and returns its recommended size. */
    private int addPool(Placement pool, List<ForecastTask> tasks) {
        Simulation asItIs = simulate(tasks, pool.threads());
        results.addAll(asItIs.results(pool));
        int enough = asItIs.hasStarved() ? tasks.size() : Math.min(asItIs.mostThreadsUsed(), pool.threads());
        int tooFew = 0;
        try {
            while (tooFew + 1 < enough) {
                int size = tooFew < SIZES_TRIED_ONE_BY_ONE ? tooFew + 1 : Math.min(tooFew * 2, (tooFew + enough) / 2);
                Simulation tried = size == pool.threads()
                        ? asItIs
                        : Simulation.run(new ForecastInput(now, tasks), size, horizon, Mode.UNTIL_STARVED, searchLimit);
                if (tried.hasStarved()) {
                    tooFew = size;
                } else {
                    enough = size;
                }
            }
        } catch (ForecastTooLargeException tooLarge) {
            searchWasCutShort = true;
        }
        return Math.max(1, enough);
    }
}
