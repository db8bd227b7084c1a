package dev.punctual.spring.views;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.function.Supplier;
import org.springframework.context.annotation.Bean;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.annotation.web.configuration.EnableWebSecurity;
import org.springframework.security.config.annotation.web.reactive.EnableWebFluxSecurity;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.core.userdetails.MapReactiveUserDetailsService;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetails;
import org.springframework.security.provisioning.InMemoryUserDetailsManager;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.csrf.CookieCsrfTokenRepository;
import org.springframework.security.web.csrf.CsrfToken;
import org.springframework.security.web.csrf.CsrfTokenRequestHandler;
import org.springframework.security.web.csrf.XorCsrfTokenRequestAttributeHandler;
import org.springframework.security.web.server.SecurityWebFilterChain;

/** Ways in which applications set Spring Security up. Each has a login form, CSRF on, and a strict content policy. */
final class Logins {

    static final String USER = "operator";
    static final String PASSWORD = "test";

    private static final String POLICY = "default-src 'self'";

    private Logins() {}

    @EnableWebSecurity
    static class TokenInSession {
        @Bean
        SecurityFilterChain chain(HttpSecurity http) throws Exception {
            return withForm(http).build();
        }
    }

    /** As for single-page applications: pages get a masked token, but the header must hold the cookie's own. */
    @EnableWebSecurity
    static class TokenInCookie {
        @Bean
        SecurityFilterChain chain(HttpSecurity http) throws Exception {
            return withForm(http)
                    .csrf(csrf -> csrf.csrfTokenRepository(CookieCsrfTokenRepository.withHttpOnlyFalse())
                            .csrfTokenRequestHandler(new PlainHeader()))
                    .build();
        }
    }

    @EnableWebFluxSecurity
    static class Reactive {
        @Bean
        MapReactiveUserDetailsService users() {
            return new MapReactiveUserDetailsService(user());
        }

        @Bean
        SecurityWebFilterChain chain(ServerHttpSecurity http) {
            return http.authorizeExchange(exchanges -> exchanges.anyExchange().authenticated())
                    .headers(headers -> headers.contentSecurityPolicy(policy -> policy.policyDirectives(POLICY)))
                    .formLogin(Customizer.withDefaults())
                    .build();
        }
    }

    private static HttpSecurity withForm(HttpSecurity http) throws Exception {
        return http.userDetailsService(new InMemoryUserDetailsManager(user()))
                .authorizeHttpRequests(requests -> requests.anyRequest().authenticated())
                .headers(headers -> headers.contentSecurityPolicy(policy -> policy.policyDirectives(POLICY)))
                .formLogin(Customizer.withDefaults());
    }

    private static UserDetails user() {
        return User.withUsername(USER).password("{noop}" + PASSWORD).build();
    }

    private static final class PlainHeader implements CsrfTokenRequestHandler {

        private final CsrfTokenRequestHandler masked = new XorCsrfTokenRequestAttributeHandler();

        @Override
        public void handle(HttpServletRequest request, HttpServletResponse response, Supplier<CsrfToken> token) {
            masked.handle(request, response, token);
        }

        @Override
        public String resolveCsrfTokenValue(HttpServletRequest request, CsrfToken token) {
            String header = request.getHeader(token.getHeaderName());
            return header != null ? header : masked.resolveCsrfTokenValue(request, token);
        }
    }
}
