package dev.punctual.sample;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.spring.TaskControl;
import dev.punctual.spring.TaskStatus;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.test.web.servlet.assertj.MockMvcTester;

/** The profiles {@code tenants} and {@code state}, through a restart. */
class TenantsAndStateTest {

    @TempDir
    Path directory;

    @Test
    void aTenantsScheduleAndAPauseOutliveARestart() {
        try (ConfigurableApplicationContext first = start()) {
            MockMvcTester web = MockMvcTester.of(first.getBean(TenantDigests.class));
            assertThat(web.put()
                            .uri("/tenants/acme/digest")
                            .param("cron", "0 0 8 * * MON")
                            .param("zone", "europe/berlin"))
                    .hasStatusOk();
            assertThat(web.put().uri("/tenants/acme/digest").param("cron", "0 8 * * 1"))
                    .hasStatus(400)
                    .bodyText()
                    .contains("0 0 8 * * 1");
            first.getBean(TaskControl.class).pause("heartbeat.send");
        }

        try (ConfigurableApplicationContext second = start()) {
            TaskControl tasks = second.getBean(TaskControl.class);
            assertThat(tasks.status("digest.acme").schedule()).contains("0 0 8 * * MON", "Europe/Berlin");
            assertThat(tasks.status("heartbeat.send").state()).isEqualTo(TaskStatus.State.PAUSED);

            assertThat(MockMvcTester.of(second.getBean(TenantDigests.class))
                            .delete()
                            .uri("/tenants/acme/digest"))
                    .hasStatusOk();
            assertThat(tasks.find("digest.acme")).isEmpty();
        }
    }

    /** The report is off, since closing would wait for it. */
    private ConfigurableApplicationContext start() {
        return new SpringApplicationBuilder(SampleApplication.class)
                .web(WebApplicationType.NONE)
                .profiles("tenants", "state")
                .run("--scheduling.state.directory=" + directory, "--scheduling.tasks.report.build.enabled=false");
    }
}
