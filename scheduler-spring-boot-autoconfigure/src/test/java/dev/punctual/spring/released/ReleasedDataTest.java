package dev.punctual.spring.released;

import static dev.punctual.spring.released.Application.JSON;
import static dev.punctual.spring.released.Application.await;
import static dev.punctual.spring.released.FixtureRecorder.END_OF_PAUSE;
import static dev.punctual.spring.released.FixtureRecorder.FIRST_START;
import static dev.punctual.spring.released.FixtureRecorder.LATER;
import static dev.punctual.spring.released.FixtureRecorder.REPLAYS;
import static dev.punctual.spring.released.FixtureRecorder.SCRIPTS;
import static dev.punctual.spring.released.FixtureRecorder.SOON;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.SoftAssertions.assertSoftly;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.punctual.spring.TaskStatus.State;
import dev.punctual.spring.released.Jobs.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.util.FileSystemUtils;

/**
 * Opens what each release stored, ten minutes after it was killed and again three days later, and compares it with what
 * that release showed. The clocks are set to those times, so today's date plays no part.
 */
class ReleasedDataTest {

    private static final Path FIXTURES = Path.of("src/test/resources/released");
    private static final Instant AFTER_THE_KILL = Instant.parse("2025-03-04T12:40:00Z");
    private static final Instant AFTER_THE_PAUSE = END_OF_PAUSE.plus(Duration.ofMinutes(10));

    /** What holds even for a task that has run since. */
    private static final List<String> LASTING =
            List.of("name", "schedule", "rescheduled", "settings", "paused", "actions", "lastError", "recentMisses");

    static List<String> releases() throws IOException {
        try (Stream<Path> files = Files.list(FIXTURES)) {
            return files.filter(Files::isDirectory)
                    .map(folder -> folder.getFileName().toString())
                    .sorted()
                    .toList();
        }
    }

    @ParameterizedTest
    @MethodSource("releases")
    void aStateDirectoryOpensWhole(String release, @TempDir Path directory) throws IOException {
        Path fixture = FIXTURES.resolve(release).resolve("state");
        FileSystemUtils.copyRecursively(fixture.resolve("directory"), directory);

        assertOpensWhole(fixture, now -> Application.onDirectory(directory, now, new Jobs(false)));

        assertThat(directory).isDirectoryNotContaining("glob:**.damaged");
    }

    @ParameterizedTest
    @MethodSource("releases")
    void tablesOpenWholeOnH2(String release) throws IOException {
        assertTablesOpenWhole(release, "h2", "jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1");
    }

    @Tag("databases")
    @TestFactory
    Stream<DynamicTest> tablesOpenWholeOnEachServer() throws IOException {
        return releases().stream()
                .flatMap(release -> EachServer.atOnce(
                        release,
                        server -> assertTablesOpenWhole(
                                release, server.name().toLowerCase(Locale.ROOT), server.newSchema()))
                        .stream());
    }

    private static void assertTablesOpenWhole(String release, String database, String url) throws IOException {
        Path fixture = FIXTURES.resolve(release).resolve(database);
        TableDumps tables = new TableDumps(url);
        tables.create(fixture.resolveSibling("scripts"), SCRIPTS);
        tables.load(JSON.readTree(fixture.resolve("tables.json").toFile()));

        assertOpensWhole(fixture, now -> Application.onDatabase(url, now, new Jobs(false)));
    }

