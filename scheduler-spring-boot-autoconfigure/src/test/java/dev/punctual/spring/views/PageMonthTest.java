package dev.punctual.spring.views;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.CurrentFire;
import dev.punctual.spring.KeyedSchedules;
import dev.punctual.spring.KeyedTask;
import dev.punctual.spring.TaskStatus;
import dev.punctual.spring.internal.cluster.claim.PlayedNights;
import dev.punctual.spring.internal.cluster.claim.PlayedNights.Night;
import dev.punctual.spring.internal.cluster.claim.Server;
import dev.punctual.spring.views.App.Stack;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.openqa.selenium.Keys;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** A month of nights with 60 tasks and 3,000 keys, on PostgreSQL with two replicas and behind a login. */
@Tag("browser")
@Tag("databases")
class PageMonthTest {

    @RegisterExtension
    static final Browser browser = Browser.chromium();

    private static final String BILLING = "tenant.billing";
    private static final String EXPORT = "warehouse.export";
    private static final String SYNC = "stock.sync";
    private static final String PRICES = "prices.load";
    private static final String NOTE = "billed <b>963</b> of 1000";
    private static final Duration DAY = Duration.ofDays(1);

    /** Ten hours ago, so that no fire comes due during the test. */
    private static Instant lastNight;

    private static final Semaphore END_OF_BILLING = new Semaphore(0);
    private static App east;
    private static App west;

    @BeforeAll
    static void playTheMonth() {
        lastNight = Instant.now().truncatedTo(ChronoUnit.HOURS).minus(Duration.ofHours(10));
        String url = Server.POSTGRESQL.newSchema();
        east = replica(url);
        west = replica(url);
        Stream.of("acme", "tenant-")
                .forEach(key ->
                        east.context().getBean(KeyedSchedules.class).putCron("digest", key, nightly("45"), "UTC"));

        PlayedNights nights = new PlayedNights(new JdbcTemplate(east.context().getBean(DataSource.class)));
        Night quiet = new Night(Duration.ofMillis(20), Duration.ofSeconds(4), null, null);
        IntStream.range(0, 56).forEach(index -> nights.play(reportName(index), EXPORT, due -> quiet));
        nights.play(
                BILLING,
                EXPORT,
                due -> new Night(
                        Duration.ZERO,
                        Duration.ofSeconds(40),
                        NOTE,
                        nightsAgo(due) == 3 || nightsAgo(due) == 17 ? "37 cards were declined" : null));
        // Each earlier night's blockage was worse than the last one.
        nights.play(EXPORT, EXPORT, due -> new Night(Duration.ZERO, blockage(due), null, null));
        nights.play(
                SYNC,
                EXPORT,
                due -> due.getEpochSecond() % 3600 == 0
                        ? new Night(blockage(due), Duration.ofSeconds(1), null, null)
                        : quiet);
        Instant crash = lastNight.minus(Duration.ofDays(2)).plus(Duration.ofMinutes(46));
        nights.play(
                PRICES,
                EXPORT,
                due -> due.equals(crash)
                        ? new Night(Duration.ZERO, Duration.ofSeconds(200), null, Night.CRASH)
                        : quiet);
        nights.play("digest/acme", EXPORT, due -> quiet);
        nights.play("digest/tenant-", EXPORT, due -> quiet);
        nights.copy("digest/tenant-", 2_998);
    }

    @AfterAll
    static void stop() {
        END_OF_BILLING.release(100);
        west.close();
        east.close();
    }

