package dev.punctual.spring.wiring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.spring.PunctualAutoConfiguration;
import dev.punctual.spring.PunctualTaskScheduler;
import dev.punctual.spring.TaskControl;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ConfigurableApplicationContext;

@ExtendWith(OutputCaptureExtension.class)
class LogAfterStopTest {

    @ImportAutoConfiguration(PunctualAutoConfiguration.class)
    static class Application {}

    @Test
    void theLogOutlivesAStopAndAStart(CapturedOutput output) {
        try (ConfigurableApplicationContext context = new SpringApplicationBuilder(Application.class)
                .web(WebApplicationType.NONE)
                .run()) {
            context.getBean(PunctualTaskScheduler.class).named("far").schedule(() -> {}, Instant.MAX);
            context.stop();
            context.start();
            context.getBean(TaskControl.class).pause("far");

            assertThat(output.getOut()).containsPattern("INFO.*dev.punctual.*Task 'far' was paused");
        }
    }
}
