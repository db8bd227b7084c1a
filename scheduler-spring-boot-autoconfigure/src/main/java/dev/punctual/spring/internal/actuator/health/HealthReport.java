package dev.punctual.spring.internal.actuator.health;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.HealthDetails;
import dev.punctual.internal.engine.ManagedTask;
import dev.punctual.internal.rules.TaskSnapshot;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;

/** What the indicator says, in no Boot line's types. */
record HealthReport(String status, Map<String, Object> details) {

    /** Keeps the answer small when one stuck thread silences thousands of tasks. */
    private static final int NAMED_AT_MOST = 100;

    /**
     * Only {@code max-silence} can take the application's health down, so that adding the starter takes no instance out
     * of service. A task without one that a fault has ended makes the indicator unknown, which Boot ranks below up.
     */
    static HealthReport of(Engine engine, Iterable<HealthDetails> further) {
        List<TaskSnapshot> troubled = engine.tasks().stream()
                .map(ManagedTask::glance)
                .filter(task -> task.silenceExceeded() || task.endedBy() != null)
                .toList();
        Map<String, Object> details = new LinkedHashMap<>();
        list(details, "silent", troubled.stream().filter(TaskSnapshot::silenceExceeded), HealthReport::describeSilence);
        list(details, "ended", troubled.stream().filter(task -> task.endedBy() != null), HealthReport::describeEnd);
        further.forEach(source -> details.putAll(source.details()));
        if (troubled.isEmpty()) {
            return new HealthReport("UP", details);
        }
        boolean owesASuccess =
                troubled.stream().anyMatch(task -> task.settings().maxSilence() != null);
        return new HealthReport(owesASuccess ? "DOWN" : "UNKNOWN", details);
    }

    private static void list(
            Map<String, Object> details,
            String key,
            Stream<TaskSnapshot> tasks,
            Function<TaskSnapshot, Map<String, String>> description) {
        List<TaskSnapshot> all = tasks.toList();
        if (!all.isEmpty()) {
            details.put(key + "Count", all.size());
            details.put(key, all.stream().limit(NAMED_AT_MOST).map(description).toList());
        }
    }

    private static Map<String, String> describeEnd(TaskSnapshot task) {
        TaskSnapshot.Failure fault = Objects.requireNonNull(task.endedBy());
        Map<String, String> description = new LinkedHashMap<>();
        description.put("name", task.name());
        description.put("time", fault.time().toString());
        description.put("error", fault.message() == null ? fault.type() : fault.type() + ": " + fault.message());
        return description;
    }

    private static Map<String, String> describeSilence(TaskSnapshot task) {
        Map<String, String> description = new LinkedHashMap<>();
        description.put("name", task.name());
        description.put("silence", task.silence().truncatedTo(ChronoUnit.MILLIS).toString());
        description.put("maxSilence", String.valueOf(task.settings().maxSilence()));
        return description;
    }
}
