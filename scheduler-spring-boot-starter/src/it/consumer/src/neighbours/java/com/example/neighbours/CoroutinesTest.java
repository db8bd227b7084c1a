package com.example.neighbours;

import static com.example.neighbours.Applications.eventually;
import static com.example.neighbours.Applications.start;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.spring.TaskControl;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("kotlin-otel")
class CoroutinesTest {

    @Test
    void aSuspendingFunctionIsFollowedToItsEndAndATimeoutCancelsIt() {
        try (var context = start(SuspendingJobs.class, "scheduling.tasks.suspendingJobs.hangs.timeout=200ms")) {
            TaskControl tasks = context.getBean(TaskControl.class);
            eventually(() -> {
                assertThat(outcomes(tasks, "fails")).containsExactly("FAILURE");
                assertThat(outcomes(tasks, "succeeds")).containsExactly("SUCCESS");
                assertThat(outcomes(tasks, "hangs")).hasSizeGreaterThan(1).containsOnly("TIMEOUT");
                assertThat(context.getBean(SuspendingJobs.class).getCancelled()).hasPositiveValue();
            });
            assertThat(tasks.status("suspendingJobs.fails").toString()).contains("no route");
            assertThat(tasks.status("suspendingJobs.succeeds")
                            .recentRuns()
                            .get(0)
                            .duration())
                    .isGreaterThanOrEqualTo(Duration.ofMillis(50));
        }
    }

    private static List<String> outcomes(TaskControl tasks, String function) {
        return tasks.status("suspendingJobs." + function).recentRuns().stream()
                .map(run -> run.outcome().name())
                .toList();
    }
}
