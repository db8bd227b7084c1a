package dev.punctual.spring.internal.actuator;

import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.EndpointWebExtension;
import org.springframework.lang.Nullable;

/** Gives a refused forecast its status code and cause. */
@EndpointWebExtension(endpoint = ForecastEndpoint.class)
public class ForecastWebExtension {

    private final ForecastEndpoint endpoint;

    ForecastWebExtension(ForecastEndpoint endpoint) {
        this.endpoint = endpoint;
    }

    @ReadOperation
    public WebEndpointResponse<OperationResponseBody> forecast(@Nullable String horizon, @Nullable String poolSize) {
        return Replies.answer(() -> endpoint.forecast(horizon, poolSize));
    }
}
