package dev.punctual.spring.views;

import static dev.punctual.spring.views.Reply.expected;
import static dev.punctual.spring.views.Shop.EXPORT;
import static dev.punctual.spring.views.Shop.HEARTBEAT;
import static dev.punctual.spring.views.Shop.REPORT;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.punctual.spring.TaskStatus;
import dev.punctual.spring.views.App.Stack;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The endpoint over HTTP, with time stopped a minute into the report. */
class HttpEndpointTest {

    @Nested
    class OnMvc extends Contract {
        OnMvc() {
            super(Stack.MVC);
        }
    }

    @Nested
    class OnWebFlux extends Contract {
        OnWebFlux() {
            super(Stack.WEBFLUX);
        }
    }

    @TestInstance(TestInstance.Lifecycle.PER_CLASS)
    abstract static class Contract {

        private static final String TENANT = "tenant-00000";

        private final Stack stack;
        private App app;

        Contract(Stack stack) {
            this.stack = stack;
        }

        @BeforeAll
        void start() {
            app = App.shop(
                    stack,
                    App.WRITES_OPEN,
                    "spring.application.name=<i>shop</i> $1 {{x}}",
                    "spring.jackson.property-naming-strategy=SNAKE_CASE",
                    "scheduling.tasks.report.build.timeout=1h");
            app.time().advanceTo(Shop.DURING_THE_REPORT);
            app.addTenants(120);
        }

        @AfterEach
        void undoWrites() {
            app.control().resume(TENANT);
            app.control().reset(TENANT);
        }

        @AfterAll
        void stop() {
            app.close();
        }

        @Test
        void theListingShowsThePoolAndAHundredTasksByName() {
            Reply listing = app.get("scheduling");

            assertThat(listing.at("/pool"))
                    .isEqualTo(expected(
                            "{'size': 1, 'active': 1, 'configuredSize': 1, 'maxSize': 1, 'virtualThreads': false}"));
            assertThat(listing.at("/queue")).isEqualTo(expected("{'depth': 122, 'overdue': 1, 'lag': 'PT1M2S'}"));
            assertThat(listing.text("/now")).isEqualTo("2030-01-15T02:01:02Z");
            assertThat(listing.at("/total").intValue()).isEqualTo(123);
            assertThat(listing.taskNames()).hasSize(100).isSorted().startsWith(HEARTBEAT, EXPORT, REPORT);
        }

        @Test
        void theListingTurnsPagesSearchesAndSortsWorstFirst() {
            assertThat(app.get("scheduling?page=1").taskNames()).hasSize(23);
            assertThat(app.get("scheduling?page=1&size=2").taskNames()).containsExactly(REPORT, TENANT);
            assertThat(app.get("scheduling?page=2147483647&size=1000").taskNames())
                    .isEmpty();
            assertThat(app.get("scheduling?search=PORT").taskNames()).containsExactly(EXPORT, REPORT);
            assertThat(app.get("scheduling?search=PORT").at("/total").intValue())
                    .isEqualTo(2);

            app.control().pause(TENANT);
            assertThat(app.get("scheduling?sort=worst&size=4").taskNames())
                    .containsExactly(EXPORT, HEARTBEAT, TENANT, REPORT);
        }

        @Test
        void aStarvedTaskShowsItsLossWhileTheBlockerStillRuns() {
            Reply heartbeat = app.get("scheduling/" + HEARTBEAT);

            assertThat(heartbeat.text("/state")).isEqualTo("waiting");
            assertThat(heartbeat.at("/fires"))
                    .isEqualTo(expected("{'due': 36, 'started': 23, 'missed': 12, 'skipped': 0, 'waiting': 1}"));
            assertThat(heartbeat.at("/missedByReason"))
                    .isEqualTo(expected("{'starved': 12, 'overrun': 0, 'stalled': 0, 'downtime': 0}"));
            assertThat(heartbeat.at("/blockedBy")).isEqualTo(expected("['report.build']"));
            assertThat(heartbeat.at("/recentMisses")).isEqualTo(expected("""
                    [{'first': '2030-01-15T02:00:05Z', 'last': '2030-01-15T02:01:00Z', 'count': 12,
                      'reason': 'starved', 'blockedBy': ['report.build']}]"""));
            assertThat(heartbeat.at("/recentRuns/19")).isEqualTo(expected("""
                    {'due': '2030-01-15T01:59:55Z', 'start': '2030-01-15T01:59:55Z', 'duration': 'PT1S',
                     'outcome': 'success', 'attempts': 1, 'manual': false}"""));
            assertThat(heartbeat.at("/nextFires")).hasSize(10);
            assertThat(heartbeat.text("/nextFires/0")).isEqualTo("2030-01-15T02:01:05Z");
        }