    @Test
    void theMorningNamesLastNightsBlockerWhoseOwnViewSaysWhomItHeldUp() throws IOException {
        signIn("#range=24h");
        browser.awaitText(
                ".lead",
                lead -> lead.contains("stock.sync missed 10 fires", "warehouse.export left no", "That is over."));
        assertThat(browser.texts("#lanes a")).contains(EXPORT, SYNC).doesNotHaveDuplicates();
        assertThat(browser.texts("#lanes a")).anyMatch(name -> name.endsWith("region-10"));
        browser.photograph("month-morning");

        browser.click("#ranges [value='2592000000']");
        browser.awaitText("#findings", findings -> findings.contains("tenant.billing had 2 failed runs", "37 cards"));
        browser.photograph("month-30d");

        browser.click("#lanes [data-name='warehouse.export'] a");
        assertThat(browser.texts("#headline-title").get(0)).doesNotStartWith(SYNC);
        browser.awaitText("#headline-title", title -> title.startsWith("warehouse.export held up stock.sync"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"#", "?"})
    void aLinkOpensItsTaskThroughTheLoginAndTheRunLogFiltersFailures(String separator) throws IOException {
        signIn(separator + "task=" + BILLING);
        browser.awaitText("#task-name", name -> name.isEqualTo(BILLING));
        browser.awaitText("#panel-runs", runs -> runs.contains("1–10 of 3", NOTE));

        browser.click("#panel-runs [data-name='Failed']");
        browser.awaitText("#panel-runs", runs -> runs.contains("1–2 of 2", "37 cards were declined"));
        assertThat(browser.texts("b")).doesNotContain("963");
        browser.photograph("month-runs");
    }

    @Test
    void aRunShowsItsProgressItsGroupAndWhoAskedOnAPhone() throws IOException {
        browser.emulate(Browser.PHONE, "dark");
        signIn("?task=" + BILLING);
        browser.press("Run " + BILLING);
        browser.confirm("tenant.billing will run as soon as it can.");
        try {
            browser.awaitText(
                    "#panel-running",
                    run -> run.contains("400 of 1,000", "requested by operator over HTTP", "<i>charging</i>"));
            assertThat(browser.find("#panel-running progress").getDomProperty("position"))
                    .isEqualTo("0.4");
            assertThat(browser.overflows()).isEmpty();
            browser.photograph("month-phone-run");

            browser.open(east, "#search=billing");
            browser.awaitText("#rows", rows -> rows.contains("Running, 400 of 1,000"));
            browser.click("#fleet > summary");
            browser.awaitText("#fleet", fleet -> fleet.contains("2 replicas and 1 group", "Held by tenant.billing"));
            assertThat(browser.overflows()).isEmpty();
            browser.photograph("month-phone-fleet");
        } finally {
            END_OF_BILLING.release();
        }
        Browser.eventually(
                () -> assertThat(west.control().details(BILLING).running()).isEmpty());
    }

    @Test
    void everythingIsPausedUnderABannerAndAReplicaIsDrained() throws IOException {
        signIn("");
        browser.press("Pause everything");
        browser.type("database <b>upgrade</b>");
        browser.confirm("Everything is paused.");
        browser.awaitText(
                ".banner",
                banner -> banner.contains("Everything is paused", "by operator over HTTP", "database <b>upgrade</b>"));
        Browser.eventually(() -> assertThat(west.control().status(SYNC).state()).isEqualTo(TaskStatus.State.PAUSED));

        browser.click("#fleet summary");
        browser.press("Drain this replica");
        browser.click("#confirm");
        browser.awaitText(".banner", banners -> banners.contains("This replica is draining", "It is idle"));
        browser.photograph("month-maintenance");

        browser.press("Undrain this replica");
        browser.awaitText(".banner", banners -> banners.doesNotContain("draining"));
        browser.press("Resume everything");
        browser.awaitText(".banner", banners -> banners.isEmpty());
    }

    @Test
    void onePausedKeyAmongThousandsIsInTheSummary() {
        west.control().pause("digest.tenant-2998", "unpaid", null);
        signIn("");
        browser.awaitText("#headline", summary -> summary.contains("digest.tenant-2998 is paused", "unpaid"));
        west.control().resume("digest.tenant-2998");
    }

    @Test
    void firesLostInATakeoverHaveTheirTrueCauseAndTheRepeatItsDueInstant() {
        signIn("?task=" + PRICES + "&range=7d");

        browser.awaitText(
                "#headline",
                summary -> summary.contains("prices.load missed 2 fires", "died in a run, and its claim had to lapse"));
        browser.awaitText("#panel-runs", runs -> runs.containsPattern(":49:20, due .*:4[67]:00"));
    }

    private static void signIn(String place) {
        browser.open(east.address("/actuator/schedulingui" + place));
        browser.find("#username").sendKeys(Logins.USER, Keys.TAB, Logins.PASSWORD, Keys.ENTER);
        browser.awaitLive();
    }

    private static App replica(String url) {
        Map<String, String> minutes = new HashMap<>(Map.of(EXPORT, "0", SYNC, "0-45", BILLING, "55", PRICES, "46-49"));
        IntStream.range(0, 56).forEach(index -> minutes.put(reportName(index), "50"));
        List<String> settings = new ArrayList<>(List.of(
                App.WRITES_OPEN,
                "database=" + url,
                "spring.application.name=shop",
                "scheduling.cluster.initialize-schema=always",
                "scheduling.defaults.scope=cluster",
                "scheduling.defaults.zone=UTC",
                "scheduling.tasks.tenant.billing.group=ledger"));
        minutes.forEach((name, minute) -> settings.add("scheduling.tasks." + name + ".cron=" + nightly(minute)));
        App app = App.start(
                Stack.MVC, List.of(Beans.class, Logins.TokenInSession.class), settings.toArray(String[]::new));
        minutes.keySet().forEach(name -> app.named(name).scheduleAtFixedRate(PageMonthTest::work, DAY));
        return app;
    }

    /** Only billing is ever run. */
    private static void work() {
        CurrentFire.get().note("<i>charging</i>");
        CurrentFire.get().progress(400, 1000);
        END_OF_BILLING.acquireUninterruptibly();
    }

    private static String reportName(int index) {
        return "reports.nightlyConsolidationOfRevenue.region-" + index;
    }

    private static String nightly(String minutes) {
        return "0 " + minutes + " " + lastNight.atOffset(ZoneOffset.UTC).getHour() + " * * *";
    }

    private static long nightsAgo(Instant due) {
        return Duration.between(due.truncatedTo(ChronoUnit.HOURS), lastNight).dividedBy(DAY);
    }

    private static Duration blockage(Instant due) {
        return Duration.ofMinutes(10 + nightsAgo(due)).plusSeconds(20);
    }

    static class Beans {

        @Bean
        static DataSource dataSource(@Value("${database}") String url) {
            return new DriverManagerDataSource(url);
        }

        @KeyedTask("digest")
        void send(String key) {}
    }
}
