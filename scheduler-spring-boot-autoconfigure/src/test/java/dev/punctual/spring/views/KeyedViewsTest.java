package dev.punctual.spring.views;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.spring.KeyedSchedules;
import dev.punctual.spring.KeyedTask;
import dev.punctual.spring.views.App.Stack;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** Three tenants' digests beside the shop, after 90 seconds in which globex's has always failed. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class KeyedViewsTest {

    private final App app = App.start(
            Stack.MVC,
            List.of(VirtualClock.class, Shop.class, Digests.class, Heard.class),
            App.WRITES_OPEN,
            "management.endpoint.health.show-details=always",
            "scheduling.tasks.digest.max-silence=1m");

    KeyedViewsTest() {
        for (String tenant : List.of("acme", "globex", "importer")) {
            app.context().getBean(KeyedSchedules.class).putCron("digest", tenant, "2/20 * * * * *", "UTC");
        }
        app.time().advance(Duration.ofSeconds(90));
    }

    @AfterAll
    void stop() {
        app.close();
    }

    @Test
    void theListingHasOneRowForTheMethodWithTotals() {
        Reply listing = app.get("scheduling");

        assertThat(listing.taskNames()).containsExactly("digest", Shop.HEARTBEAT, Shop.EXPORT, Shop.REPORT);
        assertThat(listing.text("/tasks/0/keyed/keys")).isEqualTo("3");
        assertThat(listing.text("/tasks/0/fires/started")).isEqualTo("15");
        assertThat(app.get("scheduling?search=dig").taskNames()).containsExactly("digest");
    }

    @Test
    void keysAreListedOnRequest() {
        Reply second = app.get("scheduling?keysOf=digest&size=2&page=1");

        assertThat(second.taskNames()).containsExactly("digest.importer");
        assertThat(second.text("/total")).isEqualTo("3");
        assertThat(second.text("/tasks/0/keyOf")).isEqualTo("digest");
        assertThat(app.get("scheduling?keysOf=digest&sort=worst").taskNames()).startsWith("digest.globex");
        assertThat(app.get("scheduling?keysOf=report.build").status()).isEqualTo(404);
    }

    @Test
    void aSearchFindsKeysAfterTasks() {
        assertThat(app.get("scheduling?search=port").taskNames())
                .containsExactly(Shop.EXPORT, Shop.REPORT, "digest.importer");
        assertThat(app.get("scheduling?search=port&size=2").taskNames()).containsExactly(Shop.EXPORT, Shop.REPORT);
        assertThat(app.get("scheduling?search=port&size=2&page=1").taskNames()).containsExactly("digest.importer");
        assertThat(app.get("scheduling?search=digest.A").taskNames()).containsExactly("digest.acme");
    }

    @Test
    void aKeyIsSteeredAndItsMethodIsNot() {
        assertThat(app.post("digest.acme", "{'action': 'pause'}").text("/keyOf"))
                .isEqualTo("digest");
        assertThat(app.post("digest.acme", "{'action': 'resume'}").text("/state"))
                .isEqualTo("scheduled");
        assertThat(app.post("digest", "{'action': 'run'}").status()).isEqualTo(400);
    }

    @Test
    void healthAndMetersGoByMethodAndListenersByKey() {
        assertThat(app.get("health/scheduling").at("/details/silent").findValuesAsText("name"))
                .containsExactly("digest");
        assertThat(app.get("prometheus").body())
                .contains("scheduling_task_runs_seconds_count{outcome=\"failure\",task=\"digest\"} 5")
                .doesNotContain("globex");
        assertThat(app.context().getBean(Heard.class).methods("digest.globex")).containsOnlyOnce("silent");
    }

    static class Digests {

        @KeyedTask("digest")
        void send(String tenant) {
            if (tenant.equals("globex")) {
                throw new IllegalStateException("no address");
            }
        }
    }
}