        @Test
        void aTaskShowsItsSettingsItsRunInProgressAndItsLastError() {
            Reply report = app.get("scheduling/" + REPORT);

            assertThat(report.text("/schedule")).isEqualTo("cron 0 0 2 * * * Europe/London");
            assertThat(report.text("/running/start")).isEqualTo("2030-01-15T02:00:00Z");
            assertThat(report.text("/settings/sources/timeout")).startsWith("scheduling.tasks.report.build.timeout");
            assertThat(((ObjectNode) report.at("/settings")).<JsonNode>without("sources"))
                    .isEqualTo(expected("""
                    {'enabled': true, 'misfire': 'fire-once', 'grace': 'PT1S', 'dst': 'once', 'timeout': 'PT1H',
                     'retry': {'maxAttempts': 1, 'backoff': 'PT1S'}, 'dedicatedThread': false, 'scope': 'node',
                     'onCrash': 'rerun', 'every': 1, 'skipTo': 'none'}"""));
            assertThat(app.get("scheduling?search=" + EXPORT).at("/tasks/0/lastError"))
                    .isEqualTo(expected("""
                    {'time': '2030-01-15T01:59:02Z', 'type': 'java.lang.IllegalStateException',
                     'message': '<b>boom</b>', 'causes': []}"""));
        }

        @ParameterizedTest
        @CsvSource(delimiter = '|', textBlock = """
                report.build | 2030-03-30T02:00:00Z | 2030-03-31T01:00:00Z
                report.build | 2020-01-01T00:00:00Z | 2020-01-01T02:00:00Z
                tenant-00001 | 2030-01-16T05:01:02Z | 2030-01-16T06:01:02Z
                tenant-00001 | 2030-01-16T05:01:01Z | 2030-01-16T05:01:02Z
                tenant-00001 | 2020-01-01T00:00:00Z | 2030-01-15T03:01:02Z""")
        void firesArePreviewedFromAnInstant(String task, String from, String first) {
            JsonNode fires = app.get("scheduling/" + task + "?from=" + from).at("/nextFires");

            assertThat(fires).hasSize(10).first().extracting(JsonNode::asText).isEqualTo(first);
        }

        @Test
        void eachActionAnswersWithTheTaskAsItNowStands() {
            assertThat(app.post(TENANT, "{'action': 'pause'}").text("/state")).isEqualTo("paused");
            assertThat(app.post(TENANT, "{'action': 'resume'}").text("/state")).isEqualTo("scheduled");
            assertThat(scheduleAfter("'fixedRate': '90s'")).isEqualTo("fixed-rate PT1M30S");
            assertThat(scheduleAfter("'fixedDelay': 'PT2M'")).isEqualTo("fixed-delay PT2M");
            assertThat(scheduleAfter("'cron': '0 0 9,17 * * *', 'zone': 'Asia/Tokyo'"))
                    .isEqualTo("cron 0 0 9,17 * * * Asia/Tokyo");
            assertThat(scheduleAfter("'cron': '0 0 8 * * *'")).isEqualTo("cron 0 0 8 * * * Asia/Tokyo");
            assertThat(app.post(TENANT, "{'action': 'reset'}").text("/schedule"))
                    .isEqualTo("fixed-rate PT1H");
        }

