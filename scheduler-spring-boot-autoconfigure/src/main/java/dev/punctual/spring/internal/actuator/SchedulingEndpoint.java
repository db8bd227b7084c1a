package dev.punctual.spring.internal.actuator;

import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.spring.internal.control.EngineTaskControl;
import dev.punctual.spring.internal.control.NextFires;
import dev.punctual.spring.internal.registration.EngineAccess;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.lang.Nullable;

/**
 * Reads and steers tasks. JMX calls this directly, and HTTP through {@link SchedulingWebExtension}. Optional parameters
 * carry Spring's {@code Nullable}, the only one that every Boot line honours.
 */
@Endpoint(id = SchedulingEndpoint.ID, defaultAccess = Access.READ_ONLY)
public class SchedulingEndpoint {

    public static final String ID = "scheduling";

    static final String ACCESS_KEY = "management.endpoint." + ID + ".access";

    private final EngineAccess access;
    private final EngineTaskControl control;
    private final boolean writable;

    SchedulingEndpoint(EngineAccess access, boolean writable) {
        this.access = access;
        this.control = new EngineTaskControl(access);
        this.writable = writable;
    }

    @ReadOperation
    public Overview tasks(
            @Nullable String page, @Nullable String size, @Nullable String search, @Nullable String sort) {
        return Overview.of(
                access.engine(), TaskQuery.parse(given(page), given(size), given(search), given(sort)), writable);
    }

    @ReadOperation
    public TaskView task(@Selector String name, @Nullable String from) {
        TaskSnapshot task = control.snapshot(name);
        return from == null || from.isEmpty()
                ? TaskView.of(task)
                : TaskView.of(task, NextFires.after(Arguments.instant("from", from), task));
    }

    @WriteOperation
    public TaskView steer(
            @Selector String name,
            @Nullable String action,
            @Nullable String cron,
            @Nullable String zone,
            @Nullable String fixedRate,
            @Nullable String fixedDelay) {
        ActionRequest command =
                new ActionRequest(given(action), given(cron), given(zone), given(fixedRate), given(fixedDelay));
        return apply(name, command, "over JMX");
    }

    TaskView apply(String name, ActionRequest command, String asker) {
        // Actuator offers the operation under a global default too, which was not set with running tasks in mind.
        if (!writable) {
            throw new SecurityException("Writes are closed. Only " + ACCESS_KEY + "=unrestricted opens them");
        }
        command.applyTo(
                name, control.asked(asker), access.engine().timebase().clock().getZone());
        return TaskView.of(control.snapshot(name));
    }

    /** A JMX console has no way to leave an argument out, other than an empty field. */
    @Nullable
    private static String given(@Nullable String argument) {
        return argument == null || argument.isEmpty() ? null : argument;
    }
}
