package dev.punctual.internal.forecast;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.ForecastInput;
import dev.punctual.internal.engine.ForecastInput.ForecastTask;
import dev.punctual.internal.pool.PoolSettings;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Makes a {@link Forecast} of an engine. It runs no task and asks no custom trigger. */
public final class Forecaster {

    public static final Duration DEFAULT_HORIZON = Duration.ofHours(24);

    private static final Duration LONGEST_HORIZON = Duration.ofDays(366);
    private static final long MOST_FIRES = 5_000_000;
    public static final int LARGEST_POOL = 10_000;

    /** A thread more can, rarely, starve a fire that fewer did not; so the sizes that people use are all tried. */
    private static final int SIZES_TRIED_IN_TURN = 8;

    private final Moment now;
    private final long end;
    private final List<ForecastTask> onPool = new ArrayList<>();
    private final List<ForecastTask> onOwnThread = new ArrayList<>();

    private Forecaster(ForecastInput outlook, Duration horizon) {
        this.now = outlook.now();
        this.end = now.nanos() + Nanos.of(horizon);
        for (ForecastTask task : outlook.tasks()) {
            (task.state().settings().dedicatedThread() ? onOwnThread : onPool).add(task);
        }
    }

    /**
     * Plays the horizon forward, on the given pool size or else on the engine's.
     *
     * @throws IllegalArgumentException past a limit, before any playing
     */
    public static Forecast forecast(Engine engine, Duration horizon, @Nullable Integer poolSize) {
        if (horizon.isNegative() || horizon.isZero() || horizon.compareTo(LONGEST_HORIZON) > 0) {
            throw new IllegalArgumentException(
                    "horizon must be above zero and at most " + LONGEST_HORIZON.toDays() + " days, but is " + horizon);
        }
        if (poolSize != null && (poolSize < 1 || poolSize > LARGEST_POOL)) {
            throw new IllegalArgumentException("poolSize must be from 1 to " + LARGEST_POOL + ", but is " + poolSize);
        }
        ForecastInput outlook = engine.forecastInput();
        Forecaster forecaster = new Forecaster(outlook, horizon);
        forecaster.requireFewEnoughFires(outlook.tasks(), horizon);
        PoolSettings pool = engine.settings().pool();
        int size = poolSize != null ? poolSize : Math.min(Math.max(pool.size(), pool.maxSize()), LARGEST_POOL);
        Simulation played = forecaster.playOnPool(size).toTheEnd();
        return new Forecast(
                Nanos.toInstant(outlook.now().wall()),
                horizon,
                size,
                forecaster.smallestPool(size, played.hasStarved()),
                Assumptions.of(outlook, poolSize == null && pool.maxSize() > pool.size()),
                forecaster.withDedicated(played.results()));
    }

    private Simulation playOnPool(int size) {
        return new Simulation(onPool, size, now, end);
    }

    private List<Forecast.Task> withDedicated(List<Forecast.Task> results) {
        List<Forecast.Task> all = new ArrayList<>(results);
        for (ForecastTask task : onOwnThread) {
            all.addAll(new Simulation(List.of(task), 1, now, end).toTheEnd().results());
        }
        all.sort(Comparator.comparing(Forecast.Task::name));
        return List.copyOf(all);
    }

    private int smallestPool(int played, boolean playedStarves) {
        int enough = playedStarves ? onPool.size() : Math.min(played, onPool.size());
        int tooFew = 0;
        while (tooFew + 1 < enough) {
            int size = tooFew < SIZES_TRIED_IN_TURN ? tooFew + 1 : Math.min(tooFew * 2, (tooFew + enough) / 2);
            if (size == played ? playedStarves : playOnPool(size).starves()) {
                tooFew = size;
            } else {
                enough = size;
            }
        }
        return Math.max(1, enough);
    }

    private void requireFewEnoughFires(List<ForecastTask> tasks, Duration horizon) {
        long fires = 0;
        for (ForecastTask task : tasks) {
            fires = Nanos.plus(fires, firesOf(task, MOST_FIRES - fires + 1));
            if (fires > MOST_FIRES) {
                throw new IllegalArgumentException(String.format(
                        Locale.ROOT,
                        "A horizon of %s holds more than %,d fires (passed at task '%s'); ask for a shorter one",
                        horizon,
                        MOST_FIRES,
                        task.name()));
            }
        }
    }

    private long firesOf(ForecastTask task, long enoughToRefuse) {
        if (!task.state().isActive()) {
            return 0;
        }
        long horizon = end - now.nanos();
        Schedule schedule = task.state().schedule();
        if (schedule instanceof Schedule.Cron cron) {
            long first = task.state().nextFire();
            long until = now.wallAt(end);
            return first > until
                    ? 0
                    : cron.fires().span(first, until, enoughToRefuse).count();
        }
        if (schedule instanceof Schedule.FixedRate rate) {
            return horizon / Nanos.of(rate.period());
        }
        if (schedule instanceof Schedule.FixedDelay delay) {
            return horizon / Nanos.plus(Nanos.of(delay.delay()), SimulatedTask.timeOnThread(task));
        }
        return 1;
    }
}