        @ParameterizedTest
        @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
                {}                                                                  | 'action' is missing
                {'action': 'stop'}                                                  | but is 'stop'
                {'action': 'pause', 'cron': '0 * * * * *'}                          | not with pause
                {'action': 'reschedule'}                                            | exactly one
                {'action': 'reschedule', 'fixedRate': '1s', 'fixedDelay': '1s'}     | exactly one
                {'action': 'reschedule', 'cron': '0 0 25 * * *'}                    | 25
                {'action': 'reschedule', 'cron': '*/5 * * * *'}                     | 0 */5 * * * *
                {'action': 'reschedule', 'cron': '0 0 0 30 2 *'}                    | never fires
                {'action': 'reschedule', 'cron': '@daily', 'zone': 'Europe/Berlim'} | Europe/Berlim
                {'action': 'reschedule', 'fixedRate': '1s', 'zone': 'UTC'}          | 'zone' goes with 'cron'
                {'action': 'reschedule', 'fixedRate': 5000}                         | with its unit
                {'action': 'reschedule', 'fixedRate': '-1s'}                        | above zero
                {'action': 'reschedule', 'fixedDelay': 'soon'}                      | but is 'soon'
                {'action': 'reschedule', 'fixedRate': '9223372036854775807s'}       | at most 100 years
                {'action': 'reschedule', 'fixedDelay': '36526d'}                    | at most 100 years
                {'action': 'reschedule', 'cron': '@daily', 'timezone': 'UTC'}       | 'timezone'. Did you mean 'zone'
                {'action': 'reschedule', 'cron': '@daily', 'zoneId': 'UTC'}         | Did you mean 'zone'
                {'action': 'reschedule', 'cron': '@daily', 'TZ': 'UTC'}             | Did you mean 'zone'
                {'action': 'reschedule', 'fixed-rate': '1s'}                        | Did you mean 'fixedRate'
                {'action': 'pause', 'untill': '2h'}                                 | Did you mean 'until'
                {'action': 'pause', 'until': 'Monday'}                              | or a duration from now
                {'action': 'pause', 'until': '9223372036854775807s'}                | up to 2200
                {'action': 'pause', 'due': '2030-01-15T00:00:00Z'}                  | 'due' goes with the action replay
                {'action': 'run', 'reason': 'because'}                              | 'reason' goes with the action pause
                {'action': 'interrupt', 'until': '2h'}                              | pause or replay, not with interrupt
                {'action': 'replay'}                                                | replay needs 'due'
                {'action': 'replay', 'due': 'yesterday'}                            | 'due' must be an instant""")
        void aBadWriteGets400WithItsCauseAndChangesNothing(String json, String cause) {
            TaskStatus before = app.control().status(TENANT);

            assertRefused(app.post(TENANT, json), 400, cause);
            assertThat(app.control().status(TENANT)).isEqualTo(before);
        }

        @ParameterizedTest
        @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
                ?size=1001                               | 'size' must be a whole number from 1 to 1000
                ?size=0                                  | 'size' must be
                ?page=-1                                 | 'page' must be
                ?page=first                              | but is 'first'
                ?history=31d                             | at most 30d
                ?history=1h&size=101                     | at most 100 with 'history'
                /report.build?cron=daily                 | daily
                ?sort=best                               | name or worst
                /report.build?from=tomorrow              | 'from' must be an instant
                /report.build?from=9999-01-01T00:00:00Z  | from 1970 to 2200""")
        void aBadParameterGets400WithItsCause(String request, String cause) {
            assertRefused(app.get("scheduling" + request), 400, cause);
        }

