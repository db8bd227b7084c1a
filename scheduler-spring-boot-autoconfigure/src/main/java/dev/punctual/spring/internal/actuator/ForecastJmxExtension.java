package dev.punctual.spring.internal.actuator;

import java.util.Set;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.jmx.annotation.EndpointJmxExtension;
import org.springframework.lang.Nullable;

/** Adds paging, in an operation of its own so that {@code forecast} keeps the arguments that the docs show. */
@EndpointJmxExtension(endpoint = ForecastEndpoint.class)
public class ForecastJmxExtension {

    private final ForecastEndpoint endpoint;

    ForecastJmxExtension(ForecastEndpoint endpoint) {
        this.endpoint = endpoint;
    }

    @ReadOperation
    public ForecastView forecastPage(
            @Nullable String horizon, @Nullable String poolSize, @Nullable String page, @Nullable String size) {
        return endpoint.read(horizon, poolSize, Pagination.parse(page, size, null, null, Pagination.LARGEST), Set.of());
    }
}
