package dev.punctual.spring.internal.actuator.page;

import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.autoconfigure.endpoint.expose.EndpointExposure;
import org.springframework.boot.actuate.endpoint.web.PathMappedEndpoints;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.core.env.Environment;

/** Declares the {@code schedulingui} endpoint where Actuator exposes it. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "org.springframework.boot.actuate.autoconfigure.endpoint.EndpointAutoConfiguration")
@ConditionalOnWebApplication
@ImportRuntimeHints(PageConfiguration.PageFiles.class)
public class PageConfiguration {

    private static final String SPRING_SECURITY = "org.springframework.security.web.csrf.CsrfToken";

    @Bean
    @ConditionalOnAvailableEndpoint(exposure = EndpointExposure.WEB)
    PageEndpoint punctualPageEndpoint(ObjectProvider<PathMappedEndpoints> endpoints, Environment environment) {
        return new PageEndpoint(endpoints::getObject, environment.getProperty("spring.application.name", ""));
    }

    @Bean
    @ConditionalOnAvailableEndpoint(exposure = EndpointExposure.WEB)
    @ConditionalOnClass(name = SPRING_SECURITY)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    ServletCsrfExtension punctualServletCsrfExtension(PageEndpoint endpoint) {
        return new ServletCsrfExtension(endpoint);
    }

    @Bean
    @ConditionalOnAvailableEndpoint(exposure = EndpointExposure.WEB)
    @ConditionalOnClass(name = SPRING_SECURITY)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    ReactiveCsrfExtension punctualReactiveCsrfExtension(PageEndpoint endpoint) {
        return new ReactiveCsrfExtension(endpoint);
    }

    static final class PageFiles implements RuntimeHintsRegistrar {
        @Override
        public void registerHints(RuntimeHints hints, @Nullable ClassLoader classLoader) {
            hints.resources().registerPattern(PageEndpoint.FOLDER + "*");
        }
    }
}