        @ParameterizedTest
        @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
                tenant-00000                       | {'action': 'pause', 'name': 'tenant-00001'}
                tenant-00000?name=tenant-00001     | {'action': 'pause'}
                tenant-00000                       | {'action': 'pause', 'segments': 'tenant-00001'}
                tenant-00000?segments=tenant-00001 | {'action': 'pause'}
                tenant-00000/tenant-00001          | {'action': 'pause'}""")
        void thePathAloneNamesTheTaskOfAWrite(String path, String json) {
            assertRefused(app.post(path, json), 400, "names the task");

            assertThat(List.of(TENANT, "tenant-00001"))
                    .allMatch(name -> app.control().status(name).state() == TaskStatus.State.SCHEDULED);
        }

        @Test
        void thePathAloneNamesTheTaskOfARead() {
            assertThat(app.get("scheduling/tenant-00000?name=tenant-00001").text("/name"))
                    .isEqualTo(TENANT);
            assertRefused(app.get("scheduling/tenant-00000?segments=tenant-00001"), 400, "names the task");
            assertRefused(app.get("scheduling/tenant-00000/tenant-00001"), 400, "names the task");
        }

        @Test
        void aWriteMayRepeatTheNameAndCarryTheClientsOwnFields() {
            Reply reply =
                    app.post(TENANT, "{'action': ' Pause', 'name': 'tenant-00000', 'ticket': '7', 'actionId': '8'}");

            assertThat(reply.text("/state")).isEqualTo("paused");
        }

        @ParameterizedTest
        @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
                {'action': 'reschedule', 'cron': '@daily', 'zone': '%s'}
                {'action': 'reschedule', 'cron': '%s'}
                {'action': 'reschedule', 'fixedRate': '%s'}
                {'action': 'pause', 'reason': '%s'}
                {'action': 'pause', 'until': '%s'}
                {'action': '%s'}""")
        void aHugeArgumentIsRefusedWithItsLimitAndNotRepeated(String json) {
            Reply reply = app.post(TENANT, json.formatted("1".repeat(200_000)));

            assertRefused(reply, 400, "characters");
            assertThat(reply.body()).hasSizeLessThan(500);
        }

        @ParameterizedTest
        @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
                cron=@daily&zone=Asia/Tokyo | 'cron': '@daily', 'zone': 'Asia/Tokyo'
                fixedRate=90s               | 'fixedRate': '90s'
                fixedDelay=2m               | 'fixedDelay': '2m'""")
        void aPreviewChangesNothingAndIsWhatReschedulingThenGives(String query, String fields) {
            TaskStatus before = app.control().status(TENANT);

            Reply previewed = app.get("scheduling/" + TENANT + "?" + query);
            assertThat(app.control().status(TENANT)).isEqualTo(before);

            Reply applied = app.post(TENANT, "{'action': 'reschedule', " + fields + "}");
            assertThat(previewed.at("/preview/schedule")).isEqualTo(applied.at("/schedule"));
            assertThat(previewed.at("/preview/nextFires")).isNotEmpty().isEqualTo(applied.at("/nextFires"));
        }

        @Test
        void anUnknownTaskGets404() {
            assertRefused(app.get("scheduling/nobody"), 404, "'nobody'");
            assertRefused(app.post("nobody", "{'action': 'pause'}"), 404, "'nobody'");
        }

        @ParameterizedTest
        @ValueSource(
                strings = {"application/x-www-form-urlencoded", "multipart/form-data; boundary=x", "text/plain", ""})
        void nothingThatAFormCanSendIsAWrite(String contentType) {
            URI address = app.address("/actuator/scheduling/" + TENANT + "?action=pause");

            Reply reply = contentType.isEmpty()
                    ? Reply.to(HttpRequest.newBuilder(address).POST(BodyPublishers.noBody()))
                    : Reply.toPost(address, contentType, "{\"action\": \"pause\"}");

            assertThat(reply.status()).isEqualTo(415);
            assertThat(app.control().status(TENANT).state()).isEqualTo(TaskStatus.State.SCHEDULED);
        }

        @Test
        void thePageIsServedWithRelativeAddressesAndTheApplicationsNameAsText() {
            Reply page = app.get("schedulingui");

            assertThat(page.contentType()).isEqualTo("text/html;charset=UTF-8");
            assertThat(page.body())
                    .contains("data-scheduling=\"./scheduling\"", "data-forecast=\"\"", "./schedulingui/main.js")
                    .contains("&lt;i&gt;shop&lt;/i&gt; $1 {{x}}")
                    .doesNotContain("<i>", "://");
        }

        @Test
        void onlyThePagesOwnFilesAreServed() {
            assertThat(app.get("schedulingui/main.js").contentType()).isEqualTo("text/javascript;charset=UTF-8");
            assertThat(app.get("schedulingui/theme.css").contentType()).isEqualTo("text/css;charset=UTF-8");
            assertThat(app.get("schedulingui/absent.js").status()).isEqualTo(404);
            assertThat(app.get("schedulingui/index.html").status()).isEqualTo(404);
        }

        private String scheduleAfter(String arguments) {
            return app.post(TENANT, "{'action': 'reschedule', " + arguments + "}")
                    .text("/schedule");
        }

        private static void assertRefused(Reply reply, int status, String cause) {
            assertThat(reply.status()).isEqualTo(status);
            assertThat(reply.text("/message")).contains(cause);
        }
    }
}
