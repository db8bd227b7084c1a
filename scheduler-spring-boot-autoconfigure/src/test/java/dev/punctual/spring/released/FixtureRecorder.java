package dev.punctual.spring.released;

import static dev.punctual.spring.released.Application.JSON;
import static dev.punctual.spring.released.Application.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.punctual.spring.KeyedSchedules;
import dev.punctual.spring.TaskControl;
import dev.punctual.spring.TaskStatus.State;
import dev.punctual.spring.internal.cluster.claim.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.springframework.core.io.ClassPathResource;
import org.springframework.util.FileSystemUtils;

/**
 * Takes {@link Jobs} through three starts in three days, and keeps what is stored while two runs hang: what a kill would
 * leave. {@code .ci/fixtures} runs it on the jars of a release.
 */
final class FixtureRecorder {

    static final Instant FIRST_START = Instant.parse("2025-03-01T12:10:00Z");
    private static final Instant SECOND_START = Instant.parse("2025-03-01T12:20:00Z");
    private static final Instant LAST_START = Instant.parse("2025-03-04T12:30:00Z");
    static final Instant SOON = Instant.parse("2025-03-04T12:35:00Z");
    static final Instant LATER = Instant.parse("2025-03-06T08:00:00Z");
    static final Instant END_OF_PAUSE = Instant.parse("2025-03-07T09:30:00Z");
    static final List<Instant> REPLAYS = List.of(
            Instant.parse("2025-02-10T03:00:00Z"),
            Instant.parse("2025-02-11T03:00:00Z"),
            Instant.parse("2025-02-12T03:00:00Z"));

    static final List<String> SCRIPTS = List.of("schema", "history", "keyed");
    private static final List<String> TABLES = List.of(
            "punctual_format",
            "punctual_replicas",
            "punctual_tasks",
            "punctual_history",
            "punctual_keyed_format",
            "punctual_keyed_tasks");

    private FixtureRecorder() {}

    /** Takes the folder to fill, and an empty one to work in. */
    public static void main(String[] arguments) {
        int status = 1;
        try {
            Path fixtures = Path.of(arguments[0]);
            recordDirectory(Path.of(arguments[1]), fixtures.resolve("state"));
            recordDatabase("jdbc:h2:mem:fixture;DB_CLOSE_DELAY=-1", fixtures.resolve("h2"));
            for (Server server : Server.values()) {
                recordDatabase(
                        server.newSchema(), fixtures.resolve(server.name().toLowerCase(Locale.ROOT)));
            }
            status = 0;
        } catch (IOException | RuntimeException failure) {
            failure.printStackTrace();
        } finally {
            Runtime.getRuntime().halt(status); // The runs that hang would keep the process alive.
        }
    }

    private static void recordDirectory(Path directory, Path fixture) throws IOException {
        Application application = play(now -> Application.onDirectory(directory, now, new Jobs(true)));
        // Records are appended once writes come fast. A key that comes and goes brings that about, and leaves no file.
        await().until(() -> {
            for (int write = 0; write < 100; write++) {
                application.keys().putOnce("digest", "scratch", LATER);
                application.tasks().pause("digest.scratch");
                application.keys().remove("digest", "scratch");
            }
            steer(application.tasks());
            return Files.readString(directory.resolve("steered.state")).split("punctual-state ").length > 3;
        });
        FileSystemUtils.copyRecursively(directory, fixture.resolve("directory"));
        keepWhatItShows(application, fixture);
    }

    private static void recordDatabase(String url, Path fixture) throws IOException {
        Application application = play(now -> Application.onDatabase(url, now, new Jobs(true)));
        steer(application.tasks());
        TableDumps tables = new TableDumps(url);
        Path scripts = Files.createDirectories(fixture.resolveSibling("scripts"));
        for (String kind : SCRIPTS) {
            String script = tables.script(kind);
            Files.write(
                    scripts.resolve(script),
                    new ClassPathResource("dev/punctual/cluster/" + script).getContentAsByteArray());
        }
        write(fixture.resolve("tables.json"), tables.dump(TABLES));
        keepWhatItShows(application, fixture);
    }

