package dev.punctual.spring.views;

import static dev.punctual.spring.views.Reply.expected;
import static dev.punctual.spring.views.Shop.HEARTBEAT;
import static dev.punctual.spring.views.Shop.REPORT;
import static dev.punctual.spring.views.Shop.at;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.TaskControl;
import dev.punctual.spring.TaskDetails;
import dev.punctual.spring.TaskForecast;
import dev.punctual.spring.TaskStatus;
import dev.punctual.spring.internal.config.Logged;
import dev.punctual.spring.internal.registration.EngineAccess;
import dev.punctual.spring.views.App.Stack;
import java.net.ConnectException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.slf4j.MDC;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;

/** Why did it fail, who paused it, and what happened in the night. */
class OnCallTest {

    private final ApplicationContextRunner shop = App.runner().withBean(Shop.class);

    @Test
    void theMorningAfterOneRequestTellsOfTheNight() {
        try (App app = App.start(
                Stack.MVC,
                List.of(VirtualClock.class, Shop.class, Calendar.class),
                "management.endpoints.web.exposure.include=scheduling",
                "scheduling.pools.heavy.size=2",
                "scheduling.tasks.invoices.export.pool=heavy",
                "scheduling.tasks.invoices.export.skip-when=the16th")) {
            app.named("sync").schedule(OnCallTest::refused, at("02:30:00"));
            app.time().advanceTo(at("03:00:02"));

            Reply heartbeat = app.get("scheduling/" + HEARTBEAT + "?history=24h");
            JsonNode history = heartbeat.at("/history");
            assertThat(sum(history, "started"))
                    .isEqualTo(heartbeat.at("/fires/started").asLong());
            assertThat(sum(history, "starved")).isEqualTo(60);
            assertThat(history.findValuesAsText("worstLateness")).contains("PT5M");
            assertThat(heartbeat.at("/worstMisses")).hasSize(1).isEqualTo(heartbeat.at("/recentMisses"));
            assertThat(heartbeat.at("/lastSuccess"))
                    .isEqualTo(expected("{'due': '2030-01-15T03:00:00Z', 'end': '2030-01-15T03:00:01Z'}"));
            assertThat(sum(app.get("scheduling/" + HEARTBEAT + "?history=10m").at("/history"), "starved"))
                    .isZero();
            assertThat(app.get("scheduling?history=24h").at("/tasks/0/history")).isEqualTo(history);
            assertThat(app.get("scheduling/" + HEARTBEAT).at("").has("history")).isFalse();

            Reply sync = app.get("scheduling/sync");
            assertThat(sync.at("/lastError/causes"))
                    .isEqualTo(expected("[{'type': 'java.net.ConnectException', 'message': 'Connection refused'}]"));
            assertThat(sync.text("/lastError/stack/0")).contains("OnCallTest.refused(OnCallTest.java:");
            assertThat(app.get("scheduling?sort=worst&size=2").taskNames()).containsExactly(Shop.EXPORT, "sync");

            Reply export = app.get("scheduling/" + Shop.EXPORT);
            assertThat(export.text("/pool")).isEqualTo("heavy");
            assertThat(export.text("/threads")).isEqualTo("2");
            assertThat(export.text("/settings/skipWhen")).isEqualTo("the16th");
            assertThat(export.at("/nextFires")).hasSize(10);
            assertThat(export.text("/nextFires/0")).isEqualTo("2030-01-17T01:59:02Z");
            assertThat(app.get("scheduling").text("/pools/0/name")).isEqualTo("heavy");
            assertThat(app.get("scheduling").text("/pools/0/configuredSize")).isEqualTo("2");
        }
    }

