package dev.punctual.internal.forecast;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.EngineSettings;
import dev.punctual.internal.engine.ForecastInput;
import dev.punctual.internal.engine.ForecastInput.ForecastTask;
import dev.punctual.internal.engine.Placement;
import dev.punctual.internal.forecast.Simulation.Mode;
import dev.punctual.internal.forecast.Simulation.Share;
import dev.punctual.internal.pool.PoolSettings;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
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
        Map<Placement, Share> byPool = new LinkedHashMap<>();
        List<Share> shares = new ArrayList<>();
        byPool.put(mainPool, new Share(mainPool, size, new ArrayList<>()));
        for (ForecastTask task : input.tasks()) {
            Placement own = task.placement();
            Placement pool = own.scheduler() == null && own.pool() == null
                    ? mainPool
                    : new Placement(own.scheduler(), own.pool(), withinLimits(own.threads()), own.watched());
            if (task.state().settings().dedicatedThread() && !pool.watched()) {
                shares.add(new Share(pool, 1, List.of(task)));
            } else {
                byPool.computeIfAbsent(pool, unused -> new Share(pool, pool.threads(), new ArrayList<>()))
                        .tasks()
                        .add(task);
            }
        }
        shares.addAll(byPool.values());
        Map<Placement, Integer> sizes = new HashMap<>();
        for (List<Share> tied : tiedByGroups(shares)) {
            Simulation asItIs = Simulation.run(input.now(), tied, horizon, Mode.FULL, forecaster.limit);
            forecaster.results.addAll(asItIs.results());
            for (int index = 0; index < tied.size(); index++) {
                Share share = tied.get(index);
                if (share.equals(byPool.get(share.placement()))) {
                    sizes.put(share.placement(), forecaster.recommendedSize(tied, index, asItIs.pool(index)));
                }
            }
        }
        int recommended = Objects.requireNonNull(sizes.remove(mainPool));
        List<Forecast.PoolResult> others = new ArrayList<>();
        sizes.forEach((pool, enough) -> others.add(new Forecast.PoolResult(pool, enough)));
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

    /** Returns the shares in sets that no group reaches across, each of which can be simulated by itself. */
    private static List<List<Share>> tiedByGroups(List<Share> shares) {
        List<List<Share>> sets = new ArrayList<>();
        Map<String, List<Share>> byGroup = new HashMap<>();
        for (Share share : shares) {
            List<Share> tied = new ArrayList<>(List.of(share));
            share.tasks().stream()
                    .flatMap(task -> Stream.ofNullable(task.state().settings().group()))
                    .forEach(group -> {
                        List<Share> earlier = byGroup.put(group.id(), tied);
                        if (earlier != null && !earlier.equals(tied)) {
                            byGroup.replaceAll((id, set) -> set.equals(earlier) ? tied : set);
                            tied.addAll(earlier);
                            earlier.clear();
                        }
                    });
            sets.add(tied);
        }
        sets.removeIf(List::isEmpty);
        return sets;
    }

    /** Returns the fewest threads with which one of the pools starves no fire, while the others stay as they are. */
    private int recommendedSize(List<Share> tied, int index, SimulatedThreads asItIs) {
        Share pool = tied.get(index);
        int enough = asItIs.hasStarved ? pool.tasks().size() : Math.min(asItIs.mostUsed, pool.threads());
        int tooFew = 0;
        try {
            while (tooFew + 1 < enough) {
                int size = tooFew < SIZES_TRIED_ONE_BY_ONE ? tooFew + 1 : Math.min(tooFew * 2, (tooFew + enough) / 2);
                List<Share> resized = new ArrayList<>(tied);
                resized.remove(index);
                resized.add(0, new Share(pool.placement(), size, pool.tasks()));
                SimulatedThreads tried = size == pool.threads()
                        ? asItIs
                        : Simulation.run(now, resized, horizon, Mode.UNTIL_STARVED, searchLimit)
                                .pool(0);
                if (tried.hasStarved) {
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
