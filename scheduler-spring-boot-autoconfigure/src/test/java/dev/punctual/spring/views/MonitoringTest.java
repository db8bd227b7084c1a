package dev.punctual.spring.views;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.punctual.spring.views.App.Stack;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.factory.config.YamlPropertiesFactoryBean;
import org.springframework.core.io.FileSystemResource;

/** Holds the alert rules and the dashboard in {@code docs/monitoring} to a real scrape. */
class MonitoringTest {

    private static final Path FOLDER = Path.of("..", "docs", "monitoring");
    private static final Pattern METRIC = Pattern.compile("scheduling_\\w+");
    private static final Pattern LABEL_MATCHER = Pattern.compile("(\\w+)(?:=~|!=|=)\"");
    private static final Pattern GROUPING = Pattern.compile("by \\(([^)]*)\\)");
    private static final Pattern FIXED_VALUE = Pattern.compile("(\\w+)!?=(\"[^\"]*\")");
    private static final Set<String> ADDED_BY_PROMETHEUS = Set.of("job", "instance");

    private static final String UNATTENDED = "scheduling_task_unattended";

    /** The shop's, and the meter that only a cluster has. */
    private static List<String> scrape;

    private static List<String> attended;

    @BeforeAll
    static void scrapeTheShop() {
        String histogram = "management.metrics.distribution.slo.scheduling.task.lateness=1m";
        try (App app = App.shop(Stack.MVC, histogram)) {
            app.time().advanceTo(Shop.AFTER_THE_REPORT);
            scrape = new ArrayList<>(app.get("prometheus").body().lines().toList());
        }
        try (Deployment cluster = new Deployment(1, "cluster")) {
            App only = cluster.get(0);
            attended = unattendedSamples(only);
            only.control().drain();
            Deployment.eventually(() -> assertThat(unattendedSamples(only)).isNotEqualTo(attended));
            scrape.addAll(unattendedSamples(only));
        }
    }

    @Test
    void onlyAClusterTaskHasTheUnattendedMeterWhichRisesOnceNoReplicaRunsIt() {
        assertThat(attended).containsExactly(UNATTENDED + "{task=\"shared.job\"} 0.0");
        assertThat(scrape)
                .filteredOn(line -> line.startsWith(UNATTENDED))
                .containsExactly(UNATTENDED + "{task=\"shared.job\"} 1.0");
    }

    @Test
    void theScrapeHasEveryMeterUnderItsPrometheusName() {
        assertThat(scrape)
                .contains(
                        "scheduling_queue_depth 3.0",
                        "scheduling_queue_overdue 0.0",
                        "scheduling_queue_lag_seconds 0.0",
                        "scheduling_cron_missed 60.0",
                        "scheduling_pool_size 1.0",
                        "scheduling_pool_active 0.0",
                        "scheduling_task_missed_total{reason=\"starved\",task=\"heartbeat.send\"} 60.0",
                        "scheduling_task_runs_seconds_count{outcome=\"failure\",task=\"invoices.export\"} 1",
                        "scheduling_task_lateness_seconds_sum{task=\"heartbeat.send\"} 300.0",
                        "scheduling_task_silence_seconds{task=\"report.build\"} 22.0",
                        "scheduling_task_silence_exceeded{task=\"report.build\"} 0.0",
                        "scheduling_task_blocking_seconds_total{task=\"report.build\"} 300.0",
                        "executor_queued_tasks{name=\"taskScheduler\"} 3.0");
    }

    @Test
    void histogramsFollowBootsSettings() {
        assertThat(scrape).contains("scheduling_task_lateness_seconds_bucket{task=\"heartbeat.send\",le=\"60.0\"} 27");
    }

    @ParameterizedTest
    @MethodSource({"dashboardQueries", "variableQueries", "alertQueries"})
    void aQueryNamesOnlyMetricsLabelsAndValuesThatAreScraped(String query) {
        Set<String> labels = new HashSet<>(found(LABEL_MATCHER, query));
        found(GROUPING, query).forEach(grouping -> labels.addAll(List.of(grouping.split(", "))));
        labels.removeAll(ADDED_BY_PROMETHEUS);
        List<String> needed = Stream.concat(
                        labels.stream().map(label -> label + "=\""),
                        FIXED_VALUE.matcher(query).results().map(pair -> pair.group(1) + "=" + pair.group(2)))
                .toList();

        assertThat(METRIC.matcher(query).results().map(MatchResult::group))
                .isNotEmpty()
                .allSatisfy(metric -> assertThat(scrape)
                        .as("a sample of %s with %s", metric, needed)
                        .anyMatch(line -> line.matches(metric + "[{ ].*")
                                && needed.stream().allMatch(line::contains)));
    }

    @Test
    @Tag("promtool")
    void theAlertsFireWhenTheyShouldAndNotOtherwise() throws Exception {
        Programs.assertSucceeds(
                "promtool", "test", "rules", FOLDER.resolve("alerts-test.yml").toString());
    }

    @Test
    @Tag("promtool")
    void theDashboardsQueriesAreValidPromql(@TempDir Path folder) throws Exception {
        List<Map<String, String>> rules = dashboardQueries()
                .map(query -> Map.of("record", "panel", "expr", query.replaceAll("\\$__\\w+", "5m")))
                .toList();
        Map<String, Object> file = Map.of("groups", List.of(Map.of("name", "dashboard", "rules", rules)));
        Path path = Files.writeString(folder.resolve("rules.yml"), new ObjectMapper().writeValueAsString(file));

        Programs.assertSucceeds("promtool", "check", "rules", "--lint=none", path.toString());
    }

    static Stream<String> dashboardQueries() throws IOException {
        return dashboard("expr");
    }

    static Stream<String> variableQueries() throws IOException {
        return dashboard("query").filter(query -> query.startsWith("label_values"));
    }

    static Stream<String> alertQueries() {
        YamlPropertiesFactoryBean yaml = new YamlPropertiesFactoryBean();
        yaml.setResources(new FileSystemResource(FOLDER.resolve("alerts.yml")));
        return yaml.getObject().entrySet().stream()
                .filter(entry -> entry.getKey().toString().endsWith(".expr"))
                .map(entry -> entry.getValue().toString());
    }

    private static Stream<String> dashboard(String field) throws IOException {
        return Reply.parse(Files.readString(FOLDER.resolve("dashboard.json"))).findValuesAsText(field).stream();
    }

    private static List<String> found(Pattern pattern, String query) {
        return pattern.matcher(query).results().map(match -> match.group(1)).toList();
    }

    private static List<String> unattendedSamples(App app) {
        return app.get("prometheus")
                .body()
                .lines()
                .filter(line -> line.startsWith(UNATTENDED))
                .toList();
    }
}