    private static Application play(Function<Instant, Application> start) {
        try (Application first = start.apply(FIRST_START)) {
            putKeys(first.keys());
            first.tasks().pause("paused", "year-end audit: 100% ~ Zürich", END_OF_PAUSE);
            first.tasks().run("slow");
            starve(first);
            awaitRuns(first, 1, "rate", "delay", "once", "failing", "slow", "blocker");
            awaitRuns(first, 1, "digest.rate", "digest.delay", "digest.done", "digest.paused");
            first.tasks().pause("digest.paused", "unpaid", null);
            first.tasks().run("digest.Cron");
            awaitRuns(first, 1, "digest.Cron");
        }
        // A run in another minute moves the history of "delay" to its table, where the last start adds to it.
        try (Application second = start.apply(SECOND_START)) {
            second.tasks().run("delay");
            awaitRuns(second, 2, "delay");
        }
        Application last = start.apply(LAST_START);
        TaskControl tasks = last.tasks();
        awaitRuns(last, 1, "reportJob.nightly", "replayed");
        awaitRuns(last, 2, "digest.Cron", "digest.rate", "digest.delay");
        awaitRuns(last, 3, "rate", "delay");
        tasks.run("reportJob.nightly");
        awaitRuns(last, 2, "reportJob.nightly");
        tasks.replay("replayed", REPLAYS.get(0), REPLAYS.get(2));
        await().until(() -> tasks.status("killed").state() == State.RUNNING
                && tasks.status("replayed").state() == State.RUNNING
                && tasks.status("retrying").lastError() != null);
        // Counts are stored within five seconds, and nothing tells when.
        Instant stored = last.clock().instant().plusSeconds(6);
        await().until(() -> last.clock().instant().isAfter(stored));
        return last;
    }

    private static void putKeys(KeyedSchedules keys) {
        keys.putCron("digest", "Cron", "0 0 8 * * *", "Europe/Paris");
        keys.putFixedRate("digest", "rate", Duration.ofDays(1));
        keys.putFixedDelay("digest", "delay", Duration.ofDays(1));
        keys.putFixedRate("digest", "paused", Duration.ofDays(1));
        keys.putOnce("digest", "done", FIRST_START);
        keys.putOnce("digest", "soon", SOON);
        keys.putOnce("digest", "later", LATER);
    }

    private static void starve(Application application) {
        TaskControl tasks = application.tasks();
        awaitRuns(application, 1, "starved");
        long before = tasks.status("starved").fires().missed();
        tasks.run("blocker");
        await().until(() -> tasks.status("starved").fires().missed() >= before + 2);
        int runs = tasks.status("starved").recentRuns().size();
        application.jobs().blockerMayEnd.release();
        awaitRuns(application, runs + 1, "starved");
        tasks.rescheduleWithCron("starved", "0 30 4 1 6 *", ZoneId.of("Asia/Tokyo"));
    }

    private static void steer(TaskControl tasks) {
        tasks.pause("steered");
        tasks.resume("steered");
        tasks.rescheduleWithFixedDelay("steered", Duration.ofDays(50));
        tasks.reset("steered");
        tasks.rescheduleAtFixedRate("steered", Duration.ofDays(100));
    }

    private static void awaitRuns(Application application, int count, String... names) {
        for (String name : names) {
            await().alias(count + " runs of " + name)
                    .until(() -> application.tasks().status(name).recentRuns().size() >= count);
        }
    }

    private static void keepWhatItShows(Application application, Path fixture) throws IOException {
        ObjectNode shown = JSON.createObjectNode();
        application.names().forEach(name -> shown.set(name, application.show(name)));
        write(fixture.resolve("shown.json"), shown);
    }

    /** Writes a line for each row of a table, or each field of a task. */
    private static void write(Path file, JsonNode content) throws IOException {
        Files.createDirectories(file.getParent());
        Files.writeString(file, format(content, "") + "\n");
    }

    private static String format(JsonNode node, String indent) {
        String inner = indent + "  ";
        if (inner.length() > 4 || node.isEmpty()) {
            return node.toString();
        }
        if (node.isArray()) {
            return node.valueStream()
                    .map(element -> inner + format(element, inner))
                    .collect(Collectors.joining(",\n", "[\n", "\n" + indent + "]"));
        }
        return node.propertyStream()
                .map(field -> inner + "\"" + field.getKey() + "\": " + format(field.getValue(), inner))
                .collect(Collectors.joining(",\n", "{\n", "\n" + indent + "}"));
    }
}
