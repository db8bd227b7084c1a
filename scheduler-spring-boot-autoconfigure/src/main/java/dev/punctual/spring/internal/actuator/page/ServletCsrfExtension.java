package dev.punctual.spring.internal.actuator.page;

import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.EndpointWebExtension;
import org.springframework.security.web.csrf.CsrfToken;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;

/** Puts Spring Security's CSRF token into the page, on a servlet stack. */
@EndpointWebExtension(endpoint = PageEndpoint.class)
public class ServletCsrfExtension {

    private final PageEndpoint endpoint;

    ServletCsrfExtension(PageEndpoint endpoint) {
        this.endpoint = endpoint;
    }

    @ReadOperation(produces = PageEndpoint.HTML)
    public WebEndpointResponse<byte[]> page() {
        Object attribute = RequestContextHolder.currentRequestAttributes()
                .getAttribute(CsrfToken.class.getName(), RequestAttributes.SCOPE_REQUEST);
        return attribute instanceof CsrfToken token
                ? endpoint.render(token.getHeaderName(), token.getToken())
                : endpoint.page();
    }
}
