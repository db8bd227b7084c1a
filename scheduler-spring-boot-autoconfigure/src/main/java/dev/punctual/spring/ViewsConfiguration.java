package dev.punctual.spring;

import dev.punctual.spring.internal.actuator.EndpointConfiguration;
import dev.punctual.spring.internal.actuator.health.Boot3HealthConfiguration;
import dev.punctual.spring.internal.actuator.health.Boot4HealthConfiguration;
import dev.punctual.spring.internal.actuator.page.PageConfiguration;
import dev.punctual.spring.internal.control.EngineTaskControl;
import dev.punctual.spring.internal.metrics.MetersConfiguration;
import dev.punctual.spring.internal.registration.EngineAccess;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

/** {@link TaskControl}, which needs no library, and the views that each back off without theirs. */
@Configuration(proxyBeanMethods = false)
@Import({
    MetersConfiguration.class,
    EndpointConfiguration.class,
    PageConfiguration.class,
    Boot3HealthConfiguration.class,
    Boot4HealthConfiguration.class
})
class ViewsConfiguration {

    @Bean
    TaskControl punctualTaskControl(EngineAccess access) {
        return new EngineTaskControl(access);
    }
}
