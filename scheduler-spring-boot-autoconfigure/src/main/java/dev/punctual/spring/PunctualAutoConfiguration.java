package dev.punctual.spring;

import dev.punctual.spring.internal.state.StateConfiguration;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigureOrder;
import org.springframework.boot.autoconfigure.task.TaskExecutionAutoConfiguration;
import org.springframework.boot.autoconfigure.task.TaskSchedulingAutoConfiguration;
import org.springframework.context.annotation.Import;
import org.springframework.core.Ordered;

/**
 * Switches {@code @Scheduled} on and runs it on a {@link PunctualTaskScheduler}, with its meters, endpoints and cluster
 * scope. Exclude this one class to have stock Spring back.
 */
@AutoConfiguration(after = TaskExecutionAutoConfiguration.class, before = TaskSchedulingAutoConfiguration.class)
// As late as Boot's own scheduler, whatever our package sorts before, so that a library's scheduler comes first.
@AutoConfigureOrder(Ordered.LOWEST_PRECEDENCE)
@Import({
    RegistrationConfiguration.class,
    StateConfiguration.class,
    BuilderConfiguration.class,
    SchedulerConfiguration.class,
    EngineConfiguration.class
})
public final class PunctualAutoConfiguration {

    PunctualAutoConfiguration() {}
}
