package com.example.consumer;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.http.HttpResponse;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** An application that has opened writes. Each test steers a task of its own. */
@Tag("web")
class WebWritesTest {

    private static RunningJar app;

    @BeforeAll
    static void start() throws IOException {
        app = RunningJar.consumer(
                "management.endpoint.scheduling.access=unrestricted", "scheduling.tasks.leap-day.max-silence=1ms");
    }

    @AfterAll
    static void stop() throws IOException {
        app.close();
    }

    @Test
    void pausesAndResumes() throws Exception {
        steer("jobs.poll", "{'action':'pause'}");
        app.eventually(() -> assertThat(field("jobs.poll", "state")).isEqualTo("paused"));

        steer("jobs.poll", "{'action':'resume'}");
        assertThat(field("jobs.poll", "state")).isNotEqualTo("paused");
    }

    @Test
    void runsATaskNow() throws Exception {
        steer("leap-day", "{'action':'run'}");

        app.awaitOutput("ran leap-day on .*scheduling-");
    }

    @Test
    void reschedulesAndResets() throws Exception {
        String preview = "leap-day?from=2040-01-01T00:00:00Z";

        steer("leap-day", "{'action':'reschedule','cron':'0 0 9 1 6 *','zone':'Asia/Tokyo'}");
        assertThat(field(preview, "nextFires[0]")).isEqualTo("2040-06-01T00:00:00Z");

        steer("leap-day", "{'action':'reset'}");
        assertThat(field(preview, "nextFires[0]")).isEqualTo("2040-02-29T00:00:00Z");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "{'action':'explode'}                                           | explode",
                "{'action':'reschedule','cron':'at noon'}                       | at noon",
                "{'action':'reschedule','cron':'@daily','zone':'Europe/Berlim'} | Europe/Berlim",
                "{'action':'reschedule','fixedRate':'often'}                    | often"
            })
    void refusesABadWriteWithItsCauseAndChangesNothing(String body, String cause) throws Exception {
        String schedule = field("leap-day", "schedule");

        HttpResponse<String> response = post("leap-day", body);

        assertThat(response.statusCode()).isEqualTo(400);
        assertThat(response.body()).contains(cause);
        assertThat(field("leap-day", "schedule")).isEqualTo(schedule);
    }

    @Test
    void knowsNoOtherTask() throws Exception {
        assertThat(post("nobody", "{'action':'run'}").statusCode()).isEqualTo(404);
    }

    @Test
    void takesNothingThatAFormCanSend() throws Exception {
        assertThat(app.post("scheduling/leap-day", "text/plain", "{\"action\":\"pause\"}")
                        .statusCode())
                .isEqualTo(415);
    }

    @Test
    void healthNamesTheSilentTask() {
        app.eventually(() -> {
            HttpResponse<String> health = app.get("health/scheduling");
            assertThat(health.statusCode()).isEqualTo(503);
            assertThat(health.body()).contains("leap-day");
        });
    }

    private static void steer(String task, String body) throws Exception {
        HttpResponse<String> response = post(task, body);
        assertThat(response.statusCode()).as(response.body()).isBetween(200, 204);
    }

    private static HttpResponse<String> post(String task, String body) throws Exception {
        return app.post("scheduling/" + task, "application/json", body.replace('\'', '"'));
    }

    private static String field(String task, String name) throws Exception {
        return String.valueOf(app.read("scheduling/" + task, "$." + name, Object.class));
    }
}
