package dev.punctual.spring.internal.actuator;

import dev.punctual.internal.forecast.Forecaster;
import dev.punctual.spring.internal.control.Forecasts;
import java.time.Duration;
import java.util.Set;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.lang.Nullable;

/** Plays the coming fires forward. JMX calls this directly, and HTTP through {@link ForecastWebExtension}. */
@Endpoint(id = "schedulingforecast")
public class ForecastEndpoint {

    private final Forecasts forecasts;

    ForecastEndpoint(Forecasts forecasts) {
        this.forecasts = forecasts;
    }

    @ReadOperation
    public ForecastView forecast(@Nullable String horizon, @Nullable String poolSize) {
        return read(horizon, poolSize, Pagination.parse(null, null, null, null, Pagination.LARGEST), Set.of());
    }

    ForecastView read(@Nullable String horizon, @Nullable String poolSize, Pagination paging, Set<String> names) {
        Duration span = horizon == null || horizon.isEmpty()
                ? Forecaster.DEFAULT_HORIZON
                : Arguments.duration("horizon", horizon);
        Integer threads = poolSize == null || poolSize.isEmpty()
                ? null
                : Arguments.integer("poolSize", poolSize, 1, Forecaster.LARGEST_POOL);
        return ForecastView.of(forecasts.get(span, threads), threads != null, paging, names);
    }
}
