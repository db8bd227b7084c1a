package dev.punctual.spring.views;

import static dev.punctual.spring.views.Shop.HEARTBEAT;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The morning after {@link PageNight}, in London. */
@Tag("browser")
class PageHistoryTest {

    @RegisterExtension
    static final Browser browser = Browser.chromium();

    private static final String WORST = "heartbeat.send missed 60 fires from 03:00:30 to 03:30:00";

    private static App app;

    @BeforeAll
    static void playTheNight() {
        app = PageNight.untilMorning(App.WRITES_OPEN, "spring.application.name=shop");
    }

    @BeforeEach
    void inLondon() {
        browser.inZone("Europe/London");
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    @Test
    void theSummaryNamesTheWorstStretchAndAClickZoomsToItsBlocker() throws IOException {
        assertThat(app.get("scheduling/" + HEARTBEAT).at("/recentMisses").findValuesAsText("reason"))
                .hasSize(20)
                .containsOnly("overrun");
        browser.open(app);
        assertThat(browser.texts(".lead h2, .lead span"))
                .containsExactly(WORST, "Because report.build left no thread free. That is over.");
        assertThat(browser.texts(".bucket text"))
                .containsExactlyInAnyOrder("60 missed, blocked by report.build", "50 missed");
        browser.photograph("morning");

        browser.click("#headline-cause a");

        browser.awaitText(".miss text", label -> label.isEqualTo("60 missed, blocked by report.build"));
        browser.reload();
        browser.pointAt(".miss .band");
        browser.awaitText(".culprit", culprit -> culprit.isEqualTo("ran 30 min 20 s"));

        browser.click("#back-to-now");
        browser.awaitText("#ranges [aria-pressed=true]", range -> range.isEqualTo("6 h"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"6h", "24h", "30d"})
    void aWideRangeCountsAsTheEndpointDoes(String range) {
        JsonNode history =
                app.get("scheduling/" + HEARTBEAT + "?history=" + range).at("/history");
        long missed = sum(history, "starved") + sum(history, "overrun");

        browser.open(app, "#range=" + range);

        assertThat(missed).isEqualTo(60 + 25 * 2);
        assertThat(browser.texts("#lanes [data-name='heartbeat.send'] span"))
                .containsExactly(String.format(Locale.ROOT, "%,d started, 110 missed", sum(history, "started")));
        assertThat(browser.texts("#counted")).singleElement().asString().startsWith("The lanes count from");
        assertThat(browser.texts("#headline-title")).containsExactly(WORST);
    }

    @Test
    void aFailureThatHasPassedIsStillToldAndABucketExplainsItself() {
        browser.open(app, "#range=24h");
        browser.awaitText(
                "#findings",
                findings -> findings.contains("invoices.export had 1 failed run", "The export was refused"));

        browser.pointAt(".bucket .failed");

        browser.awaitText(
                "#tip",
                tip -> tip.contains("1 started, 1 failed", "30 Mar, 23:45 to 31 Mar, 00:00", "Longest run 12 s"));
    }

    @Test
    void aQuietRangeDoesNotHideTheNight() {
        browser.open(app, "#range=10m");

        assertThat(browser.texts("#headline-title")).containsExactly(WORST);
    }

    @Test
    void theAxisFollowsTheChangeToSummerTime() {
        browser.open(app, "#range=8h&to=2030-03-31T04:30:00Z");
        assertThat(browser.texts(".axis text")).containsSequence("23:30", "31 Mar", "00:30", "02:00", "02:30", "03:00");

        browser.open(app, "#range=7d");
        assertThat(browser.texts(".axis text"))
                .containsSequence("25 Mar", "26 Mar", "27 Mar", "28 Mar", "29 Mar", "30 Mar");
    }

    @ParameterizedTest
    @CsvSource({"1360, dark", "360, light", "360, dark"})
    void theNightAndATasksViewFitEachScreen(int width, String scheme) throws IOException {
        browser.emulate(width, scheme);

        for (String place : List.of("range=24h", "task=heartbeat.send")) {
            browser.open(app, "#" + place);
            browser.photograph(place.substring(0, 4) + "-" + width + "-" + scheme);
            assertThat(browser.overflows()).isEmpty();
            assertThat(browser.texts(".bucket text")).anyMatch(label -> label.startsWith("60 missed"));
        }
    }

    private static long sum(JsonNode history, String field) {
        return history.findValues(field).stream().mapToLong(JsonNode::asLong).sum();
    }
}
