package dev.punctual.spring.internal.actuator.health;

import dev.punctual.internal.engine.HealthDetails;
import dev.punctual.spring.internal.registration.EngineAccess;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.health.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.actuate.health.Health;
import org.springframework.boot.actuate.health.HealthIndicator;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Adapts the report to the health types of Boot 3. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "org.springframework.boot.actuate.health.HealthIndicator")
public class Boot3HealthConfiguration {

    @Bean
    @ConditionalOnEnabledHealthIndicator("scheduling")
    @ConditionalOnMissingBean(name = {"schedulingHealthIndicator", "schedulingHealthContributor"})
    HealthIndicator schedulingHealthIndicator(EngineAccess access, ObjectProvider<HealthDetails> details) {
        return () -> {
            HealthReport report = HealthReport.of(access.engine(), details);
            return Health.status(report.status()).withDetails(report.details()).build();
        };
    }
}
