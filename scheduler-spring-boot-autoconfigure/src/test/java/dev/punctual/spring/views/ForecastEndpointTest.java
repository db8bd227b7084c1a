package dev.punctual.spring.views;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.spring.views.App.Stack;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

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
    @CsvSource({
        "horizon=400d, at most 366 days",
        "horizon=365d, '5,000,000 fires'",
        "horizon=24, with its unit",
        "poolSize=0, from 1 to 10000"
    })
    void refusesWithTheCause(String question, String cause) {
        Reply refusal = app.get("schedulingforecast?" + question);

        assertThat(refusal.status()).isEqualTo(400);
        assertThat(refusal.text("/message")).contains(cause);
    }
}
