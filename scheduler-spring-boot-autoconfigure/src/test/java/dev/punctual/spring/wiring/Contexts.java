package dev.punctual.spring.wiring;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.ManagedTask;
import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.spring.PunctualAutoConfiguration;
import dev.punctual.spring.internal.registration.EngineAccess;
import java.util.List;
import java.util.function.Function;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.context.PropertyPlaceholderAutoConfiguration;
import org.springframework.boot.autoconfigure.task.TaskExecutionAutoConfiguration;
import org.springframework.boot.autoconfigure.task.TaskSchedulingAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.task.ThreadPoolTaskSchedulerCustomizer;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.EnableScheduling;

/** The two schedulers that an application can have, each as Boot sets it up. */
enum Contexts {
    STOCK,
    PUNCTUAL;

    /** Returns a context that says {@code @EnableScheduling}. */
    ApplicationContextRunner runner() {
        return withoutEnableScheduling().withUserConfiguration(Enabled.class);
    }

    ApplicationContextRunner withoutEnableScheduling() {
        return this == STOCK ? boot() : punctual();
    }

    /** Returns a context that has our auto-configuration, and says nothing of scheduling. */
    static ApplicationContextRunner punctual() {
        return boot().withConfiguration(AutoConfigurations.of(PunctualAutoConfiguration.class));
    }

    /** Returns a whole application, for what only {@code SpringApplication} does. */
    static SpringApplicationBuilder application(Class<?>... sources) {
        return new SpringApplicationBuilder(sources)
                .sources(AutoConfigured.class)
                .web(WebApplicationType.NONE)
                .bannerMode(Banner.Mode.OFF)
                .registerShutdownHook(false);
    }

    static Function<ApplicationContextRunner, ApplicationContextRunner> customizing(
            ThreadPoolTaskSchedulerCustomizer customizer) {
        return runner -> runner.withBean(ThreadPoolTaskSchedulerCustomizer.class, () -> customizer);
    }

    static TaskScheduler scheduler(ApplicationContext context) {
        return context.getBean("taskScheduler", TaskScheduler.class);
    }

    static Engine engine(ApplicationContext context) {
        return context.getBean(EngineAccess.class).engine();
    }

    static List<String> names(ApplicationContext context) {
        return engine(context).tasks().stream()
                .map(ManagedTask::name)
                .filter(name -> !name.equals(TaskSpec.ANONYMOUS))
                .toList();
    }

    static TaskSnapshot snapshot(ApplicationContext context, String task) {
        return engine(context).task(task).orElseThrow().snapshot();
    }

    private static ApplicationContextRunner boot() {
        return new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(
                        PropertyPlaceholderAutoConfiguration.class,
                        TaskExecutionAutoConfiguration.class,
                        TaskSchedulingAutoConfiguration.class));
    }

    @EnableScheduling
    static class Enabled {}

    @ImportAutoConfiguration({PunctualAutoConfiguration.class, TaskSchedulingAutoConfiguration.class})
    static class AutoConfigured {}
}
