package dev.punctual.spring.views;

import static dev.punctual.spring.views.Shop.EXPORT;
import static dev.punctual.spring.views.Shop.HEARTBEAT;
import static dev.punctual.spring.views.Shop.REPORT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.spring.TaskDetails;
import dev.punctual.spring.views.App.Stack;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.openqa.selenium.Keys;

/** Each action, taken from the page and checked at the endpoint. */
@Tag("browser")
class PageActionsTest {

    @RegisterExtension
    static final Browser browser = Browser.chromium();

    private final App app = App.shop(Stack.MVC, App.WRITES_OPEN);

    @AfterEach
    void stop() {
        app.close();
    }

    @Test
    void doubleClicksActOnceAndRowsHoldStillUnderThePointer() {
        browser.open(app);
        assertThat(browser.texts("#rows a")).containsExactly(HEARTBEAT, EXPORT, REPORT);
        browser.doubleClick("[aria-label='Run report.build']");
        browser.doubleClick("#confirm");
        browser.awaitText("#toast", toast -> toast.isEqualTo("report.build will run as soon as it can."));

        browser.doubleClick("[aria-label='Pause invoices.export']");
        browser.confirm("invoices.export is paused.");
        browser.awaitText("#rows a", names -> names.startsWith(EXPORT));
        List<Long> button = browser.centreOf("[aria-label='Resume invoices.export']");
        browser.doubleClick("[aria-label='Resume invoices.export']");

        assertThat(browser.centreOf("[aria-label='Pause invoices.export']")).isEqualTo(button);
        assertThat(browser.texts("dialog")).isEmpty();
        assertThat(actionsOn(REPORT)).containsExactly("run");
        assertThat(actionsOn(EXPORT)).containsExactly("pause", "resume");
        assertThat(actionsOn(HEARTBEAT)).isEmpty();

        browser.pointAt("h1");
        browser.awaitText("#rows a", names -> names.startsWith(HEARTBEAT));
    }

    @Test
    void aTaskPausedDuringItsRunReadsAsPausedWithTheReason() {
        app.time().advanceTo(Shop.DURING_THE_REPORT);
        browser.open(app);

        browser.find("[aria-label='Pause report.build']").sendKeys(Keys.ENTER);
        browser.type("<b>disk</b> swap", Keys.TAB, Keys.ARROW_DOWN, Keys.TAB, Keys.TAB, Keys.ENTER);

        browser.awaitText("#rows [data-name='report.build'] .chip", state -> state.isEqualTo("paused, still running"));
        browser.open(app, "#task=report.build");
        browser.awaitText(
                "#panel-facts",
                facts -> facts.contains("Paused over HTTP at 02:01:02, until 02:16:02: “<b>disk</b> swap”"));
        browser.awaitText("#panel-actions", actions -> actions.contains("pause", "disk", "02:01:02, over HTTP"));
    }

    @Test
    void aRunShowsWhereItIsAndIsInterruptedOnlyOnceConfirmed() {
        app.time().advanceTo(Shop.DURING_THE_REPORT);
        browser.open(app, "#task=report.build");
        browser.awaitText("#panel-running", run -> run.contains("Since 02:00:00", "in thread", "Shop.report"));

        browser.press("Interrupt " + REPORT);
        browser.type(Keys.ESCAPE);
        assertThat(browser.texts("dialog")).isEmpty();
        assertThat(actionsOn(REPORT)).isEmpty();

        browser.press("Interrupt " + REPORT);
        browser.confirm("report.build was told to stop.");
        app.time().advance(Duration.ofSeconds(1));
        browser.awaitText("#panel-runs", runs -> runs.contains("Failed in 1 min 2 s"));
    }

    @Test
    void aStretchOfMissesIsReplayed() {
        app.time().advanceTo(Shop.AFTER_THE_REPORT);
        browser.open(app, "#task=heartbeat.send");

        browser.press("Replay the fires from 02:00:05");
        browser.awaitText("#dialog-question", question -> question.startsWith("The stretch has 60 fires."));
        browser.confirm("heartbeat.send will replay those fires.");

        app.time().advance(Duration.ofMinutes(3));
        assertThat(app.get("scheduling/" + HEARTBEAT).text("/manualRuns")).isEqualTo("60");
    }

