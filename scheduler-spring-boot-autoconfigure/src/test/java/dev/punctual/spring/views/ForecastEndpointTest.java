package dev.punctual.spring.views;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.spring.views.App.Stack;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.context.annotation.Bean;

/** The shop before its first night. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ForecastEndpointTest {

    private final App app = App.shop(
            Stack.MVC,
            "management.endpoints.web.exposure.include=schedulingforecast",
            "scheduling.tasks.heartbeat.send.expected-duration=1s",
            "scheduling.tasks.report.build.expected-duration=5m");

    @AfterAll
    void stop() {
        app.close();
    }

    @Test
    void foreseesSixtyMissedHeartbeatsAndRecommendsTwoThreads() {
        Reply forecast = app.get("schedulingforecast");

        assertThat(forecast.at("/recommendedPoolSize").asInt()).isEqualTo(2);
        assertThat(forecast.at("/tasks/0")).isEqualTo(Reply.expected("""
                {'name': 'heartbeat.send', 'missed': 60,
                 'missedByReason': {'starved': 60, 'overrun': 0, 'stalled': 0, 'downtime': 0},
                 'worstLateness': 'PT5M', 'blockedBy': ['report.build'],
                 'duration': 'PT1S', 'durationSource': 'expected',
                 'misses': [{'first': '2030-01-15T02:00:05Z', 'last': '2030-01-15T02:05:00Z', 'count': 60,
                             'reason': 'starved', 'blockedBy': ['report.build']}]}"""));
        assertThat(forecast.text("/tasks/1/durationSource")).isEqualTo("unknown");
        assertThat(forecast.text("/assumptions/0")).endsWith(": invoices.export.");
    }

    @Test
    void eachPoolHasItsOwnSizeAndRequestsPastTheFewThatWaitGet429() {
        try (App busy = App.start(
                Stack.MVC,
                List.of(VirtualClock.class, Shop.class, SlowCalendar.class),
                "management.endpoints.web.exposure.include=schedulingforecast",
                "scheduling.pools.heavy.size=1",
                "scheduling.defaults.pool=heavy",
                "scheduling.tasks.report.build.expected-duration=5m",
                "scheduling.tasks.report.build.skip-when=calendar")) {
            List<CompletableFuture<Reply>> replies = IntStream.rangeClosed(1, 5)
                    .mapToObj(hours -> CompletableFuture.supplyAsync(
                            () -> busy.get("schedulingforecast?horizon=" + hours + "h"),
                            work -> new Thread(work).start()))
                    .toList();

            Reply first = (Reply) CompletableFuture.anyOf(replies.toArray(CompletableFuture[]::new))
                    .join();
            busy.context().getBean(SlowCalendar.class).answer.complete(false);

            assertThat(first.status()).isEqualTo(429);
            assertThat(replies).map(reply -> reply.join().status()).containsExactlyInAnyOrder(200, 200, 200, 200, 429);
            assertThat(busy.get("schedulingforecast").at("/pools"))
                    .isEqualTo(
                            Reply.expected("[{'name': 'heavy', 'size': 1, 'recommendedSize': 2, 'watched': false}]"));
        }
    }

    @Test
    void hasPagesAsTheListingDoes() {
        Reply second = app.get("schedulingforecast?page=1&size=2");

        assertThat(second.taskNames()).containsExactly(Shop.REPORT);
        assertThat(second.at("/total").asInt()).isEqualTo(3);
        assertThat(second.at("/missed").asInt()).isEqualTo(60);
        assertThat(app.get("schedulingforecast?search=PORT").taskNames()).containsExactly(Shop.EXPORT, Shop.REPORT);
        assertThat(app.get("schedulingforecast?names=report.build,nobody").taskNames())
                .containsExactly(Shop.REPORT);
    }

    @ParameterizedTest
    @CsvSource({"poolSize=2, 0", "horizon=1m, 0", "horizon=P3D, 180"})
    void answersWhatIf(String question, int missed) {
        assertThat(app.get("schedulingforecast?" + question)
                        .at("/tasks/0/missed")
                        .asInt())
                .isEqualTo(missed);
    }

    @ParameterizedTest
    @CsvSource({"horizon=400d, at most 366 days", "horizon=24, with its unit", "poolSize=0, from 1 to 10000"})
    void refusesWithTheCause(String question, String cause) {
        Reply refusal = app.get("schedulingforecast?" + question);

        assertThat(refusal.status()).isEqualTo(400);
        assertThat(refusal.text("/message")).contains(cause);
    }

    static class SlowCalendar {

        final CompletableFuture<Boolean> answer = new CompletableFuture<>();

        @Bean
        Predicate<Instant> calendar() {
            return fire -> answer.join();
        }
    }
}
