package dev.punctual.spring.views;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.spring.TaskStatus.State;
import dev.punctual.spring.views.App.Stack;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AccessTest {

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            MVC     | 405 | spring.application.name=shop
            WEBFLUX | 403 | management.endpoints.access.default=unrestricted
            MVC     | 403 | management.endpoint.scheduling.enabled=true
            WEBFLUX | 405 | management.endpoint.scheduling.access=unrestricted management.endpoints.access.max-permitted=read-only""")
    void writesStayClosedUnlessTheEndpointsOwnKeyOpensThem(Stack stack, int status, String properties) {
        try (App app = App.shop(stack, properties.split(" "))) {
            assertThat(app.post(Shop.REPORT, "{'action': 'pause'}").status()).isEqualTo(status);

            assertThat(app.control().status(Shop.REPORT).state()).isEqualTo(State.SCHEDULED);
            assertThat(app.get("scheduling").text("/writable")).isEqualTo("false");
        }
    }
}
