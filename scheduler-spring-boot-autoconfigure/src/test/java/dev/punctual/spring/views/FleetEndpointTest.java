package dev.punctual.spring.views;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.spring.TaskStatus;
import dev.punctual.spring.internal.config.Logged;
import dev.punctual.spring.views.App.Stack;
import java.time.Duration;
import java.time.Instant;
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

/** Writes that name no task, on both web stacks. The report and the export are in the group "ledger". */
class FleetEndpointTest {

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
                    "scheduling.tasks.report.build.group=ledger",
                    "scheduling.tasks.invoices.export.group=ledger");
        }

        @AfterEach
        void undo() {
            app.control().resumeAll();
            app.control().resumeGroup("ledger");
            app.control().names().forEach(app.control()::resume);
        }

        @AfterAll
        void stop() {
            app.close();
        }

        @Test
        void everythingIsPausedAndResumedButForATasksOwnPause() {
            app.control().pause(Shop.EXPORT);
            Instant now = app.time().now();
            Instant end = now.plus(Duration.ofHours(2));

            List<String> log = Logged.infoDuring(() -> assertThat(
                            post("", "{'action': ' Pause', 'reason': 'upgrade', 'until': '2h', 'fires': 'HOLD'}")
                                    .at("/paused"))
                    .isEqualTo(Reply.expected(
                            "{'by': 'over HTTP', 'at': '%s', 'reason': 'upgrade', 'until': '%s', 'fires': 'hold', 'scope': 'all'}"
                                    .formatted(now, end))));

            assertThat(log)
                    .containsExactly(
                            "Everything was paused until " + end + " holding its fires (upgrade), as asked over HTTP");
            assertThat(pausedTasks()).containsExactly(Shop.HEARTBEAT, Shop.EXPORT, Shop.REPORT);
            assertThat(post("", "{'action': 'resume'}").at("").has("paused")).isFalse();
            assertThat(pausedTasks()).containsExactly(Shop.EXPORT);
        }

        @Test
        void aGroupIsPausedUnderAnySpellingAndOnlyItsOwnResumeEndsThat() {
            List<String> log = Logged.infoDuring(
                    () -> assertThat(post("", "{'action': 'pause', 'group': ' Ledger', 'reason': 'audit'}")
                                    .text("/groups/0/paused/reason"))
                            .isEqualTo("audit"));
            assertThat(log).containsExactly("Group 'ledger' was paused (audit), as asked over HTTP");

            post("", "{'action': 'resume'}");
            assertThat(pausedTasks()).containsExactly(Shop.EXPORT, Shop.REPORT);
            post("", "{'action': 'resume', 'group': 'ledger'}");
            assertThat(pausedTasks()).isEmpty();
        }

        @ParameterizedTest
        @CsvSource({"skip, 0", "hold, 1"})
        void oneTasksFiresAreSkippedOrHeld(String fires, int lateRuns) {
            long before = app.control().status(Shop.HEARTBEAT).fires().started();
            app.post(Shop.HEARTBEAT, "{'action': 'pause', 'fires': '" + fires + "'}");
            app.time().advance(Duration.ofSeconds(10));
            app.post(Shop.HEARTBEAT, "{'action': 'resume'}");
            app.time().advance(Duration.ofSeconds(2));

            assertThat(app.control().status(Shop.HEARTBEAT).fires().started()).isEqualTo(before + lateRuns);
        }

        @Test
        void oneTaskCannotBeResumedOutOfAPauseThatItShares() {
            app.control().pauseAll();

            assertThat(app.post(Shop.REPORT, "{'action': 'resume'}").text("/message"))
                    .contains("shares that of 'all'");
            assertThat(pausedTasks()).contains(Shop.REPORT);
        }

        @Test
        void aDrainIsShownAndLogged() {
            List<String> log = Logged.infoDuring(() -> {
                Reply drained = post("", "{'action': 'drain'}");
                assertThat(drained.text("/draining")).isEqualTo("true");
                assertThat(drained.text("/runningHere")).isEqualTo("0");
                assertThat(post("", "{'action': 'undrain'}").text("/draining")).isEqualTo("false");
            });

            assertThat(log)
                    .containsExactly(
                            "This replica starts no further cluster run, as asked over HTTP",
                            "This replica starts cluster runs again, as asked over HTTP");
        }

        @ParameterizedTest
        @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
                {}                                          | 'action' is missing
                {'action': 'stop'}                          | must be pause, resume, drain or undrain
                {'action': 'run'}                           | unless the path names a task
                {'action': 'pause', 'group': 'legder'}      | No task is in the group 'legder'. The groups are [ledger]
                {'action': 'resume', 'group': 'legder'}     | No task is in the group 'legder'
                {'action': 'pause', 'group': ''}            | No task is in the group ''
                {'action': 'pause', 'group': null}          | 'group' is null
                {'action': 'pause', 'gruop': 'ledger'}      | There is no field 'gruop'
                {'action': 'pause', 'Group': 'ledger'}      | There is no field 'Group'
                {'action': 'pause', 'name': 'report.build'} | To steer one task, name it in the path
                {'action': 'pause', 'task': null}           | There is no field 'task'
                {'action': 'pause', 'fires': 'keep'}        | 'fires' must be skip or hold
                {'action': 'pause', 'until': '2'}           | 'until' must be an instant
                {'action': 'pause', 'until': '2001-01-01T00:00:00Z'} | A pause must end in the future
                {'action': 'resume', 'fires': 'hold'}       | go with the action pause, not with resume
                {'action': 'drain', 'group': 'ledger'}      | 'group' goes with the action pause or resume
                {'action': 'drain', 'until': '2h'}          | go with the action pause, not with drain
                """)
        void aBadWriteIsRefusedWithItsCause(String json, String cause) {
            assertThat(refused("", json).text("/message")).contains(cause);
        }

        @ParameterizedTest
        @ValueSource(
                strings = {"/", "//", "/%20", "/.", "/;", "/?name=", "?name=report.build", "?group=", "?segments="})
        void anEmptyOrMisplacedNamePausesNothing(String rest) {
            refused(rest, "{'action': 'pause'}");
        }

        @Test
        void aListOfGroupsPausesNothing() {
            refused("", "{'action': 'pause', 'group': ['ledger']}");
        }

        private Reply refused(String rest, String json) {
            try (Logged log = Logged.fromNow()) {
                Reply reply = post(rest, json);
                assertThat(reply.status()).as(reply.body()).isIn(400, 404);
                assertThat(pausedTasks()).isEmpty();
                assertThat(app.get("scheduling").text("/draining")).isEqualTo("false");
                assertThat(log.text()).isBlank();
                return reply;
            }
        }

        private List<String> pausedTasks() {
            return app.control().names().stream()
                    .filter(name -> app.control().status(name).state() == TaskStatus.State.PAUSED)
                    .sorted()
                    .toList();
        }

        private Reply post(String rest, String json) {
            return Reply.toPost(
                    app.address("/actuator/scheduling" + rest), "application/json", json.replace('\'', '"'));
        }
    }
}
