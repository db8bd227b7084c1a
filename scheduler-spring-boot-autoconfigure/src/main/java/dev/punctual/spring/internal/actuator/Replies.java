package dev.punctual.spring.internal.actuator;

import dev.punctual.internal.engine.StoreUnavailableException;
import dev.punctual.internal.forecast.ForecastBusyException;
import java.util.NoSuchElementException;
import java.util.function.Supplier;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;

/** Answers a refused request with its cause, which Boot's own error page leaves out by default. */
public final class Replies {

    /** The body of a refusal, with the field names of Boot's errors. */
    public record Refusal(int status, String error, String message) implements OperationResponseBody {}

    private Replies() {}

    /**
     * Replies 200 with the body, or with the status that suits what making it throws.
     */
    public static WebEndpointResponse<OperationResponseBody> answer(Supplier<OperationResponseBody> body) {
        try {
            return new WebEndpointResponse<>(body.get());
        } catch (ForecastBusyException cause) {
            return refuse(429, "Too Many Requests", cause);
        } catch (StoreUnavailableException cause) {
            return refuse(503, "Service Unavailable", cause);
        } catch (IllegalArgumentException | IllegalStateException cause) {
            return badRequest(cause);
        } catch (SecurityException cause) {
            return refuse(403, "Forbidden", cause);
        } catch (NoSuchElementException cause) {
            return refuse(404, "Not Found", cause);
        }
    }

    static WebEndpointResponse<OperationResponseBody> badRequest(Exception cause) {
        return refuse(400, "Bad Request", cause);
    }

    private static WebEndpointResponse<OperationResponseBody> refuse(int status, String error, Exception cause) {
        return new WebEndpointResponse<>(new Refusal(status, error, String.valueOf(cause.getMessage())), status);
    }
}
