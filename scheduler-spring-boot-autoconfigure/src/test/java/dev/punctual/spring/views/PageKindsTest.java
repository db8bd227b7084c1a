package dev.punctual.spring.views;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.spring.KeyedSchedules;
import dev.punctual.spring.KeyedTask;
import dev.punctual.spring.PunctualTaskScheduler;
import dev.punctual.spring.PunctualTaskSchedulerBuilder;
import dev.punctual.spring.TaskName;
import dev.punctual.spring.views.App.Stack;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** Tasks that are not plain methods on the main pool show as what they are. */
@Tag("browser")
class PageKindsTest {

    @RegisterExtension
    static final Browser browser = Browser.chromium();

    @Test
    void aNamedPoolAndAWatchedSchedulerAreNamed() {
        try (App app = App.start(
                Stack.MVC,
                List.of(Elsewhere.class),
                App.WRITES_OPEN,
                "scheduling.pools.io.size=3",
                "scheduling.tasks.upload.pool=io")) {
            browser.open(app);
            assertThat(browser.texts("#rows .chip"))
                    .containsExactly("scheduled · watched on mailer", "scheduled · pool io");
            assertThat(browser.texts("#figures div")).contains("Pool io\n0 of 3 busy");

            browser.open(app, "#task=mail");
            assertThat(browser.texts("#task-buttons :enabled")).containsExactly("Pause", "Run", "Replay");
            browser.awaitText("#panel-facts", facts -> facts.contains("mailer", "watched, not run, by Punctual"));
        }
    }

    @Test
    void aKeyedMethodIsOneRowThatLeadsToItsKeysAndDoesNotHideAFailingOne() {
        try (App app = App.start(Stack.MVC, List.of(VirtualClock.class, Digests.class), App.WRITES_OPEN)) {
            KeyedSchedules schedules = app.context().getBean(KeyedSchedules.class);
            schedules.putFixedRate("digest", "broken", Duration.ofMinutes(7));
            schedules.putFixedRate("digest", "sound", Duration.ofMinutes(1));
            app.time().advance(Duration.ofMinutes(10));

            browser.open(app, "#range=1m");
            assertThat(browser.texts("#rows a, #rows .chip, #rows button"))
                    .containsExactly("digest", "scheduled · 2 keys", "Pause");
            assertThat(browser.texts("#headline-title"))
                    .singleElement()
                    .asString()
                    .startsWith("digest.broken failed at");

            browser.click("#rows a");
            browser.awaitText("#rows a", names -> names.isEqualTo("digest.broken\ndigest.sound"));
            browser.press("Pause digest.broken");
            browser.confirm("digest.broken is paused.");
            browser.awaitText("#rows .chip", states -> states.contains("paused · a key of digest"));
        }
    }

    static class Digests {
        @KeyedTask("digest")
        void send(String key) {
            if (key.equals("broken")) {
                throw new IllegalStateException("No such mailbox");
            }
        }
    }

    static class Elsewhere {
        @Bean
        PunctualTaskScheduler taskScheduler(PunctualTaskSchedulerBuilder builder) {
            return builder.build();
        }

        @Bean
        ThreadPoolTaskScheduler mailer() {
            return new ThreadPoolTaskScheduler();
        }

        @TaskName("mail")
        @Scheduled(fixedRateString = "1d", initialDelayString = "1d", scheduler = "mailer")
        void mail() {}

        @TaskName("upload")
        @Scheduled(fixedRateString = "1d", initialDelayString = "1d")
        void upload() {}
    }
}
