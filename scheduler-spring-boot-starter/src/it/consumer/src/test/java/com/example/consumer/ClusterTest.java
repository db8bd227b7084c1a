package com.example.consumer;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("cluster")
class ClusterTest {

    @Test
    void oneSettingRunsATaskThroughTheEmbeddedDatabase() throws Exception {
        try (RunningJar app = RunningJar.consumer("scheduling.tasks.jobs.poll.scope=cluster")) {
            app.awaitOutput("(?s)(ran jobs.poll.*?){3}");

            assertThat(app.readAll("scheduling/jobs.poll", "$.recentRuns[*].replica"))
                    .isNotEmpty()
                    .doesNotContainNull();
            assertThat(app.output()).doesNotContain("ERROR");
        }
    }
}
