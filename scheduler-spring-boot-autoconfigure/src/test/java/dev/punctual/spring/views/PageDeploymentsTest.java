package dev.punctual.spring.views;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.punctual.spring.TaskStatus.State;
import dev.punctual.spring.internal.config.Logged;
import dev.punctual.spring.views.App.Stack;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.openqa.selenium.Keys;

/** The page behind what real deployments put in front of it. */
@Tag("browser")
class PageDeploymentsTest {

    private static final String PREFIX = "/behind/proxy";
    private static final String[] MANAGEMENT_PORT = {
        App.WRITES_OPEN, "management.server.address=127.0.0.1", "management.server.port=0"
    };

    @RegisterExtension
    static final Browser browser = Browser.chromium();

    @Test
    void itWorksBehindAProxyPrefixUnderOtherPaths() throws IOException {
        HttpServer proxy = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        try (App app = App.shop(
                Stack.MVC,
                App.WRITES_OPEN,
                "server.servlet.context-path=/shop",
                "management.endpoints.web.base-path=/manage",
                "management.endpoints.web.path-mapping.scheduling=jobs",
                "management.endpoints.web.path-mapping.schedulingui=pages/timeline")) {
            proxy.createContext(PREFIX, exchange -> forward(exchange, app));
            proxy.start();

            int port = proxy.getAddress().getPort();
            browser.open(URI.create("http://127.0.0.1:" + port + PREFIX + "/shop/manage/pages/timeline"));

            pauseTheReport(app);
        } finally {
            proxy.stop(0);
        }
    }

    /** Two of the addresses end in a slash, as people type them. */
    @ParameterizedTest
    @MethodSource("logins")
    void itWritesWithCsrfOnAndTheLogSaysWhoAsked(Stack stack, Class<?> login, String[] properties, String ending) {
        try (App app = App.start(stack, List.of(VirtualClock.class, Shop.class, login), properties)) {
            signIn(app, ending);
            assertThat(statusOfAWriteWithNoToken()).isEqualTo(403);

            assertThat(Logged.infoDuring(() -> pauseTheReport(app)))
                    .containsExactly("Task 'report.build' was paused, as asked by 'operator' over HTTP");
        }
    }

    @Test
    void aButtonPressedAfterTheLoginHasExpiredSaysToSignInAgain() {
        try (App app = App.start(
                Stack.MVC, List.of(VirtualClock.class, Shop.class, Logins.TokenInSession.class), App.WRITES_OPEN)) {
            signIn(app, "");
            browser.press("Run " + Shop.REPORT);

            browser.deleteCookies();
            browser.click("#confirm");

            browser.awaitText(
                    "#refusal", refusal -> refusal.isEqualTo("You are signed out. Reload the page to sign in again."));
            browser.awaitText("#headline-title", headline -> headline.isEqualTo("You are signed out"));
        }
    }

    private static void signIn(App app, String ending) {
        browser.open(app.address("/actuator/schedulingui" + ending));
        browser.find("#username").sendKeys(Logins.USER, Keys.TAB, Logins.PASSWORD, Keys.ENTER);
        browser.awaitLive();
    }

    static Stream<Arguments> logins() {
        String[] onePort = {App.WRITES_OPEN};
        return Stream.of(
                Arguments.of(Stack.MVC, Logins.TokenInSession.class, MANAGEMENT_PORT, "/"),
                Arguments.of(Stack.MVC, Logins.TokenInCookie.class, onePort, ""),
                Arguments.of(Stack.WEBFLUX, Logins.Reactive.class, MANAGEMENT_PORT, "/"));
    }

    private static void pauseTheReport(App app) {
        browser.press("Pause " + Shop.REPORT);
        browser.confirm("report.build is paused.");

        assertThat(app.control().status(Shop.REPORT).state()).isEqualTo(State.PAUSED);
    }

    private static long statusOfAWriteWithNoToken() {
        return browser.<Long>evaluate("""
                const request = {method: "POST", headers: {"Content-Type": "application/json"}, body: '{"action": "run"}'};
                return fetch("/actuator/scheduling/report.build", request).then((response) => response.status);""");
    }

    /** Strips the prefix and tells the application nothing of it. */
    private static void forward(HttpExchange exchange, App app) throws IOException {
        try (exchange) {
            URI target = app.address(exchange.getRequestURI().toString().substring(PREFIX.length()));
            Reply reply = exchange.getRequestMethod().equals("GET")
                    ? Reply.toGet(target)
                    : Reply.toPost(
                            target,
                            exchange.getRequestHeaders().getFirst("Content-Type"),
                            new String(exchange.getRequestBody().readAllBytes(), UTF_8));
            exchange.getResponseHeaders().set("Content-Type", reply.contentType());
            exchange.sendResponseHeaders(reply.status(), 0);
            exchange.getResponseBody().write(reply.body().getBytes(UTF_8));
        }
    }
}