    @Test
    void aPauseEndsByItselfAndItsReasonCannotForgeALogLine() {
        shop.run(context -> {
            App app = new App(context);
            TaskControl tasks = app.control();

            List<String> log = Logged.infoDuring(() -> tasks.pause(HEARTBEAT, "audit\nERROR", at("01:59:02")));

            assertThat(log)
                    .containsExactly(
                            "Task 'heartbeat.send' was paused until 2030-01-15T01:59:02Z (audit ERROR), as asked from code");
            TaskDetails.Pause pause = tasks.details(HEARTBEAT).paused().orElseThrow();
            assertThat(pause.at()).isEqualTo(Shop.OPENING);
            assertThat(pause.reason()).isEqualTo("audit\nERROR");

            app.time().advanceTo(at("01:59:07"));
            assertThat(tasks.details(HEARTBEAT).paused()).isEmpty();
            assertThat(tasks.status(HEARTBEAT).fires().skipped()).isEqualTo(12);
            assertThat(tasks.details(HEARTBEAT).lastSuccess().orElseThrow().due())
                    .isEqualTo(at("01:59:05"));
        });
    }

    @Test
    void aRunsLogLinesCarryItsTaskAndFire() {
        App.runner().run(context -> {
            App app = new App(context);
            List<Map<String, String>> seen = new CopyOnWriteArrayList<>();
            app.named("sync").schedule(() -> seen.add(MDC.getCopyOfContextMap()), at("02:00:00"));
            context.getBean(EngineAccess.class)
                    .engine()
                    .pool()
                    .at(
                            Nanos.of(ofMinutes(3)),
                            () -> seen.add(Map.of("afterwards", String.valueOf(MDC.get("scheduling.task")))));

            app.time().advance(ofMinutes(4));

            assertThat(seen)
                    .containsExactly(
                            Map.of("scheduling.task", "sync", "scheduling.due", "2030-01-15T02:00:00Z"),
                            Map.of("afterwards", "null"));
        });
    }

    @Test
    void aTestCanAskWhetherTheNightFits() {
        shop.withPropertyValues("scheduling.tasks.report.build.expected-duration=5m")
                .run(context -> {
                    TaskControl tasks = new App(context).control();

                    TaskForecast night = tasks.forecast(Duration.ofDays(1));
                    assertThat(night.missed()).isEqualTo(60);
                    assertThat(night.recommendedPoolSize()).isEqualTo(2);
                    assertThat(night.losses()).singleElement().satisfies(loss -> {
                        assertThat(loss.task()).isEqualTo(HEARTBEAT);
                        assertThat(loss.missedByReason()).containsEntry(TaskStatus.MissReason.STARVED, 60L);
                        assertThat(loss.blockedBy()).containsExactly(REPORT);
                    });

                    tasks.pause(REPORT);
                    assertThat(tasks.forecast(Duration.ofDays(1)).losses()).isEmpty();
                });
    }

    @Test
    void codeFindsInterruptsAndReplays() {
        shop.run(context -> {
            App app = new App(context);
            TaskControl tasks = app.control();
            app.time().advanceTo(Shop.DURING_THE_REPORT);

            tasks.interrupt(REPORT);
            tasks.replay(HEARTBEAT, at("02:00:05"), at("02:00:15"));
            app.time().advance(ofSeconds(10));

            assertThat(tasks.find("nobody")).isEmpty();
            assertThat(tasks.find(REPORT).orElseThrow().recentRuns())
                    .extracting(TaskStatus.Run::outcome)
                    .containsExactly(TaskStatus.Outcome.FAILURE);
            assertThat(tasks.status(HEARTBEAT).recentRuns())
                    .extracting(TaskStatus.Run::due)
                    .containsSubsequence(at("02:00:05"), at("02:00:10"), at("02:00:15"));
        });
    }

    private static void refused() {
        throw new IllegalStateException("Sync failed", new ConnectException("Connection refused"));
    }

    private static long sum(JsonNode buckets, String field) {
        return buckets.findValues(field).stream().mapToLong(JsonNode::asLong).sum();
    }

    static class Calendar {

        @Bean
        Predicate<Instant> the16th() {
            return fire -> fire.atZone(ZoneOffset.UTC).getDayOfMonth() == 16;
        }
    }
}
