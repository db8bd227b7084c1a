package dev.punctual.spring.internal.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatRuntimeException;

import dev.punctual.VirtualTime;
import dev.punctual.spring.PunctualAutoConfiguration;
import dev.punctual.spring.PunctualTaskSchedulerCustomizer;
import dev.punctual.spring.TaskOptions;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.Scheduled;

@ExtendWith(OutputCaptureExtension.class)
class FailureAnalysisTest {

    static class Job {
        @TaskOptions(timeout = "${limit:}")
        @Scheduled(cron = "${cron:@daily}", zone = "${zone:}")
        void run() {}
    }

    @ImportAutoConfiguration(PunctualAutoConfiguration.class)
    static class Application {
        @Bean
        Job job() {
            return new Job();
        }
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "scheduling.pool.size=0|scheduling.pool.size|from 1 to 10,000",
                "scheduling.defaults.timeout=30|scheduling.defaults.timeout|30s",
                "scheduling.tasks.job.run.timout=5s|Task 'job.run' has no setting 'timout'|Write 'timeout'",
                "limit=30|FailureAnalysisTest$Job.run is '30'|Write 30ms, 30s",
                "zone=Europe/Berlim|task 'job.run'|Europe/Berlin",
                "cron=30 2 * * 1-5|task 'job.run'|'0 30 2 * * 1-5'",
                "cron=0 15 10 ? * 2-6 *|task 'job.run'|'0 15 10 ? * MON-FRI'"
            })
    void aBadSettingStopsStartUpWithItsFix(String argument, String problem, String fix, CapturedOutput output) {
        SpringApplication application = new SpringApplication(Application.class);
        application.setWebApplicationType(WebApplicationType.NONE);

        assertThatRuntimeException().isThrownBy(() -> application.run("--" + argument));

        assertThat(output.getOut())
                .containsSubsequence("APPLICATION FAILED TO START", "Description:", problem, "Action:", fix);
    }

    @Test
    void aBadSettingIsFoundBeforeAnyMethodIsScheduled() {
        List<Runnable> scheduled = new CopyOnWriteArrayList<>();
        PunctualTaskSchedulerCustomizer watching = scheduler -> scheduler.setTaskDecorator(task -> {
            scheduled.add(task);
            return task;
        });

        VirtualApplication.on(VirtualTime.create(), "scheduling.tasks.second.run.timeout: 30")
                .withBean(PunctualTaskSchedulerCustomizer.class, () -> watching)
                .withBean("first", Job.class)
                .withBean("second", Job.class)
                .run(context -> assertThat(context).getFailure().hasStackTraceContaining("needs its unit"));

        assertThat(scheduled).isEmpty();
    }
}
