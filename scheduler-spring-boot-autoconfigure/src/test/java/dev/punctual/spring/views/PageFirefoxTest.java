package dev.punctual.spring.views;

import static dev.punctual.spring.views.Shop.EXPORT;

import java.io.IOException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.openqa.selenium.Keys;

/** The main paths of the morning after, in a second browser. */
@Tag("browser")
class PageFirefoxTest {

    @RegisterExtension
    static final Browser browser = Browser.firefox();

    @Test
    void theWorstStretchIsFoundAndItsTaskSteered() throws IOException {
        try (App app = PageNight.untilMorning(App.WRITES_OPEN, "management.endpoints.web.exposure.include=*")) {
            browser.open(app);
            browser.awaitText(
                    "h2", headline -> headline.isEqualTo("heartbeat.send missed 60 fires from 02:00:30 to 02:30:00"));
            browser.awaitText("#verdict", verdict -> verdict.contains("will be missed"));
            browser.photograph("firefox");

            browser.click("#headline-cause a");
            browser.awaitText("#period", period -> period.isNotEmpty());
            browser.pointAt(".miss .band");
            browser.awaitText(".culprit", culprit -> culprit.isEqualTo("ran 30 min 20 s"));

            browser.click("#rows [data-name='invoices.export'] a");
            browser.awaitText("#panel-error", error -> error.contains("Connection reset", "PageNight.export"));

            browser.press("Reschedule " + EXPORT);
            browser.find("[name=value]").clear();
            browser.find("[name=value]").sendKeys("0 0 9 * * *");
            browser.awaitText("#preview li", fires -> fires.contains("31 Mar 2030, 09:00:00"));
            browser.confirm("invoices.export has its new schedule.");

            browser.press("Pause " + EXPORT);
            browser.type("audit", Keys.ENTER);
            browser.awaitText("#panel-facts", facts -> facts.contains("cron 0 0 9 * * *", "“audit”"));

            browser.open(app, "#task=heartbeat.send");
            browser.press("Replay the fires from 02:00:30");
            browser.confirm("heartbeat.send will replay those fires.");
        }
    }
}
