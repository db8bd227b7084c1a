package dev.punctual.spring.internal.actuator;

import static dev.punctual.spring.internal.actuator.Arguments.given;

import dev.punctual.spring.internal.control.Asker;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.jmx.annotation.EndpointJmxExtension;
import org.springframework.lang.Nullable;

/**
 * The operations that only JMX has. A client calls an operation with all its arguments, so a released one never gains
 * another: what is new gets an operation of its own.
 */
@EndpointJmxExtension(endpoint = SchedulingEndpoint.class)
public class SchedulingJmxExtension {

    private final SchedulingEndpoint endpoint;

    SchedulingJmxExtension(SchedulingEndpoint endpoint) {
        this.endpoint = endpoint;
    }

    @ReadOperation
    public Overview keys(String name, @Nullable String page, @Nullable String size, @Nullable String search) {
        return endpoint.list(TaskQuery.parse(page, size, search, null, null, name));
    }

    @ReadOperation
    public Overview findings(String range) {
        return endpoint.list(TaskQuery.parse(null, null, null, null, null, null), range);
    }

    @ReadOperation
    public TaskJson history(String name, String range) {
        return endpoint.read(name, null, range, ScheduleRequest.NONE);
    }

    @ReadOperation
    public TaskJson runs(
            String name, String range, @Nullable String outcome, @Nullable String page, @Nullable String size) {
        return endpoint.task(name, null).withRuns(RunsQuery.parse(range, outcome, page, size), endpoint.now());
    }

    @ReadOperation
    public TaskJson preview(
            String name,
            @Nullable String cron,
            @Nullable String zone,
            @Nullable String fixedRate,
            @Nullable String fixedDelay) {
        return endpoint.read(name, null, null, ScheduleRequest.ofGiven(cron, zone, fixedRate, fixedDelay));
    }

    @ReadOperation
    public TaskJson previewWithDates(
            String name,
            @Nullable String cron,
            @Nullable String zone,
            @Nullable String fixedRate,
            @Nullable String fixedDelay,
            @Nullable String starts,
            @Nullable String ends,
            @Nullable String every,
            @Nullable String skipTo) {
        DatesRequest dates = DatesRequest.ofGiven(starts, ends, every, skipTo);
        return endpoint.read(
                name,
                null,
                null,
                ScheduleRequest.ofGiven(cron, zone, fixedRate, fixedDelay).with(dates));
    }

    @WriteOperation
    public TaskJson reschedule(
            String name,
            @Nullable String cron,
            @Nullable String zone,
            @Nullable String fixedRate,
            @Nullable String fixedDelay,
            @Nullable String starts,
            @Nullable String ends,
            @Nullable String every,
            @Nullable String skipTo) {
        ScheduleRequest schedule = ScheduleRequest.ofGiven(cron, zone, fixedRate, fixedDelay)
                .with(DatesRequest.ofGiven(starts, ends, every, skipTo));
        return apply(name, new ActionRequest("reschedule", schedule, null, null, null));
    }

    @WriteOperation
    public TaskJson steer(
            String name,
            @Nullable String action,
            @Nullable String cron,
            @Nullable String zone,
            @Nullable String fixedRate,
            @Nullable String fixedDelay) {
        ScheduleRequest schedule = ScheduleRequest.ofGiven(cron, zone, fixedRate, fixedDelay);
        return apply(name, new ActionRequest(given(action), schedule, null, null, null));
    }

    @WriteOperation
    public TaskJson pause(String name, @Nullable String reason, @Nullable String until) {
        return apply(name, new ActionRequest("pause", ScheduleRequest.NONE, given(reason), null, given(until)));
    }

    @WriteOperation
    public TaskJson pauseWithFires(
            String name, @Nullable String reason, @Nullable String until, @Nullable String fires) {
        return apply(
                name,
                new ActionRequest("pause", ScheduleRequest.NONE, given(reason), null, given(until), given(fires)));
    }

    @WriteOperation
    public Overview pauseAll(
            @Nullable String group, @Nullable String reason, @Nullable String until, @Nullable String fires) {
        return endpoint.apply(
                new FleetRequest("pause", given(group), given(reason), given(until), given(fires)), Asker.JMX);
    }

    @WriteOperation
    public Overview resumeAll(@Nullable String group) {
        return endpoint.apply(new FleetRequest("resume", given(group), null, null, null), Asker.JMX);
    }

    @WriteOperation
    public Overview drain() {
        return endpoint.apply(new FleetRequest("drain", null, null, null, null), Asker.JMX);
    }

    @WriteOperation
    public Overview undrain() {
        return endpoint.apply(new FleetRequest("undrain", null, null, null, null), Asker.JMX);
    }

    @WriteOperation
    public TaskJson interrupt(String name) {
        return apply(name, new ActionRequest("interrupt", ScheduleRequest.NONE, null, null, null));
    }

    @WriteOperation
    public TaskJson replay(String name, String due, @Nullable String until) {
        return apply(name, new ActionRequest("replay", ScheduleRequest.NONE, null, given(due), given(until)));
    }

    private TaskJson apply(String name, ActionRequest request) {
        return endpoint.apply(name, request, Asker.JMX);
    }
}
