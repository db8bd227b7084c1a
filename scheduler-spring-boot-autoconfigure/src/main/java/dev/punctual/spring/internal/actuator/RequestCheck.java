package dev.punctual.spring.internal.actuator;

import dev.punctual.internal.log.Log;
import dev.punctual.spring.internal.spelling.Spelling;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.OperationType;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvoker;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvokerAdvisor;
import org.springframework.boot.actuate.endpoint.invoke.OperationParameter;
import org.springframework.boot.actuate.endpoint.invoke.OperationParameters;
import org.springframework.util.StringUtils;

/**
 * Sees to it that the path of an HTTP request names one task. It also refuses a write whose {@code name} is another
 * task's, or that misspells a field: only an advisor is shown the fields that an operation does not declare.
 *
 * <p>Actuator lets the body and the query overwrite a path variable. The task's name is therefore taken as the remaining
 * path segments: they arrive as an array, which neither a body nor a query can produce.
 */
final class RequestCheck implements OperationInvokerAdvisor {

    /** The selector of {@link SchedulingWebExtension#task} and {@link SchedulingWebExtension#steer}. */
    private static final String PATH = "segments";

    private static final List<String> FIELDS = List.of(
            "action",
            "cron",
            "zone",
            "fixedRate",
            "fixedDelay",
            "starts",
            "ends",
            "every",
            "skipTo",
            "reason",
            "due",
            "until",
            "fires");
    private static final Map<String, String> OTHER_WORDS =
            Map.of("tz", "zone", "rate", "fixedRate", "delay", "fixedDelay");
    private static final int LONGEST_NEAR_MISS = 20;

    @Override
    public OperationInvoker apply(
            EndpointId endpoint, OperationType type, OperationParameters parameters, OperationInvoker invoker) {
        Set<String> declared =
                parameters.stream().map(OperationParameter::getName).collect(Collectors.toSet());
        boolean namesTask = declared.contains(PATH);
        boolean steersAll = declared.containsAll(FleetRequest.FIELDS);
        if (!endpoint.equals(EndpointId.of(SchedulingEndpoint.ID)) || !(namesTask || steersAll)) {
            return invoker;
        }
        return context -> {
            try {
                if (steersAll) {
                    checkFieldsForAll(context.getArguments());
                }
                String task = namesTask ? taskInPath(context.getArguments()) : null;
                if (task != null && type == OperationType.WRITE) {
                    checkName(task, context.getArguments().get("name"));
                    checkFields(context.getArguments().keySet());
                }
            } catch (IllegalArgumentException refused) {
                return Replies.badRequest(refused);
            }
            return invoker.invoke(context);
        };
    }

    private static String taskInPath(Map<String, Object> arguments) {
        if (!(arguments.get(PATH) instanceof String[] path) || path.length != 1) {
            throw new IllegalArgumentException("The path alone names the task, as in scheduling/report.build");
        }
        return path[0];
    }

    private static void checkName(String task, @Nullable Object name) {
        if (name != null && !name.equals(task)) {
            throw new IllegalArgumentException(
                    "The path names the task '" + task + "', but the field 'name' names another. Leave it out");
        }
    }

    /** A field that was meant to name a task or a group, and is ignored, would pause everything. */
    private static void checkFieldsForAll(Map<String, Object> sent) {
        if (sent.containsKey("group") && sent.get("group") == null) {
            throw new IllegalArgumentException(
                    "'group' is null. Name a group, or leave the field out to steer all tasks");
        }
        for (String field : sent.keySet()) {
            if (!FleetRequest.FIELDS.contains(field) && !field.equals("_csrf")) {
                throw new IllegalArgumentException(
                        "There is no field '" + Log.oneLine(StringUtils.truncate(field, LONGEST_NEAR_MISS))
                                + "' in a write to all tasks, only " + String.join(", ", FleetRequest.FIELDS)
                                + ". To steer one task, name it in the path");
            }
        }
    }

    /** Any other field is ignored, since a client may send its own. */
    private static void checkFields(Set<String> sent) {
        for (String field : sent) {
            if (!FIELDS.contains(field) && !field.equals("name") && field.length() <= LONGEST_NEAR_MISS) {
                meantBy(field).filter(meant -> !sent.contains(meant)).ifPresent(meant -> {
                    throw new IllegalArgumentException(
                            "There is no field '" + field + "'. Did you mean '" + meant + "'?");
                });
            }
        }
    }

    private static Optional<String> meantBy(String field) {
        String typed = Spelling.uniform(field);
        return Spelling.nearMiss(field, FIELDS)
                .or(() -> Optional.ofNullable(OTHER_WORDS.get(typed)))
                .or(() -> FIELDS.stream()
                        .filter(ours ->
                                typed.startsWith(Spelling.uniform(ours)) || typed.endsWith(Spelling.uniform(ours)))
                        .findFirst());
    }
}
