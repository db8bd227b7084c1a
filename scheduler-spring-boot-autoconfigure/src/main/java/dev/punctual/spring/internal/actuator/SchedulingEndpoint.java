package dev.punctual.spring.internal.actuator;

import static dev.punctual.spring.internal.actuator.Arguments.given;

import dev.punctual.internal.engine.HealthDetails;
import dev.punctual.internal.engine.KeyedMethod;
import dev.punctual.internal.engine.ManagedTask;
import dev.punctual.internal.findings.Findings;
import dev.punctual.spring.internal.control.Asker;
import dev.punctual.spring.internal.control.EngineTaskControl;
import dev.punctual.spring.internal.registration.EngineAccess;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.UUID;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.lang.Nullable;

/**
 * Reads and steers tasks, for {@link SchedulingWebExtension} and {@link SchedulingJmxExtension}. Optional parameters
 * carry Spring's {@code Nullable}, the only one that every Boot line honours.
 */
@Endpoint(id = SchedulingEndpoint.ID, defaultAccess = Access.READ_ONLY)
public class SchedulingEndpoint {

    public static final String ID = "scheduling";

    static final String ACCESS_KEY = "management.endpoint." + ID + ".access";

    private final EngineAccess access;
    private final EngineTaskControl control;
    private final Overview.Server server;

    SchedulingEndpoint(EngineAccess access, boolean writable, boolean watchingOnly, Iterable<HealthDetails> stores) {
        this.access = access;
        this.control = new EngineTaskControl(access, stores);
        this.server =
                new Overview.Server(UUID.randomUUID().toString(), clock().instant(), writable, watchingOnly, stores);
    }

    @ReadOperation
    public Overview tasks(
            @Nullable String page, @Nullable String size, @Nullable String search, @Nullable String sort) {
        return list(TaskQuery.parse(page, size, search, sort, null, null));
    }

    /** The selector is of the kind that {@link SchedulingWebExtension#task} has, which could not replace it otherwise. */
    @ReadOperation
    public TaskJson task(@Selector(match = Selector.Match.ALL_REMAINING) String name, @Nullable String from) {
        return read(name, from, null, ScheduleRequest.NONE);
    }

    Overview list(TaskQuery query) {
        return list(query, null);
    }

    Overview list(TaskQuery query, @Nullable String findings) {
        Duration range = TaskQuery.pastRange("findings", findings);
        return Overview.of(
                access.engine(),
                query,
                server,
                range == null ? null : Findings.of(access.engine(), server.stores(), range));
    }

    TaskJson withFindings(TaskJson view, String name, @Nullable String findings) {
        Duration range = TaskQuery.pastRange("findings", findings);
        return range == null
                ? view
                : view.with(Findings.about(control.task(name), access.engine(), server.stores(), range));
    }

    TaskJson read(String name, @Nullable String from, @Nullable String history, ScheduleRequest proposed) {
        ManagedTask task = control.task(name);
        TaskJson view = new TaskJson(task).withStacks();
        KeyedMethod.methodOf(access.engine(), name).ifPresent(view::asKeyOf);
        String start = given(from);
        if (start != null) {
            view.withFiresAfter(Arguments.instant("from", start));
        }
        if (!proposed.isEmpty()) {
            view.withPreview(proposed, clock());
        }
        return view.withHistory(TaskQuery.pastRange("history", history), clock().instant());
    }

    TaskJson apply(String name, ActionRequest request, Asker asker) {
        requireWritable();
        request.applyTo(control.task(name), control.askedBy(asker), clock());
        return task(name, null);
    }

    Overview apply(FleetRequest request, Asker asker) {
        requireWritable();
        request.applyTo(control.askedBy(asker), clock());
        return tasks(null, null, null, null);
    }

    /** Actuator offers the operation under a global default too, which was not set with running tasks in mind. */
    private void requireWritable() {
        if (!server.writable()) {
            throw new SecurityException("Writes are closed. Only " + ACCESS_KEY + "=unrestricted opens them");
        }
    }

    Instant now() {
        return clock().instant();
    }

    private Clock clock() {
        return access.engine().timebase().clock();
    }
}
