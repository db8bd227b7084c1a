package dev.punctual.spring.views;

import static dev.punctual.spring.views.Deployment.JOB;
import static dev.punctual.spring.views.Deployment.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.fasterxml.jackson.databind.JsonNode;
import dev.punctual.CurrentFire;
import dev.punctual.spring.TaskDetails;
import dev.punctual.spring.TaskFindings;
import dev.punctual.spring.TaskListener;
import dev.punctual.spring.TaskStatus;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.core.context.SecurityContextHolder;

/** What the person on call does over HTTP. In a cluster they ask the replica that does not have the run. */
class SteeringInBothScopesTest {

    private static final String TASK = "scheduling/" + JOB;

    @Nested
    class OnANode extends Contract {

        OnANode() {
            super(1, "node");
        }
    }

    @Nested
    class InACluster extends Contract {

        InACluster() {
            super(2, "cluster");
        }
    }

    @Test
    void aWriteGets503WhileTheDatabaseIsAwayAndTheListingSaysSo() throws Exception {
        try (Deployment replicas = new Deployment(1, "cluster")) {
            App app = replicas.get(0);
            assertThat(app.get("scheduling").text("/cluster/database")).isEqualTo("up");
            try (Connection connection = app.context().getBean(DataSource.class).getConnection();
                    Statement statement = connection.createStatement()) {
                statement.execute("SET EXCLUSIVE 2");

                assertThat(app.post(JOB, "{'action': 'pause'}").status()).isEqualTo(503);
                eventually(() -> assertThat(app.get("scheduling").text("/cluster/database"))
                        .isEqualTo("down"));
                assertThat(app.get("scheduling?history=1h").at("/tasks/0").has("history"))
                        .isFalse();
                assertThat(app.get(TASK + "?history=1h").status()).isEqualTo(503);
                assertThat(app.get("scheduling?findings=1h").text("/findings/0/kind"))
                        .isEqualTo("store");
                assertThat(app.get("scheduling?findings=1h").text("/findings/0/ongoing"))
                        .isEqualTo("true");
            }
            eventually(() -> assertThat(app.control().findings(Duration.ofHours(1)))
                    .extracting(TaskFindings.Finding::kind, TaskFindings.Finding::task, TaskFindings.Finding::ongoing)
                    .contains(tuple(TaskFindings.Kind.STORE, null, false)));
        }
    }

    @TestInstance(TestInstance.Lifecycle.PER_CLASS)
    abstract static class Contract {

        private final int count;
        private final String scope;
        private Deployment replicas;

        Contract(int count, String scope) {
            this.count = count;
            this.scope = scope;
        }

        @BeforeAll
        void start() {
            replicas = new Deployment(count, scope, Heard.class);
        }

        @BeforeEach
        void forgetEarlierRuns() {
            replicas.all().forEach(app -> Deployment.job(app).dues.clear());
            replicas.all()
                    .forEach(app -> app.context().getBean(Heard.class).calls.clear());
        }

        @AfterAll
        void stop() {
            replicas.close();
        }

        @Test
        void aHungRunShowsItsPlaceAndAnInterruptEndsItWithNoRetry() {
            App runner = replicas.holdARun();

            Reply task = runner.get(TASK);
            assertThat(task.text("/running/thread")).startsWith("scheduling-");
            assertThat(task.at("/running/stack").toString()).contains("Deployment$Job.work(Deployment.java:");
            assertThat(runner.get("scheduling").at("/tasks/0/running").has("stack"))
                    .isFalse();
            TaskDetails.RunInProgress run =
                    runner.control().details(JOB).running().orElseThrow();
            assertThat(run.thread()).isEqualTo(task.text("/running/thread"));
            assertThat(run.stack()).anyMatch(frame -> frame.contains("Job.work"));

            assertThat(replicas.otherThan(runner)
                            .post(JOB, "{'action': 'interrupt'}")
                            .status())
                    .isEqualTo(200);

            eventually(() -> assertThat(runner.control().status(JOB).state()).isEqualTo(TaskStatus.State.SCHEDULED));
            JsonNode ended = last(runner.get(TASK).at("/recentRuns"));
            assertThat(ended.get("outcome").asText()).isEqualTo("failure");
            assertThat(ended.get("attempts").asInt()).isOne();
            assertThat(runner.post(JOB, "{'action': 'interrupt'}").status()).isEqualTo(400);
            eventually(() -> assertThat(heard("failed")).isOne());
        }

