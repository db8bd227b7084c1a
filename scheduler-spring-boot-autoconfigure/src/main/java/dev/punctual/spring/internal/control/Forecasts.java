package dev.punctual.spring.internal.control;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.forecast.Forecast;
import dev.punctual.internal.forecast.ForecastCache;
import dev.punctual.internal.forecast.ForecastWarning;
import dev.punctual.spring.internal.registration.EngineAccess;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** The present engine's forecasts, and its warning of fires that will be starved. */
public final class Forecasts implements AutoCloseable {

    private record OfEngine(ForecastCache cache, ForecastWarning warning) {}

    private final AtomicReference<@Nullable OfEngine> present = new AtomicReference<>();

    public Forecasts(EngineAccess access) {
        access.onEngine(this::follow);
    }

    /** Returns a recent forecast for the given pool size, or else for the engine's. */
    public Forecast get(Duration horizon, @Nullable Integer poolSize) {
        return present().cache().get(horizon, poolSize);
    }

    /** Makes a forecast soon, on another thread, and logs a warning if it starves a task. */
    public void checkSoon() {
        present().warning().lookSoon();
    }

    @Override
    public void close() {
        stop(present());
    }

    private OfEngine present() {
        return Objects.requireNonNull(present.get());
    }

    private void follow(Engine engine) {
        CustomizableThreadFactory threads = new CustomizableThreadFactory("punctual-forecast-");
        threads.setDaemon(true);
        ForecastCache cache = new ForecastCache(engine);
        ForecastWarning warning = new ForecastWarning(engine, cache, threads);
        engine.addListener(warning);
        OfEngine replaced = present.getAndSet(new OfEngine(cache, warning));
        if (replaced != null) {
            stop(replaced);
        }
    }

    private static void stop(OfEngine forecasts) {
        try {
            forecasts.warning().close();
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
        }
    }
}
