package dev.punctual.spring;

import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.task.TaskExecutionAutoConfiguration;
import org.springframework.boot.autoconfigure.task.TaskSchedulingAutoConfiguration;
import org.springframework.context.annotation.Import;

/**
 * Switches {@code @Scheduled} on and runs it on a {@link PunctualTaskScheduler}, with its meters, endpoints and cluster
 * scope. Exclude this one class to have stock Spring back.
 */
@AutoConfiguration(after = TaskExecutionAutoConfiguration.class, before = TaskSchedulingAutoConfiguration.class)
@Import({
    RegistrationConfiguration.class,
    BuilderConfiguration.class,
    SchedulerConfiguration.class,
    EngineConfiguration.class
})
public final class PunctualAutoConfiguration {

    PunctualAutoConfiguration() {}
}
