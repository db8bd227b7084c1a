package dev.punctual.spring.internal.actuator.health;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.HealthDetails;
import dev.punctual.internal.engine.NamedTask;
import dev.punctual.internal.rules.TaskSnapshot;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What the indicator says, in no Boot line's types. */
record HealthReport(String status, Map<String, Object> details) {

    /** Keeps the answer small when one stuck thread silences thousands of tasks. */
    private static final int NAMED_AT_MOST = 100;

    static HealthReport of(Engine engine, Iterable<HealthDetails> further) {
        List<TaskSnapshot> silent = engine.tasks().stream()
                .map(NamedTask::snapshot)
                .filter(TaskSnapshot::silenceExceeded)
                .toList();
        Map<String, Object> details = new LinkedHashMap<>();
        if (!silent.isEmpty()) {
            details.put("silentCount", silent.size());
            details.put(
                    "silent",
                    silent.stream()
                            .limit(NAMED_AT_MOST)
                            .map(HealthReport::describe)
                            .toList());
        }
        further.forEach(source -> details.putAll(source.details()));
        return new HealthReport(silent.isEmpty() ? "UP" : "DOWN", details);
    }

    private static Map<String, String> describe(TaskSnapshot task) {
        Map<String, String> description = new LinkedHashMap<>();
        description.put("name", task.name());
        description.put("silence", task.silence().truncatedTo(ChronoUnit.MILLIS).toString());
        description.put("maxSilence", String.valueOf(task.settings().maxSilence()));
        return description;
    }
}
