package dev.punctual.spring.internal.actuator.page;

import java.util.Optional;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.EndpointWebExtension;
import org.springframework.security.web.server.csrf.CsrfToken;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.ContextView;

/** Puts Spring Security's CSRF token into the page, on WebFlux. */
@EndpointWebExtension(endpoint = PageEndpoint.class)
public class ReactiveCsrfExtension {

    private final PageEndpoint endpoint;

    ReactiveCsrfExtension(PageEndpoint endpoint) {
        this.endpoint = endpoint;
    }

    @ReadOperation(produces = PageEndpoint.HTML)
    public Mono<WebEndpointResponse<byte[]>> page() {
        return Mono.deferContextual(ReactiveCsrfExtension::token)
                .singleOptional()
                // Rendering reads a file, which an event loop must not.
                .publishOn(Schedulers.boundedElastic())
                .map(found -> found.map(token -> endpoint.render(token.getHeaderName(), token.getToken()))
                        .orElseGet(endpoint::page));
    }

    /** Actuator gives an operation no exchange, but Spring Security's filter chain leaves it in the context. */
    private static Mono<CsrfToken> token(ContextView context) {
        Optional<ServerWebExchange> exchange = context.getOrEmpty(ServerWebExchange.class);
        return exchange.map(found -> found.<Mono<CsrfToken>>getAttribute(CsrfToken.class.getName()))
                .orElseGet(Mono::empty);
    }
}
