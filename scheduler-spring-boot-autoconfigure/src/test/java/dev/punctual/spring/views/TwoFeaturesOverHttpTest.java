package dev.punctual.spring.views;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.VirtualTime;
import dev.punctual.spring.TaskName;
import dev.punctual.spring.TaskOptions;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.support.CronTrigger;

/** Pairs of features that meet only in a view. The clock starts on a Tuesday, just before two. */
class TwoFeaturesOverHttpTest {

    private static final Instant SUNDAY_NIGHT = Instant.parse("2030-01-20T23:00:00Z");

    private final App app = App.start(
            App.Stack.MVC,
            List.of(VirtualClock.class, Office.class),
            App.WRITES_OPEN,
            "management.endpoint.health.show-details=always");

    @AfterEach
    void stop() {
        app.close();
    }

    @Test
    void aWeekdayTaskIsHealthyOnSundayNightAndDownOnceMondaysRunHasFailed() {
        app.time().advanceTo(SUNDAY_NIGHT);
        assertThat(app.get("health/scheduling").text("/status")).isEqualTo("UP");

        app.context().getBean(Office.class).isBroken = true;
        app.time().advance(Duration.ofHours(5));
        assertThat(app.get("health/scheduling").text("/status")).isEqualTo("DOWN");
    }

    @Test
    void aTriggerThatHidesItsZoneIsRescheduledOnlyWithOne() {
        app.named("tokyo").schedule(() -> {}, new CronTrigger("0 0 9 * * *", ZoneId.of("Asia/Tokyo")));

        Reply refusal = app.post("tokyo", "{'action': 'reschedule', 'cron': '0 0 10 * * *'}");
        assertThat(refusal.status()).isEqualTo(400);
        assertThat(refusal.text("/message")).contains("'zone' is needed");

        app.post("tokyo", "{'action': 'reschedule', 'cron': '0 0 10 * * *', 'zone': 'Asia/Tokyo'}");
        assertThat(app.post("tokyo", "{'action': 'reschedule', 'cron': '0 0 12 * * *'}")
                        .text("/nextFires/0"))
                .isEqualTo("2030-01-15T03:00:00Z");
    }

    @Test
    void theAnswerToAnInterruptSaysHowManyReplaysItDropped() {
        app.time().advanceTo(SUNDAY_NIGHT);
        app.post("ledger", "{'action': 'replay', 'due': '2030-01-15T02:00:00Z', 'until': '2030-01-20T02:00:00Z'}");
        app.time().advance(Duration.ofSeconds(1));

        Reply answer = app.post("ledger", "{'action': 'interrupt'}");

        assertThat(answer.text("/actions/1/detail")).isEqualTo("dropped 3 replays that waited");
        assertThat(answer.text("/replaysWaiting")).isEqualTo("0");
    }

    static class Office {
        volatile boolean isBroken;

        @Bean
        static Predicate<Instant> weekends() {
            return fire -> fire.atZone(ZoneOffset.UTC).getDayOfWeek().compareTo(DayOfWeek.FRIDAY) > 0;
        }

        @TaskName("ledger")
        @TaskOptions(skipWhen = "weekends", maxSilence = "25h")
        @Scheduled(cron = "0 0 2 * * *", zone = "UTC")
        void close() throws InterruptedException {
            VirtualTime.sleep(Duration.ofMinutes(1));
            assertThat(isBroken).isFalse();
        }
    }

    @Test
    void aRescheduleTakesDatesAndKeepsThoseThatItIsNotGiven() {
        try (App shop = App.shop(App.Stack.MVC, App.WRITES_OPEN, "scheduling.tasks.report.build.starts=2030-02-01")) {
            assertThat(shop.get("scheduling/report.build?every=2&ends=2030-02-03")
                            .at("/preview/nextFires"))
                    .isEqualTo(Reply.expected("['2030-02-01T02:00:00Z', '2030-02-03T02:00:00Z']"));

            shop.post(Shop.REPORT, "{'action': 'reschedule', 'every': 2, 'ends': '2030-02-03'}");
            assertThat(shop.post(Shop.REPORT, "{'action': 'reschedule', 'cron': '0 0 5 * * *', 'ends': 'none'}")
                            .text("/schedule"))
                    .isEqualTo("cron 0 0 5 * * * Europe/London, every 2nd fire, from 2030-02-01");

            Map.of(
                            "'action': 'reschedule', 'ends': '01/02/2030'", "2030-02-01 or 2030-01-02",
                            "'action': 'reschedule', 'starts': 'none'", "needs 'starts'",
                            "'action': 'reschedule', 'skipTo': 'next-day'", "has no calendar",
                            "'action': 'reschedule', 'skip-to': 'next-day'", "Did you mean 'skipTo'",
                            "'action': 'pause', 'ends': '2030-03-01'", "with the action reschedule")
                    .forEach((fields, message) -> {
                        Reply refusal = shop.post(Shop.REPORT, "{" + fields + "}");
                        assertThat(refusal.status()).isEqualTo(400);
                        assertThat(refusal.body()).contains(message);
                    });
        }
    }
}