        @Test
        void aPauseShowsDuringARunWithWhoAndWhy() {
            App runner = replicas.holdARun();

            replicas.otherThan(runner)
                    .post(JOB, "{'action': 'pause', 'reason': '<b>audit</b>', 'until': '2199-01-01T00:00:00Z'}");

            eventually(() -> assertThat(runner.control().details(JOB).paused()).isPresent());
            Reply task = runner.get(TASK);
            assertThat(task.text("/state")).isEqualTo("running");
            assertThat(task.text("/paused/by")).isEqualTo("over HTTP");
            assertThat(task.text("/paused/reason")).isEqualTo("<b>audit</b>");
            assertThat(task.text("/paused/until")).isEqualTo("2199-01-01T00:00:00Z");
            assertThat(task.at("/actions").findValuesAsText("action")).endsWith("run", "pause");
            replicas.releaseTheRun();
            runner.control().resume(JOB);
        }

        @Test
        void aReplayRunsEachFireInOrderAndOneListenerHearsOfIt() {
            replicas.get(0)
                    .post(JOB, "{'action': 'replay', 'due': '2020-02-29T00:00:00Z', 'until': '2025-01-01T00:00:00Z'}");

            assertThat(Deployment.job(replicas.awaitARun()).dues)
                    .containsExactly(Instant.parse("2020-02-29T00:00:00Z"));
            replicas.releaseTheRun();
            assertThat(Deployment.job(replicas.awaitARun()).dues).endsWith(Instant.parse("2024-02-29T00:00:00Z"));
            replicas.releaseTheRun();

            eventually(() -> assertThat(replicas.all()
                            .flatMap(app ->
                                    app
                                            .context()
                                            .getBean(Heard.class)
                                            .events(TaskListener.SteeredEvent.class)
                                            .stream()))
                    .filteredOn(event -> event.action().action().equals("replay"))
                    .hasSize(1));
            assertThat(replicas.get(0)
                            .post(JOB, "{'action': 'replay', 'due': '2024-02-28T00:00:00Z'}")
                            .status())
                    .isEqualTo(400);
            assertThat(replicas.get(0)
                            .post(JOB, "{'action': 'replay', 'due': '2096-02-29T00:00:00Z'}")
                            .status())
                    .isEqualTo(400);
        }

        @Test
        void whatARunReportsIsSeenElsewhereAndKeptWithWhoAskedForIt() {
            SecurityContextHolder.getContext().setAuthentication(new TestingAuthenticationToken("ann", "", "ROLE_OPS"));
            App runner;
            try {
                runner = replicas.holdARun();
            } finally {
                SecurityContextHolder.clearContext();
            }
            App other = replicas.otherThan(runner);
            CurrentFire fire = Deployment.job(runner).fire;

            for (int done : new int[] {1, 963}) {
                fire.note("<b>billed</b> " + done);
                fire.progress(done, 1000);
                assertThat(runner.control()
                                .details(JOB)
                                .running()
                                .orElseThrow()
                                .progress()
                                .done())
                        .isEqualTo(done);
                eventually(() -> assertThat(other.get(TASK).at("").at("/running/progress"))
                        .isEqualTo(Reply.expected("{'done': " + done + ", 'total': 1000}")));
                assertThat(other.get(TASK).text("/running/note")).isEqualTo("<b>billed</b> " + done);
            }
            fire.note("billed 963");
            fire.fail("37 declined");
            replicas.releaseTheRun();

            Reply log = other.get(TASK + "?runs=30d&outcome=failure&size=1");
            assertThat(log.at("/runs")).hasSize(1);
            assertThat(log.text("/runs/0/note")).isEqualTo("billed 963");
            assertThat(log.text("/runs/0/error/message")).isEqualTo("37 declined");
            assertThat(log.text("/runs/0/by")).isEqualTo("ann from code");
            assertThat(log.at("/runs/0/attempts").asInt()).isOne();
            assertThat(other.get(TASK + "?runs=30d&outcome=timeout")
                            .at("/runsTotal")
                            .asInt())
                    .isZero();
            assertThat(other.get(TASK + "?runs=30d&outcome=sad").text("/message"))
                    .contains("success, failure");
            assertThat(other.get(TASK + "?runs=30").status()).isEqualTo(400);
            eventually(() -> assertThat(runner.context().getBean(Heard.class).events(TaskListener.FailedEvent.class))
                    .extracting(TaskListener.EndedEvent::note)
                    .contains("billed 963"));
        }

        private long heard(String method) {
            return replicas.all()
                    .flatMap(app -> app.context().getBean(Heard.class).methods(JOB).stream())
                    .filter(method::equals)
                    .count();
        }

        private static JsonNode last(JsonNode array) {
            return array.get(array.size() - 1);
        }
    }
}
