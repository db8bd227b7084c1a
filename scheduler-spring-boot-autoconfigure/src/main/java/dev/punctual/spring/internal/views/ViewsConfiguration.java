package dev.punctual.spring.internal.views;

import dev.punctual.spring.TaskControl;
import dev.punctual.spring.internal.adapter.EngineAccess;
import dev.punctual.spring.internal.control.EngineTaskControl;
import dev.punctual.spring.internal.endpoint.EndpointConfiguration;
import dev.punctual.spring.internal.health.Boot3HealthConfiguration;
import dev.punctual.spring.internal.health.Boot4HealthConfiguration;
import dev.punctual.spring.internal.meters.MetersConfiguration;
import dev.punctual.spring.internal.ui.PageConfiguration;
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
public class ViewsConfiguration {

    @Bean
    TaskControl punctualTaskControl(EngineAccess access) {
        return new EngineTaskControl(access);
    }
}
