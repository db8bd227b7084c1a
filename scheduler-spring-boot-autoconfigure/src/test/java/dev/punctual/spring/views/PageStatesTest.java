package dev.punctual.spring.views;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.CurrentFire;
import dev.punctual.VirtualTime;
import dev.punctual.spring.KeyedSchedules;
import dev.punctual.spring.views.App.Stack;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.openqa.selenium.Keys;

/** The page as an application fills, grows and goes away. */
@Tag("browser")
class PageStatesTest {

    private static final String[] WITH_FORECAST = {
        "management.endpoints.web.exposure.include=*",
        "scheduling.tasks.heartbeat.send.expected-duration=1s",
        "scheduling.tasks.report.build.expected-duration=5m"
    };

    @RegisterExtension
    static final Browser browser = Browser.chromium();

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

        browser.awaitText(".lead", notice -> notice.contains("The application does not answer", "from 02:01:02"));
        assertThat(browser.texts("#connection")).containsExactly("Disconnected");
        assertThat(browser.texts("#lanes a")).hasSize(3);
    }

    @Test
    void withoutTheSchedulingEndpointItNamesTheSetting() {
        try (App app = App.shop(Stack.MVC, "management.endpoints.web.exposure.include=schedulingui")) {
            browser.open(app.address("/actuator/schedulingui"));

            browser.awaitText(".lead", notice -> notice.contains("management.endpoints.web.exposure.include"));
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

            browser.reload();
            assertThat(browser.texts("#position")).singleElement().asString().startsWith("21–40");
            browser.awaitText(
                    "#headline",
                    summary ->
                            summary.contains("invoices.export failed at 01:59:02", "heartbeat.send missed 60 fires"));

            browser.find("#search").sendKeys("00996");
            browser.click("#ranges [value='21600000']");
            browser.awaitText("#rows a", names -> names.isEqualTo("tenant-00996"));
            browser.reload();
            assertThat(browser.place()).isEqualTo("#search=00996&range=6h");
            assertThat(browser.texts("#rows a, #ranges [aria-pressed=true]")).containsExactly("6 h", "tenant-00996");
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
            assertThat(browser.texts("h2")).containsExactly("You are looking at a what-if with 2 threads");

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
    void aRestartWithOtherSettingsRenewsTheForecast() {
        String port;
        try (App app = App.shop(Stack.MVC, WITH_FORECAST)) {
            port = "server.port=" + app.address("/").getPort();
            browser.open(app);
            browser.awaitText("#verdict", verdict -> verdict.startsWith("60 fires will be missed"));
        }
        browser.awaitText("h2", headline -> headline.isEqualTo("The application does not answer"));

        try (App app = App.shop(Stack.MVC, withForecast(port, "scheduling.pool.size=2"))) {
            assertThat(port).endsWith("=" + app.address("/").getPort());
            browser.awaitLive();
            assertThat(browser.texts("#verdict")).noneMatch(verdict -> verdict.contains("60 fires"));
            browser.awaitText("h2", headline -> headline.isEqualTo("All is well"));
            assertThat(browser.find("#pool-size").getDomProperty("value")).isEqualTo("2");
        }
    }

    @Test
    void aLossForecastOnAnotherPageOrARefusedForecastIsNotTakenForGoodNews() {
        try (App app = App.shop(Stack.MVC, WITH_FORECAST)) {
            for (int index = 0; index < 20; index++) {
                app.named("a-" + index).schedule(() -> {}, Shop.at("12:00:02"));
            }
            browser.open(app);
            assertThat(browser.texts("#rows a")).doesNotContain(Shop.HEARTBEAT);
            browser.awaitText("h2", headline -> headline.isEqualTo("heartbeat.send is forecast to miss 60 fires"));

            browser.evaluate("horizon.options[0].value = '400d'");
            browser.find("#horizon").sendKeys(Keys.HOME);

            browser.awaitText(".lead", lead -> lead.contains("There is no forecast", "366"));
        }
    }

    @Test
    void aForecastOrAReadingThatNeverComesIsSaid() {
        try (App app = App.start(Stack.MVC, List.of(VirtualClock.class), WITH_FORECAST[0])) {
            app.addTenants(1);
            browser.open(app);
            browser.awaitText("h2", headline -> headline.isEqualTo("All is well"));

            neverAnswer("schedulingforecast");
            app.time().advance(Duration.ofMinutes(6));
            browser.awaitText(".lead", lead -> lead.contains("The forecast is out of date", "made at 01:58:00"));

            neverAnswer("scheduling");
            browser.evaluate("const now = performance.now.bind(performance); performance.now = () => now() + 8000");
            browser.awaitText(".lead", lead -> lead.contains("has not answered lately", "from 02:04:00"));
        }
    }

    @Test
    void noFindingAmongSomeOfTheKeysIsNotAllIsWell() {
        try (App app = App.start(Stack.MVC, List.of(VirtualClock.class, PageKindsTest.Digests.class))) {
            app.named("blocker").schedule(PageStatesTest::workForSixMinutes, Shop.OPENING);
            KeyedSchedules schedules = app.context().getBean(KeyedSchedules.class);
            for (int order = 0; order < 1_001; order++) {
                schedules.putOnce("digest", "order-" + order, Shop.OPENING.plusSeconds(1));
            }
            app.time().advance(Duration.ofSeconds(30));

            browser.open(app);

            assertThat(browser.texts("#headline-title")).containsExactly("Not every key could be checked");
        }
    }

    private static void neverAnswer(String endpoint) {
        browser.evaluate("""
                const [real, endpoint] = [fetch, arguments[0]];
                fetch = (url, options) => (url.pathname.endsWith(endpoint) ? new Promise(() => {}) : real(url, options));
                """, endpoint);
    }

    @Test
    void aPoolThatGrowsIsDescribedInWords() {
        try (App app = App.shop(Stack.MVC, withForecast("scheduling.pool.max-size=10000"))) {
            browser.open(app);

            browser.awaitText("#threads-word", words -> words.isEqualTo("a pool that grows as needed:"));
            assertThat(browser.texts("#stepper")).isEmpty();
            assertThat(browser.texts("body").get(0)).doesNotContain("10000", "10,000", "∞");

            browser.click("#fixed-pool");
            browser.awaitText("h2", headline -> headline.isEqualTo("You are looking at a what-if with 2 threads"));
        }
    }

    @Test
    void aRunOnADedicatedThreadIsNotBlamedForAMissOrAWait() {
        try (App app = App.shop(Stack.MVC, "scheduling.tasks.backup.dedicated-thread=true")) {
            app.named("backup").schedule(PageStatesTest::workForSixMinutes, Shop.at("01:59:10"));
            app.time().advanceTo(Shop.AFTER_THE_REPORT);
            browser.open(app);
            assertThat(browser.texts(".success-run text")).contains("ran 6 min");

            for (String mark : List.of(".miss .band", ".wait .target")) {
                browser.pointAt(mark);
                browser.awaitText(
                        ".chosen, .culprit", lit -> lit.contains(mark.contains("miss") ? "60 missed" : "waited"));
                assertThat(browser.texts(".culprit")).containsExactly("ran 5 min");
            }
        }
    }

    @Test
    void aOneTimeTaskThatFailedIsListedFirstAndItsErrorCanBeRead() {
        String longMessage = "The ledger is out of balance. ".repeat(20) + "THE END";
        try (App app = App.start(Stack.MVC, List.of(VirtualClock.class))) {
            app.addTenants(2);
            app.named("upgrade")
                    .schedule(
                            () -> {
                                throw new IllegalStateException(longMessage, new IOException("<b>disk</b> is full"));
                            },
                            Shop.OPENING.plusSeconds(1));
            app.time().advance(Duration.ofSeconds(5));
            browser.open(app);
            assertThat(browser.texts("#rows a")).startsWith("upgrade");
            assertThat(browser.texts("#headline-title")).containsExactly("upgrade failed at 01:58:01");

            browser.click("#headline-cause a");

            browser.awaitText(
                    "#panel-error",
                    error -> error.contains(
                            longMessage,
                            "Caused by java.io.IOException",
                            "<b>disk</b> is full",
                            "PageStatesTest.java"));
            assertThat(browser.overflows()).isEmpty();
        }
    }

    @Test
    void aFixedDelayTaskThatHangsIsNotWell() {
        try (App app =
                App.start(Stack.MVC, List.of(VirtualClock.class), "scheduling.tasks.sync.expected-duration=2s")) {
            app.named("sync").scheduleWithFixedDelay(PageStatesTest::workForSixMinutes, Duration.ofMinutes(1));
            app.time().advance(Duration.ofMinutes(5));

            browser.open(app, "#range=1h");

            assertThat(browser.texts("#headline-title, #coverage"))
                    .containsExactly(
                            "sync has been running for 5 min",
                            "The application started at 01:58:00, and keeps no earlier record.");
        }
    }

    @Test
    void aTaskBeyondThePageThatHasRecoveredHangsOrIsPausedIsInTheSummary() {
        try (App app = App.start(Stack.MVC, List.of(VirtualClock.class), "scheduling.pool.size=2")) {
            app.addTenants(57);
            app.named("x-flaky")
                    .scheduleWithFixedDelay(
                            () -> {
                                if (CurrentFire.get().due().isBefore(Shop.at("02:01:00"))) {
                                    CurrentFire.get().fail("No route");
                                }
                            },
                            Duration.ofMinutes(1));
            app.named("y-hangs").schedule(PageStatesTest::workForSixMinutes, Shop.at("02:08:30"));
            app.time().advanceTo(Shop.at("02:10:00"));
            app.control().pause("tenant-00056");
            browser.open(app);

            assertThat(browser.texts("#rows a")).doesNotContain("x-flaky", "y-hangs");
            assertThat(browser.texts("#headline-title, #findings b"))
                    .containsExactly(
                            "y-hangs has been running for 1 min 30 s",
                            "x-flaky had 3 failed runs from 01:58:00 to 02:00:00.",
                            "tenant-00056 is paused.");
            browser.awaitText("#findings", findings -> findings.contains("It has succeeded since"));

            List<String> lanes = browser.texts("#lanes a");
            app.control().pause("tenant-00007");
            browser.awaitText("#findings", findings -> findings.contains("(and 1 more)"));
            assertThat(browser.texts("#lanes a")).isEqualTo(lanes);
            browser.click("#all-findings summary");
            assertThat(browser.texts("#findings-list li")).hasSize(4);
        }
    }

    @Test
    void anInterruptThatIsIgnoredIsSaidWithTheStack() {
        try (App app = App.start(Stack.MVC, List.of(VirtualClock.class))) {
            app.named("deaf")
                    .schedule(
                            () -> {
                                workForSixMinutes();
                                Thread.interrupted();
                                workForSixMinutes();
                            },
                            Shop.OPENING);
            app.time().advance(Duration.ofSeconds(1));
            app.control().interrupt("deaf");
            app.time().advance(Duration.ofSeconds(3));
            browser.open(app, "#task=deaf");

            assertThat(browser.texts("#headline-title")).containsExactly("deaf has ignored its interrupt");
            browser.awaitText(
                    "#panel-running",
                    run -> run.contains("It has ignored the interrupt of 01:58:01", "workForSixMinutes"));
        }
    }

    @Test
    void theHourThatComesTwiceHasItsOffsetsAndTheAddressMayHaveOne() {
        try (App app = App.start(Stack.MVC, List.of(VirtualClock.class))) {
            app.time().advanceTo(Instant.parse("2030-10-27T00:00:00Z"));
            app.named("hourly")
                    .scheduleAtFixedRate(() -> {}, Instant.parse("2030-10-27T00:30:00Z"), Duration.ofHours(1));
            app.time().advanceTo(Instant.parse("2030-10-27T03:00:00Z"));
            browser.inZone("Europe/Berlin");
            browser.open(app, "#task=hourly&range=1h&to=2030-10-27T02:45:00+01:00");

            assertThat(browser.texts("#period")).containsExactly("02:45 +02:00 to 02:45 +01:00");
            assertThat(browser.texts("#panel-runs small"))
                    .containsExactly("03:30:00", "02:30:00 +01:00", "02:30:00 +02:00");
        }
    }

    private static String[] withForecast(String... properties) {
        List<String> all = new ArrayList<>(List.of(WITH_FORECAST));
        all.addAll(List.of(properties));
        return all.toArray(String[]::new);
    }

    private static void workForSixMinutes() {
        try {
            VirtualTime.sleep(Duration.ofMinutes(6));
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
        }
    }
}
