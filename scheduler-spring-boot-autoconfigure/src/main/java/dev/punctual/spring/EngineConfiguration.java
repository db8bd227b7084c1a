package dev.punctual.spring;

import dev.punctual.spring.internal.actuator.ForecastConfiguration;
import dev.punctual.spring.internal.cluster.ClusterConfiguration;
import dev.punctual.spring.internal.registration.EngineAccess;
import dev.punctual.spring.internal.registration.SchedulerBeans;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.SearchStrategy;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

/** What stands on the engine. It is there for any {@link PunctualTaskScheduler} bean, the application's own too. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnBean(value = PunctualTaskScheduler.class, search = SearchStrategy.CURRENT)
@Import({ClusterConfiguration.class, ForecastConfiguration.class, ViewsConfiguration.class})
class EngineConfiguration {

    @Bean
    EngineAccess punctualEngineAccess(SchedulerBeans schedulers) {
        return schedulers.engineAccess();
    }
}