    @Test
    void aNewScheduleIsPreviewedThenAppliedThenReset() throws IOException {
        browser.open(app, "#task=report.build");
        browser.press("Reschedule " + REPORT);

        browser.type(Keys.END, " *");
        browser.awaitText("#preview[data-tone='bad']", refusal -> refusal.contains("0 0 2 * * * *"));
        assertThat(browser.find("#confirm").isEnabled()).isFalse();

        browser.find("[name=value]").sendKeys(Keys.chord(Keys.CONTROL, "a"), "0 30 4 * * MON");
        browser.awaitText("#preview li", fires -> fires.matches("(?s)Mon,? 21 Jan 2030, 04:30:00\nMon,? 28 Jan.*"));
        browser.photograph("preview");
        assertThat(actionsOn(REPORT)).isEmpty();

        browser.confirm("report.build has its new schedule.");
        assertThat(app.get("scheduling/" + REPORT).text("/schedule")).isEqualTo("cron 0 30 4 * * MON Europe/London");

        browser.press("Reset " + REPORT);
        browser.confirm("report.build is back on its declared schedule.");
        assertThat(app.get("scheduling/" + REPORT).text("/schedule")).isEqualTo("cron 0 0 2 * * * Europe/London");
    }

    private List<String> actionsOn(String task) {
        return app.get("scheduling/" + task).at("/actions").findValuesAsText("action");
    }

    @Test
    void datesAreGivenInTheFormAndShownInWords() {
        browser.open(app, "#task=report.build");
        browser.press("Reschedule " + REPORT);
        browser.find("dialog summary").click();
        browser.find("[name=starts]").sendKeys("2030-02-01");
        browser.find("[name=every]").sendKeys("14");
        browser.awaitText("#preview-fires", fires -> fires.contains("15 Feb").doesNotContain("14 Feb"));
        browser.confirm("report.build has its new schedule.");

        browser.awaitText(
                "#panel-facts",
                facts -> facts.contains("cron 0 0 2 * * *, every 14th fire, from 2030-02-01", "Europe/London"));
    }

    @Test
    void aTaskThatDoesNotFireKeepsTheActionsThatBringItBack() {
        app.post(REPORT, "{'action': 'reschedule', 'ends': '2029-12-31'}");
        browser.open(app, "#task=report.build");
        assertThat(browser.texts("#task-buttons button")).containsExactly("Reschedule", "Reset");
        browser.press("Reset " + REPORT);
        browser.confirm("report.build is back on its declared schedule.");

        try (App byHand = App.shop(Stack.MVC, App.WRITES_OPEN, "scheduling.tasks.report.build.cron=-")) {
            browser.open(byHand, "#task=report.build");
            assertThat(browser.texts("#task-buttons button")).containsExactly("Run", "Reschedule");
            browser.press("Run " + REPORT);
            browser.confirm("report.build will run as soon as it can.");
        }
    }

    @Test
    void oneFireIsPickedFromThoseThatThereWere() throws IOException {
        app.time().advanceTo(Shop.AFTER_THE_REPORT);
        browser.open(app, "#task=heartbeat.send");
        browser.press("Replay " + HEARTBEAT);
        browser.awaitText("[name=fires]", fires -> fires.contains("All 60, 02:00:05 to 02:05:00"));

        browser.evaluate(
                "const field = document.querySelector('[name=from]'); field.value = '2030-01-15T02:03:02'; field.dispatchEvent(new Event('change'))");
        browser.awaitText("[name=fires]", fires -> fires.contains("02:03:05", "All 10 of these"));
        browser.photograph("replay");
        browser.confirm("heartbeat.send will replay those fires.");

        assertThat(app.control().details(HEARTBEAT).actions())
                .extracting(TaskDetails.Action::detail)
                .containsExactly("2030-01-15T02:03:05Z");
    }

    @Test
    void anothersPauseIsShownBeforeItIsReplaced() {
        browser.open(app);
        browser.press("Pause " + REPORT);
        app.control().pause(REPORT, "audit", Shop.at("09:00:00"));
        browser.type("mine", Keys.ENTER);

        browser.awaitText("#refusal", refusal -> refusal.contains("from code", "until 09:00:00", "audit"));
        assertThat(actionsOn(REPORT)).containsExactly("pause");
        browser.confirm("report.build is paused.");
        assertThat(app.control().details(REPORT).paused().orElseThrow().reason())
                .isEqualTo("mine");
    }

    @Test
    void aRowThatIsHeldUnderThePointerStaysFreshAfterItHasLeftThePage() {
        app.addTenants(30);
        app.control().pause("tenant-00029");
        browser.open(app);

        browser.press("Resume tenant-00029");

        browser.awaitText("#rows [data-name='tenant-00029'] .chip", state -> state.isEqualTo("scheduled"));
    }
}
