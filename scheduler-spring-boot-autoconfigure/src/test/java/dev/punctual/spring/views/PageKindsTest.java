package dev.punctual.spring.views;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.spring.TaskName;
import dev.punctual.spring.views.App.Stack;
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

    static class Elsewhere {
        @Bean(defaultCandidate = false)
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
