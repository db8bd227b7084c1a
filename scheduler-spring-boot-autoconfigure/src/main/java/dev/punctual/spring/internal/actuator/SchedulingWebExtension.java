package dev.punctual.spring.internal.actuator;

import java.security.Principal;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.EndpointWebExtension;
import org.springframework.lang.Nullable;

/** Adds what HTTP has and JMX lacks: status codes, and the name of who asks. */
@EndpointWebExtension(endpoint = SchedulingEndpoint.class)
public class SchedulingWebExtension {

    private final SchedulingEndpoint endpoint;

    SchedulingWebExtension(SchedulingEndpoint endpoint) {
        this.endpoint = endpoint;
    }

    @ReadOperation
    public WebEndpointResponse<OperationResponseBody> tasks(
            @Nullable String page, @Nullable String size, @Nullable String search, @Nullable String sort) {
        return Replies.answer(() -> endpoint.tasks(page, size, search, sort));
    }

    @ReadOperation
    public WebEndpointResponse<OperationResponseBody> task(@Selector String name, @Nullable String from) {
        return Replies.answer(() -> endpoint.task(name, from));
    }

    @WriteOperation
    public WebEndpointResponse<OperationResponseBody> steer(
            SecurityContext security,
            @Selector String name,
            @Nullable String action,
            @Nullable String cron,
            @Nullable String zone,
            @Nullable String fixedRate,
            @Nullable String fixedDelay) {
        Principal user = security.getPrincipal();
        String asker = user == null ? "over HTTP" : "by '" + user.getName() + "' over HTTP";
        ActionRequest command = new ActionRequest(action, cron, zone, fixedRate, fixedDelay);
        return Replies.answer(() -> endpoint.apply(name, command, asker));
    }
}
