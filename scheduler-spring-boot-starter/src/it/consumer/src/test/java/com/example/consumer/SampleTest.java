package com.example.consumer;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The sample's jar, on the real clock. */
@Tag("sample")
class SampleTest {

    @Test
    void theGaugeCountsTheLostHeartbeatsAndTheLogNamesTheBlocker() throws Exception {
        try (RunningJar sample = sample()) {
            sample.eventually(() -> assertThat(sample.readAll("scheduling/heartbeat.send", "$.blockedBy"))
                    .contains("report.build"));
            sample.eventually(
                    () -> assertThat(sample.meter("scheduling.cron.missed")).isPositive());

            assertThat(sample.get("prometheus").body()).containsPattern("(?m)^scheduling_cron_missed [1-9]");
            sample.awaitOutput("WARN .*heartbeat.send.*report.build");
        }
    }

    @Test
    void aheadOfTimeProcessingKeepsTaskNamesAndSettings() throws Exception {
        try (RunningJar ordinary = sample();
                RunningJar processed = sample("spring.aot.enabled=true")) {
            assertThat(tasksOf(processed))
                    .containsKeys("heartbeat.send", "report.build")
                    .isEqualTo(tasksOf(ordinary));
            assertThat(processed.output()).contains("Starting AOT-processed");
            processed.eventually(() -> assertThat(processed.meter("scheduling.task.runs?tag=task:heartbeat.send"))
                    .isPositive());
        }
    }

    private static RunningJar sample(String... settings) throws IOException {
        return new RunningJar(System.getProperty("sample.jar"), settings);
    }

    private static Map<Object, List<Object>> tasksOf(RunningJar sample) throws Exception {
        Map<Object, List<Object>> tasks = new LinkedHashMap<>();
        for (Object name : sample.readAll("scheduling", "$.tasks[*].name")) {
            String path = "scheduling/" + name;
            tasks.put(
                    name,
                    List.of(
                            sample.read(path, "$.schedule", Object.class),
                            sample.read(path, "$.settings", Object.class)));
        }
        return tasks;
    }
}
