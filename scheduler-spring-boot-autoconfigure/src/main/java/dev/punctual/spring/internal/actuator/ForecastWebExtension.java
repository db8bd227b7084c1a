package dev.punctual.spring.internal.actuator;

import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.EndpointWebExtension;
import org.springframework.lang.Nullable;
import org.springframework.util.StringUtils;

/** Adds paging, and gives a refused forecast its status code and cause. */
@EndpointWebExtension(endpoint = ForecastEndpoint.class)
public class ForecastWebExtension {

    private final ForecastEndpoint endpoint;

    ForecastWebExtension(ForecastEndpoint endpoint) {
        this.endpoint = endpoint;
    }

    @ReadOperation
    public WebEndpointResponse<OperationResponseBody> forecast(
            @Nullable String horizon,
            @Nullable String poolSize,
            @Nullable String page,
            @Nullable String size,
            @Nullable String search,
            @Nullable String sort,
            @Nullable String names) {
        return Replies.answer(() -> endpoint.read(
                horizon,
                poolSize,
                Pagination.parse(page, size, search, sort, Pagination.LARGEST),
                StringUtils.commaDelimitedListToSet(names)));
    }
}