    private static void assertOpensWhole(Path fixture, Function<Instant, Application> start) throws IOException {
        JsonNode shown = JSON.readTree(fixture.resolve("shown.json").toFile());
        boolean inCluster = shown.at("/once/settings/scope").asText().equals("cluster");
        try (Application application = start.apply(AFTER_THE_KILL)) {
            application.keys().putOnce("digest", "done", FIRST_START);
            awaitOutcomes(application, "killed", "crashed", "success");
            awaitOutcomes(application, "replayed", "success", "crashed", "success", "success", "success");
            awaitOutcomes(application, "digest.soon", "success");
            assertShowsTheSame(application, shown, inCluster);

            assertThat(dues(application, "killed"))
                    .containsExactly(
                            Instant.parse(shown.at("/killed/running/due").asText()));
            assertThat(dues(application, "replayed")).isEqualTo(REPLAYS);
            assertThat(dues(application, "digest.soon")).containsExactly(SOON);
        }
        try (Application application = start.apply(AFTER_THE_PAUSE)) {
            awaitOutcomes(application, "digest.later", "success");
            awaitOutcomes(application, "retrying", "success");
            await().until(() -> application.tasks().status("paused").state() == State.SCHEDULED);

            assertThat(dues(application, "digest.later")).containsExactly(LATER);
            assertThat(application.show("retrying").at("/recentRuns/0/attempts").asInt())
                    .isEqualTo(2);
            assertThat(application.jobs().runs)
                    .extracting(Run::task)
                    .doesNotContain("digest.done", "digest.soon", "digest.paused", "paused", "killed", "disabled");
            if (inCluster) {
                assertThat(dues(application, "once")).isEmpty();
            }
            assertSoftly(softly -> {
                for (String task : List.of("failing", "starved", "steered", "slow", "digest.done")) {
                    assertSame(softly, task, comparable(shown.get(task)), comparable(application.show(task)));
                }
            });
        }
    }

    private static void assertShowsTheSame(Application application, JsonNode shown, boolean inCluster) {
        // In node scope, a one-time task begins anew at each start.
        Set<String> hasRun = inCluster
                ? Set.of("killed", "replayed", "digest.soon")
                : Set.of("killed", "replayed", "digest.soon", "once");
        await().untilAsserted(() ->
                assertThat(application.jobs().runs).extracting(Run::task).containsAll(hasRun));
        assertThat(application.names()).containsExactlyInAnyOrderElementsOf(shown::fieldNames);
        assertSoftly(softly -> shown.properties().forEach(task -> {
            String name = task.getKey();
            ObjectNode then = comparable(task.getValue());
            ObjectNode now = comparable(application.show(name));
            if (name.equals("digest")) {
                then.retain("keyed", "missedByReason", "manualRuns");
            } else if (hasRun.contains(name)) {
                softly.assertThat(now.get("recentRuns")).as(name).containsAll(then.get("recentRuns"));
                then.retain(LASTING);
            }
            assertSame(softly, name, then, now);
        }));
        assertThat(application.jobs().runs).extracting(Run::task).hasSameElementsAs(hasRun);
    }

    private static void awaitOutcomes(Application application, String task, String... outcomes) {
        await().untilAsserted(() -> assertThat(
                        application.show(task).get("recentRuns").findValuesAsText("outcome"))
                .as(task)
                .containsExactly(outcomes));
    }

    private static List<Instant> dues(Application application, String task) {
        return application.jobs().runs.stream()
                .filter(run -> run.task().equals(task))
                .map(Run::due)
                .toList();
    }

    /** Leaves out what is not stored or moves with the clock. Buckets widen with age, so they are summed by day. */
    private static ObjectNode comparable(JsonNode shown) {
        ObjectNode task = shown.deepCopy();
        task.remove(List.of("silence", "threads"));
        task.withObject("/settings").remove("sources");
        Map<String, Long> days = new TreeMap<>();
        for (JsonNode bucket : task.path("history")) {
            String day = bucket.get("from").asText().substring(0, "2025-03-01".length()) + " ";
            for (String count : List.of("started", "failed", "skipped")) {
                days.merge(day + count, bucket.get(count).asLong(), Long::sum);
            }
            for (Map.Entry<String, JsonNode> missed : bucket.get("missed").properties()) {
                days.merge(day + missed.getKey(), missed.getValue().asLong(), Long::sum);
            }
            for (String span : List.of("longestDuration", "worstLateness")) {
                days.merge(day + span, Duration.parse(bucket.get(span).asText()).toNanos(), Math::max);
            }
        }
        days.values().removeIf(value -> value == 0);
        return task.put("history", days.toString());
    }

    /** A later release may show more fields. */
    private static void assertSame(SoftAssertions softly, String path, JsonNode then, JsonNode now) {
        if (then.isObject()) {
            then.properties()
                    .forEach(field -> assertSame(
                            softly, path + "/" + field.getKey(), field.getValue(), now.path(field.getKey())));
        } else if (then.isArray() && now.isArray() && then.size() == now.size()) {
            for (int index = 0; index < then.size(); index++) {
                assertSame(softly, path + "/" + index, then.get(index), now.get(index));
            }
        } else {
            softly.assertThat(now.toString()).as(path).isEqualTo(then.toString());
        }
    }
}
