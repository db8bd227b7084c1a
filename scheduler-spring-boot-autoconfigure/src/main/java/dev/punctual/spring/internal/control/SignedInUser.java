package dev.punctual.spring.internal.control;

import java.security.Principal;
import org.jspecify.annotations.Nullable;
import org.springframework.security.authentication.AuthenticationTrustResolverImpl;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.util.ClassUtils;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/** The user on whose behalf this thread works. Each library is named in a class that is loaded only if it is there. */
final class SignedInUser {

    private static final boolean HAS_SECURITY =
            isPresent("org.springframework.security.core.context.SecurityContextHolder");
    private static final boolean HAS_SERVLETS = isPresent("jakarta.servlet.http.HttpServletRequest")
            && isPresent("org.springframework.web.context.request.RequestContextHolder");

    private SignedInUser() {}

    static @Nullable String name() {
        Principal user = HAS_SECURITY ? OfSpringSecurity.user() : null;
        if (user == null && HAS_SERVLETS) {
            user = OfServletRequest.user();
        }
        return user == null ? null : user.getName();
    }

    private static boolean isPresent(String type) {
        return ClassUtils.isPresent(type, SignedInUser.class.getClassLoader());
    }

    private static final class OfSpringSecurity {

        static @Nullable Principal user() {
            Authentication user = SecurityContextHolder.getContext().getAuthentication();
            return new AuthenticationTrustResolverImpl().isAuthenticated(user) ? user : null;
        }
    }

    private static final class OfServletRequest {

        static @Nullable Principal user() {
            try {
                return RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes request
                        ? request.getRequest().getUserPrincipal()
                        : null;
            } catch (IllegalStateException requestHasEnded) {
                return null;
            }
        }
    }
}
