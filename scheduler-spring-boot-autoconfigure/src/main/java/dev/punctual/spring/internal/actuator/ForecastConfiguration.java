package dev.punctual.spring.internal.actuator;

import dev.punctual.spring.internal.control.Forecasts;
import dev.punctual.spring.internal.registration.EngineAccess;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.autoconfigure.endpoint.expose.EndpointExposure;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.ApplicationListener;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.event.ContextRefreshedEvent;

/** The forecast's warning, which needs no library, and its endpoint where Actuator exposes it. */
@Configuration(proxyBeanMethods = false)
public class ForecastConfiguration {

    @Bean
    @Lazy(false)
    Forecasts punctualForecasts(EngineAccess access) {
        return new Forecasts(access);
    }

    /** Tasks begin at one of these two events, as {@code start-on} says. */
    @Bean
    ApplicationListener<ApplicationEvent> punctualFirstForecast(ObjectProvider<Forecasts> forecasts) {
        return event -> {
            if (event instanceof ContextRefreshedEvent || event instanceof ApplicationReadyEvent) {
                forecasts.getObject().checkSoon();
            }
        };
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
    static class WithActuator {

        @Bean
        @ConditionalOnAvailableEndpoint
        ForecastEndpoint punctualForecastEndpoint(Forecasts forecasts) {
            return new ForecastEndpoint(forecasts);
        }

        @Bean
        @ConditionalOnAvailableEndpoint(exposure = EndpointExposure.WEB)
        ForecastWebExtension punctualForecastWebExtension(ForecastEndpoint endpoint) {
            return new ForecastWebExtension(endpoint);
        }

        @Bean
        @ConditionalOnAvailableEndpoint(exposure = EndpointExposure.JMX)
        ForecastJmxExtension punctualForecastJmxExtension(ForecastEndpoint endpoint) {
            return new ForecastJmxExtension(endpoint);
        }
    }
}
