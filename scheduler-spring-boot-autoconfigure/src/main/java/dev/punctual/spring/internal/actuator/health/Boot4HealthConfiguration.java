package dev.punctual.spring.internal.actuator.health;

import dev.punctual.internal.engine.HealthDetails;
import dev.punctual.spring.internal.registration.EngineAccess;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Adapts the report to the health types of Boot 4. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "org.springframework.boot.health.contributor.HealthIndicator")
public class Boot4HealthConfiguration {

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
