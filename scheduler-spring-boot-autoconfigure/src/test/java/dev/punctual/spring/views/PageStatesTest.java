package dev.punctual.spring.views;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.doThrow;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import dev.punctual.internal.engine.NamedTask;
import dev.punctual.internal.rules.Fires;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.Run;
import dev.punctual.spring.internal.registration.EngineAccess;
import dev.punctual.spring.views.App.Stack;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The page as an application fills, grows and goes away. */
@Tag("browser")
class PageStatesTest {

    private static final String[] WITH_FORECAST = {
        "management.endpoints.web.exposure.include=*",
        "scheduling.tasks.heartbeat.send.expected-duration=1s",
        "scheduling.tasks.report.build.expected-duration=5m"
    };

    @RegisterExtension
    static final Browser browser = new Browser();

    @Test
    void anEmptyApplicationSaysSoUntilItHasATask() {
        try (App app = App.start(Stack.WEBFLUX, List.of(VirtualClock.class))) {
            browser.open(app);
            assertThat(browser.texts("h2")).containsExactly("No tasks yet");

            app.addTenants(1);
            browser.awaitText("h2", headline -> headline.isEqualTo("All is well"));
            assertThat(browser.texts("#rows button, #forecast")).isEmpty();
            assertThat(browser.texts("#read-only")).hasSize(1);
        }
    }

    @Test
    void aLostConnectionIsSaidAndTheLastReadingStays() {
        try (App app = App.shop(Stack.MVC)) {
            app.time().advanceTo(Shop.DURING_THE_REPORT);
            browser.open(app);
        }

        browser.awaitText("#outage", notice -> notice.contains("does not answer", "from 02:01:02"));
        assertThat(browser.texts("#connection")).containsExactly("Disconnected");
        assertThat(browser.texts("#lanes b")).hasSize(3);
    }

    @Test
    void withoutTheSchedulingEndpointItNamesTheSetting() {
        try (App app = App.shop(Stack.MVC, "management.endpoints.web.exposure.include=schedulingui")) {
            browser.open(app.address("/actuator/schedulingui"));

            browser.awaitText("#outage", notice -> notice.contains("management.endpoints.web.exposure.include"));
        }
    }

    @Test
    void aThousandTasksAreShownTwentyAtATimeWorstFirst() {
        try (App app = App.shop(Stack.MVC)) {
            app.addTenants(997);
            app.time().advanceTo(Shop.AFTER_THE_REPORT);
            browser.open(app);
            assertThat(browser.texts("#rows a")).hasSize(20).startsWith(Shop.EXPORT, Shop.HEARTBEAT);

            browser.press("Next page");
            browser.awaitText("#position", position -> position.startsWith("21–40 of 1,000"));

            browser.find("#search").sendKeys("00996");
            browser.awaitText("#rows a", names -> names.isEqualTo("tenant-00996"));
        }
    }

    @Test
    void itKeepsRunsThatTheServerHasLetGo() {
        try (App app = App.shop(Stack.MVC, "scheduling.tasks.invoices.export.enabled=false")) {
            browser.open(app);
            browser.find("#ranges [value='600000']").click();

            for (int runs : List.of(12, 22)) {
                app.time().advanceTo(Shop.OPENING.plusSeconds(5L * runs + 1));
                Browser.eventually(
                        () -> assertThat(browser.texts(".success-run")).hasSize(runs));
            }
        }
    }

    @Test
    void predictedMissesLieAheadOfNowAndAnotherPoolSizeCanBeTried() {
        try (App app = App.shop(Stack.WEBFLUX, WITH_FORECAST)) {
            browser.open(app);
            browser.find("#ranges [value='3600000']").click();
            browser.awaitText(".predicted text", label -> label.isEqualTo("60 will be missed"));
            browser.awaitText("#verdict", verdict -> verdict.startsWith("60 fires will be missed. With 2 threads"));
            assertThat(browser.texts("h2")).containsExactly("heartbeat.send is forecast to miss 60 fires");

            browser.press("Try one thread more");
            browser.awaitText("#verdict", verdict -> verdict.contains("no fire would be", "scheduling.pool.size=2"));
            assertThat(browser.texts(".predicted")).isEmpty();

            browser.find("#actual-pool").click();
            browser.awaitText(".predicted text", label -> label.isEqualTo("60 will be missed"));
        }
    }

    @Test
    void aRunInProgressIsBlamedForComingMissesOnlyUntilItsExpectedEnd() {
        try (App app = App.shop(Stack.MVC, WITH_FORECAST)) {
            app.time().advanceTo(Shop.DURING_THE_REPORT);
            browser.open(app);
            browser.awaitText(".predicted text", label -> label.isEqualTo("48 will be missed"));

            browser.pointAt(".predicted .band");

            browser.awaitText(".culprit", culprit -> culprit.isEqualTo("about 5 min"));
        }
    }

    @Test
    void aClusterTaskShowsWhichReplicaRanWhatAndWhyAWriteWasRefused() {
        try (App app = App.start(Stack.MVC, List.of(VirtualClock.class), App.WRITES_OPEN)) {
            NamedTask task = taskWith(run(40, Outcome.CRASHED, "<i>east"), run(20, Outcome.SUCCESS, "west"));
            doThrow(new IllegalStateException("The database is down"))
                    .when(task)
                    .run();
            app.context().getBean(EngineAccess.class).engine().adopt(task);
            browser.open(app);

            assertThat(browser.texts("#replicas span")).containsExactly("Awest", "B<i>east");
            assertThat(browser.texts(".run text:not(.inside)")).containsExactly("crashed on B", "A");
            assertThat(browser.texts("[data-label='Last run'] .note").get(0)).endsWith("on west");

            browser.press("Run billing");
            browser.awaitText("#toast", toast -> toast.isEqualTo("Could not run billing. The database is down"));
        }
    }

    private static Run run(int secondsAgo, Outcome outcome, String replica) {
        Instant start = Shop.OPENING.minusSeconds(secondsAgo);
        return new Run(start, start, ofSeconds(5), outcome, 1, false, replica);
    }

    private static NamedTask taskWith(Run... runs) {
        Fires fires = new Fires(runs.length, runs.length, Map.of(), 0, 0, false);
        NamedTask task = mock();
        when(task.name()).thenReturn("billing");
        when(task.counts()).thenReturn(new NamedTask.Counts(fires, 0, Duration.ZERO, Duration.ZERO));
        when(task.snapshot())
                .thenReturn(new TaskSnapshot(
                        "billing",
                        new Schedule.FixedRate(ofSeconds(20)),
                        false,
                        TaskSnapshot.State.SCHEDULED,
                        TaskSettings.DEFAULTS,
                        fires,
                        0,
                        0,
                        0,
                        List.of(),
                        null,
                        null,
                        null,
                        null,
                        null,
                        0,
                        List.of(runs),
                        List.of(),
                        List.of(),
                        null,
                        Shop.OPENING,
                        Duration.ZERO));
        return task;
    }
}
