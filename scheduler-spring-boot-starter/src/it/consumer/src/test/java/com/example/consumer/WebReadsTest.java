package com.example.consumer;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** An application that exposes every endpoint and says nothing about access to ours. */
@Tag("web")
class WebReadsTest {

    private static RunningJar app;

    @BeforeAll
    static void start() throws IOException {
        app = RunningJar.consumer("management.endpoints.access.default=unrestricted");
        app.awaitOutput("(?s)(ran jobs.poll.*?){2}");
    }

    @AfterAll
    static void stop() throws IOException {
        app.close();
    }

    @Test
    void listsTheTasksByName() throws Exception {
        assertThat(app.readAll("scheduling", "$.tasks[*].name")).containsExactly("jobs.block", "jobs.poll", "leap-day");
        assertThat(app.readAll("scheduling?page=1&size=2", "$.tasks[*].name")).containsExactly("leap-day");
    }

    @Test
    void writesInstantsAndDurationsAsIsoStrings() throws Exception {
        String run = app.get("scheduling/jobs.poll").body();

        assertThat(Instant.parse(JsonPath.read(run, "$.recentRuns[0].start"))).isInThePast();
        assertThat(Duration.parse(JsonPath.read(run, "$.recentRuns[0].duration")))
                .isPositive();
    }

    @Test
    void previewsFiresFromAGivenInstant() throws Exception {
        assertThat(app.readAll("scheduling/leap-day?from=2095-01-01T00:00:00Z", "$.nextFires"))
                .startsWith("2096-02-29T00:00:00Z", "2104-02-29T00:00:00Z");
    }

    @ParameterizedTest
    @CsvSource({
        "scheduling/nobody, 404",
        "scheduling?size=0, 400",
        "scheduling/leap-day?from=yesterday, 400",
        "schedulingforecast?poolSize=0, 400",
        "schedulingforecast?horizon=soon, 400"
    })
    void refusesABadRead(String path, int status) throws Exception {
        assertThat(app.get(path).statusCode()).isEqualTo(status);
    }

    @Test
    void noGlobalDefaultOpensWrites() throws Exception {
        HttpResponse<String> response = app.post("scheduling/leap-day", "application/json", "{\"action\":\"pause\"}");

        assertThat(response.statusCode()).isIn(403, 405);
        assertThat(app.read("scheduling/leap-day", "$.state", String.class)).isEqualTo("scheduled");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "scheduling.queue.depth",
                "scheduling.pool.size",
                "scheduling.task.runs?tag=task:jobs.poll&tag=outcome:success",
                "scheduling.task.lateness?tag=task:jobs.poll",
                "scheduling.task.silence?tag=task:leap-day",
                "executor.completed?tag=name:taskScheduler",
                "tasks.scheduled.execution"
            })
    void measures(String meter) throws Exception {
        app.eventually(() -> assertThat(app.meter(meter)).isPositive());
    }

    @Test
    void springsOwnEndpointStillListsTheTasks() throws Exception {
        assertThat(app.readAll("scheduledtasks", "$.fixedDelay[*].runnable.target"))
                .containsExactly("com.example.consumer.Jobs.poll");
    }

    @Test
    void isHealthyWhenNoTaskLimitsItsSilence() throws Exception {
        assertThat(app.read("health", "$.components.scheduling.status", String.class))
                .isEqualTo("UP");
    }

    @ParameterizedTest
    @ValueSource(strings = {"schedulingforecast", "schedulingforecast?horizon=PT1H&poolSize=2"})
    void forecastsFromMeasuredRuns(String path) throws Exception {
        app.eventually(() -> assertThat(app.readAll(path, "$.tasks[?(@.name == 'jobs.poll')].durationSource"))
                .containsExactly("measured"));
    }

    @Test
    void servesThePage() throws Exception {
        HttpResponse<String> page = app.get("schedulingui");

        assertThat(page.statusCode()).isEqualTo(200);
        assertThat(page.headers().firstValue("Content-Type").orElseThrow()).startsWith("text/html");
        assertThat(page.body()).containsIgnoringCase("<!doctype html>");
    }
}
