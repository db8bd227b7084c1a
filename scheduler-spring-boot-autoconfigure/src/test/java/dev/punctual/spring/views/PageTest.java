package dev.punctual.spring.views;

import static dev.punctual.spring.views.Shop.EXPORT;
import static dev.punctual.spring.views.Shop.HEARTBEAT;
import static dev.punctual.spring.views.Shop.REPORT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.spring.views.App.Stack;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.openqa.selenium.Keys;

/** The page in Chromium, with time stopped just after the report has starved the heartbeat. */
@Tag("browser")
class PageTest {

    @RegisterExtension
    static final Browser browser = Browser.chromium();

    private static App app;

    @BeforeAll
    static void start() {
        app = App.shop(Stack.MVC, App.WRITES_OPEN, "spring.application.name=shop");
        app.time().advanceTo(Shop.AFTER_THE_REPORT);
    }

    @BeforeEach
    void open() {
        browser.open(app);
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    @Test
    void theStarvedHeartbeatIsLabelledBelowItsBlocker() {
        assertThat(browser.texts("#lanes a")).containsExactly(EXPORT, REPORT, HEARTBEAT);
        assertThat(browser.texts(".miss text")).containsExactly("60 missed, blocked by report.build");
        assertThat(browser.texts(".wait text")).containsExactly("waited 5 min");
        assertThat(browser.texts(".success-run text")).containsExactly("ran 5 min");
        assertThat(browser.texts(".failure-run text")).containsExactly("failed");
        assertThat(browser.texts(".shadows rect")).hasSize(1);
        assertThat(browser.texts(".fire")).hasSize(10);
    }

    @Test
    void pointingAtAMissGivesItsReasonAndLightsUpTheRunThatCausedIt() {
        browser.pointAt(".miss .band");

        browser.awaitText(
                "#tip",
                tip -> tip.contains("60 fires missed: starved", "report.build left no thread", "02:00:05 to 02:05:00"));
        assertThat(browser.texts(".culprit")).containsExactly("ran 5 min");

        browser.pointAt("h1");
        browser.awaitText("#tip, .culprit", tip -> tip.isEmpty());
    }

    @Test
    void theKeyboardReachesEachLaneAndStepsThroughItsMarks() {
        browser.find("#ranges button:last-child").sendKeys(Keys.TAB);
        browser.type(Keys.ARROW_DOWN, Keys.ARROW_DOWN, Keys.ARROW_LEFT);
        browser.awaitText("#tip", tip -> tip.startsWith("60 fires missed"));
        assertThat(browser.texts(".culprit")).containsExactly("ran 5 min");

        browser.type(Keys.ARROW_RIGHT);
        browser.awaitText("#tip", tip -> tip.contains("Succeeded after 1 s", "5 min after it was due"));

        browser.type(Keys.ESCAPE);
        browser.awaitText("#tip", tip -> tip.isEmpty());

        browser.type(Keys.ARROW_LEFT, Keys.ENTER);
        Browser.eventually(() -> assertThat(browser.place()).isEqualTo("#range=8m&to=2030-01-15T02:06:33Z"));

        browser.press("Earlier");
        browser.awaitText("#period", period -> period.isNotEmpty());
    }

    @Test
    void theTableIsWorstFirst() {
        assertThat(browser.texts("#rows a")).containsExactly(EXPORT, HEARTBEAT, REPORT);
        assertThat(browser.texts("#rows [data-name='heartbeat.send'] .note"))
                .contains("scheduled", "UTC", "02:05:25", "starved");
        assertThat(browser.texts("#rows [data-name='heartbeat.send'] .main"))
                .contains("cron */5 * * * * *", "Succeeded in 1 s", "60 of 88");
    }

    @Test
    void anExceptionsMessageStaysText() {
        browser.find("#lanes li").sendKeys(Keys.ARROW_LEFT);

        browser.awaitText("#tip", tip -> tip.contains(Shop.MARKUP));
        assertThat(browser.texts(".error .main")).contains(Shop.MARKUP);
        assertThat(browser.texts("#headline-cause span")).containsExactly("Its last error: " + Shop.MARKUP);
        assertThat(browser.texts("b")).doesNotContain("boom");
    }

    @Test
    void aSearchKeepsTheBlockersLaneAndSaysWhenNothingMatches() {
        browser.find("#search").sendKeys("HEART");
        browser.awaitText("#rows a", names -> names.isEqualTo(HEARTBEAT));
        assertThat(browser.texts("#lanes a")).containsExactly(REPORT, HEARTBEAT);

        browser.type("<i>&");
        browser.awaitText("h2", notice -> notice.isEqualTo("No task has “HEART<i>&” in its name"));
    }

    @Test
    void aFailureDoesNotHideTheWorstStretch() {
        assertThat(browser.texts("#headline-title")).containsExactly("invoices.export failed at 01:59:02");
        assertThat(browser.texts("#findings span"))
                .containsExactly(
                        "heartbeat.send missed 60 fires from 02:00:05 to 02:05:00."
                                + " Because report.build left no thread free. That is over.",
                        "report.build ran for 5 min from 02:00:00. The run has ended."
                                + " It took ten times its usual length or more, or it had none yet.");
    }

    @Test
    void aNameOpensTheTasksViewAndBackLeadsToTheList() {
        browser.click("#rows [data-name='heartbeat.send'] a");

        browser.awaitText("#task-name", name -> name.isEqualTo(HEARTBEAT));
        assertThat(browser.place()).isEqualTo("#task=heartbeat.send");
        assertThat(browser.texts("#lanes a")).containsExactly(REPORT, HEARTBEAT);
        assertThat(browser.texts("#panel-fires li"))
                .hasSize(10)
                .first()
                .asString()
                .contains("15 Jan 2030", "02:05:25");
        assertThat(browser.texts("#panel-stretches b")).containsExactly("60 starved, 02:00:05 to 02:05:00");
        browser.awaitText(
                "#panel-settings", settings -> settings.contains("misfire\nfire-once", "retry.max-attempts\n1"));
        browser.awaitText("#panel-runs", runs -> runs.contains("02:05:00, due 02:00:00"));
        browser.awaitText("#panel-facts", facts -> facts.contains("cron */5 * * * * *", "28 started, 60 missed"));
        assertThat(browser.texts("#durations circle")).hasSize(20);

        browser.click("#back");
        browser.awaitText("#rows a", names -> names.hasLineCount(3));
    }

    @Test
    void aLinkToATaskThatIsGoneSaysSoAndNonsenseInTheAddressIsIgnored() {
        browser.open(app, "#task=%3Ci%3Egone");
        assertThat(browser.texts("#headline-title")).containsExactly("No task is named “<i>gone”");

        browser.open(app, "#page=-3&range=soon&to=never");
        assertThat(browser.texts("#rows a")).hasSize(3);
    }

    @Test
    void onADarkPhoneNothingOverflowsAtAnyRange() {
        String light = browser.find("body").getCssValue("background-color");
        browser.emulate(Browser.PHONE, "dark");

        for (String place : List.of("#range=30d", "#range=6h", "#range=1m", "#task=invoices.export", "")) {
            browser.open(app, place);
            assertThat(browser.overflows()).as(place).isEmpty();
        }

        assertThat(browser.find("body").getCssValue("background-color")).isNotEqualTo(light);
        assertThat(browser.texts(".miss text")).singleElement().asString().startsWith("60 missed");
    }

    @Test
    void aFingerThatScrollsDoesNotHoldTheTimelineButATapDoes() {
        browser.emulate(Browser.PHONE, "light");
        browser.open(app);

        browser.touch(".miss .band", 0);
        browser.awaitText("#tip", tip -> tip.startsWith("60 fires missed"));

        browser.touch(".miss .band", 120);
        Browser.eventually(() ->
                assertThat(browser.<Boolean>evaluate("return scrollY > 0")).isTrue());
        assertThat(browser.texts(".timeline.held")).isEmpty();
    }
}
