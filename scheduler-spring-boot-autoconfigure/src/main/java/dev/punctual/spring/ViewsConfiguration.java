package dev.punctual.spring;

import dev.punctual.internal.engine.HealthDetails;
import dev.punctual.spring.internal.actuator.EndpointConfiguration;
import dev.punctual.spring.internal.actuator.health.Boot3HealthConfiguration;
import dev.punctual.spring.internal.actuator.health.Boot4HealthConfiguration;
import dev.punctual.spring.internal.actuator.page.PageConfiguration;
import dev.punctual.spring.internal.control.DroppedEvents;
import dev.punctual.spring.internal.control.EngineTaskControl;
import dev.punctual.spring.internal.control.OwnSchedulers;
import dev.punctual.spring.internal.control.TaskListeners;
import dev.punctual.spring.internal.metrics.MetersConfiguration;
import dev.punctual.spring.internal.registration.EngineAccess;
import java.util.Map;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;

/** {@link TaskControl} and listeners, which need no library, and the views that each back off without theirs. */
@Configuration(proxyBeanMethods = false)
@Import({
    MetersConfiguration.class,
    EndpointConfiguration.class,
    PageConfiguration.class,
    Boot3HealthConfiguration.class,
    Boot4HealthConfiguration.class
})
class ViewsConfiguration {

    private static final String LISTENERS = "punctualTaskListeners";

    @Bean
    TaskControl punctualTaskControl(EngineAccess access, ObjectProvider<HealthDetails> stores) {
        return new EngineTaskControl(access, stores);
    }

    @Bean
    DroppedEvents punctualDroppedEvents() {
        return new DroppedEvents();
    }

    @Bean(name = LISTENERS, destroyMethod = "close")
    @Lazy(false)
    TaskListeners punctualTaskListeners(
            EngineAccess access,
            Map<String, TaskListener> listeners,
            DroppedEvents dropped,
            ConfigurableListableBeanFactory beans) {
        // The scheduler is destroyed first, so listeners hear of the runs that it waits for.
        for (String scheduler : OwnSchedulers.in(beans).beanNames()) {
            beans.registerDependentBean(LISTENERS, scheduler);
        }
        return new TaskListeners(access, listeners, dropped);
    }
}
