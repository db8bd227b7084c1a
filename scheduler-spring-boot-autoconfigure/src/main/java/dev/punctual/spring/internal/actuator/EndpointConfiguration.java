package dev.punctual.spring.internal.actuator;

import dev.punctual.internal.engine.HealthDetails;
import dev.punctual.internal.engine.KeyedMethod;
import dev.punctual.internal.engine.RunLocation;
import dev.punctual.internal.findings.Finding;
import dev.punctual.internal.rules.HistoryBucket;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.spring.internal.control.OwnSchedulers;
import dev.punctual.spring.internal.registration.EngineAccess;
import org.springframework.aot.hint.annotation.RegisterReflectionForBinding;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.actuate.autoconfigure.endpoint.PropertiesEndpointAccessResolver;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.autoconfigure.endpoint.expose.EndpointExposure;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

/** Declares the {@code scheduling} endpoint where Actuator exposes it. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "org.springframework.boot.actuate.autoconfigure.endpoint.EndpointAutoConfiguration")
@RegisterReflectionForBinding({
    Replies.Refusal.class,
    TaskSnapshot.class,
    HistoryBucket.class,
    Finding.class,
    RunLocation.class,
    KeyedMethod.Census.class
})
public class EndpointConfiguration {

    @Bean
    @ConditionalOnAvailableEndpoint
    SchedulingEndpoint punctualSchedulingEndpoint(
            EngineAccess access, Environment environment, ListableBeanFactory beans) {
        return new SchedulingEndpoint(
                access,
                writesAreOpen(environment),
                OwnSchedulers.in(beans).isEmpty(),
                beans.getBeanProvider(HealthDetails.class));
    }

    @Bean
    @ConditionalOnAvailableEndpoint(exposure = EndpointExposure.JMX)
    SchedulingJmxExtension punctualSchedulingJmxExtension(SchedulingEndpoint endpoint) {
        return new SchedulingJmxExtension(endpoint);
    }

    @Bean
    @ConditionalOnAvailableEndpoint(endpoint = SchedulingEndpoint.class, exposure = EndpointExposure.WEB)
    RequestCheck punctualRequestCheck() {
        return new RequestCheck();
    }

    @Bean
    @ConditionalOnAvailableEndpoint(exposure = EndpointExposure.WEB)
    SchedulingWebExtension punctualSchedulingWebExtension(SchedulingEndpoint endpoint) {
        return new SchedulingWebExtension(endpoint);
    }

    /** The endpoint's own key must ask for writes, and Actuator's cap must allow them. */
    private static boolean writesAreOpen(Environment environment) {
        Access granted = new PropertiesEndpointAccessResolver(environment)
                .accessFor(EndpointId.of(SchedulingEndpoint.ID), Access.READ_ONLY);
        return environment.containsProperty(SchedulingEndpoint.ACCESS_KEY) && granted == Access.UNRESTRICTED;
    }
}
