package dev.punctual.spring.internal.actuator;

import dev.punctual.spring.internal.control.Asker;
import java.security.Principal;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.EndpointWebExtension;
import org.springframework.lang.Nullable;

/**
 * Adds what HTTP has and JMX lacks: status codes, and the name of who asks. Where an operation takes segments,
 * {@link RequestCheck} has seen to it that there is one, and that it came from the path.
 */
@EndpointWebExtension(endpoint = SchedulingEndpoint.class)
public class SchedulingWebExtension {

    private final SchedulingEndpoint endpoint;

    SchedulingWebExtension(SchedulingEndpoint endpoint) {
        this.endpoint = endpoint;
    }

    @ReadOperation
    public WebEndpointResponse<OperationResponseBody> tasks(
            @Nullable String page,
            @Nullable String size,
            @Nullable String search,
            @Nullable String sort,
            @Nullable String history,
            @Nullable String keysOf,
            @Nullable String findings) {
        return Replies.answer(
                () -> endpoint.list(TaskQuery.parse(page, size, search, sort, history, keysOf), findings));
    }

    @ReadOperation
    public WebEndpointResponse<OperationResponseBody> task(
            @Selector(match = Selector.Match.ALL_REMAINING) String[] segments,
            @Nullable String from,
            @Nullable String history,
            @Nullable String findings,
            @Nullable String runs,
            @Nullable String outcome,
            @Nullable String page,
            @Nullable String size,
            @Nullable String cron,
            @Nullable String zone,
            @Nullable String fixedRate,
            @Nullable String fixedDelay,
            @Nullable String starts,
            @Nullable String ends,
            @Nullable String every,
            @Nullable String skipTo) {
        ScheduleRequest proposed = ScheduleRequest.ofGiven(cron, zone, fixedRate, fixedDelay)
                .with(DatesRequest.ofGiven(starts, ends, every, skipTo));
        return Replies.answer(() -> {
            TaskJson task = endpoint.read(segments[0], from, history, proposed)
                    .withRuns(RunsQuery.parse(runs, outcome, page, size), endpoint.now());
            return endpoint.withFindings(task, segments[0], findings);
        });
    }

    @WriteOperation
    public WebEndpointResponse<OperationResponseBody> steer(
            SecurityContext security,
            @Selector(match = Selector.Match.ALL_REMAINING) String[] segments,
            @Nullable String action,
            @Nullable String cron,
            @Nullable String zone,
            @Nullable String fixedRate,
            @Nullable String fixedDelay,
            @Nullable String starts,
            @Nullable String ends,
            @Nullable String every,
            @Nullable String skipTo,
            @Nullable String reason,
            @Nullable String due,
            @Nullable String until,
            @Nullable String fires) {
        DatesRequest dates = new DatesRequest(starts, ends, every, skipTo);
        ActionRequest request = new ActionRequest(
                action, new ScheduleRequest(cron, zone, fixedRate, fixedDelay, dates), reason, due, until, fires);
        return Replies.answer(() -> endpoint.apply(segments[0], request, askerOf(security)));
    }

    @WriteOperation
    public WebEndpointResponse<OperationResponseBody> steerAll(
            SecurityContext security,
            @Nullable String action,
            @Nullable String group,
            @Nullable String reason,
            @Nullable String until,
            @Nullable String fires) {
        return Replies.answer(
                () -> endpoint.apply(new FleetRequest(action, group, reason, until, fires), askerOf(security)));
    }

    private static Asker askerOf(SecurityContext security) {
        Principal user = security.getPrincipal();
        return Asker.overHttp(user == null ? null : user.getName());
    }
}
