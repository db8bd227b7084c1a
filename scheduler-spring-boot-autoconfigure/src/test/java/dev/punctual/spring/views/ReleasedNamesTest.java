package dev.punctual.spring.views;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.punctual.spring.KeyedSchedules;
import dev.punctual.spring.KeyedTask;
import dev.punctual.spring.PunctualTaskScheduler;
import dev.punctual.spring.PunctualTaskSchedulerBuilder;
import dev.punctual.spring.TaskControl;
import dev.punctual.spring.TaskListener;
import dev.punctual.spring.TaskName;
import dev.punctual.spring.TaskOptions;
import dev.punctual.spring.views.App.Stack;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.management.JMException;
import javax.management.MBeanOperationInfo;
import javax.management.MBeanServer;
import javax.management.MBeanServerFactory;
import javax.management.ObjectName;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.util.FileSystemUtils;

/** Holds the names that programs outside the JVM rely on. Lines are added to the list at a release, and never removed. The names that this code has are left in {@code target/names}, to add from. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ReleasedNamesTest {

    private static final Path RELEASED = Path.of("src/test/resources/released-names.txt");

    private static final String PAUSED = "digest.paused";

    private final Path state = Files.createTempDirectory("punctual-state");
    private final App app = App.start(
            Stack.MVC,
            List.of(VirtualClock.class, Shop.class, OwnMBeanServer.class, Extras.class),
            App.WRITES_OPEN,
            "spring.jmx.enabled=true",
            "management.endpoints.jmx.exposure.include=scheduling,schedulingforecast",
            "management.endpoints.web.exposure.include=health,scheduling,schedulingforecast,schedulingui",
            "scheduling.state.directory=" + state,
            "scheduling.pools.heavy.size=1",
            "management.endpoint.health.show-details=always",
            "scheduling.tasks.heartbeat.send.max-silence=1m",
            "scheduling.tasks.heartbeat.send.catch-up-limit=5",
            "scheduling.tasks.invoices.export.jitter=1s",
            "scheduling.tasks.report.build.timeout=1h",
            "scheduling.tasks.report.build.expected-duration=5m");

    ReleasedNamesTest() throws IOException {
        KeyedSchedules keys = app.context().getBean(KeyedSchedules.class);
        keys.putFixedRate("digest", "paused", Duration.ofHours(1));
        app.named("broken").schedule(() -> {}, context -> {
            if (context.lastCompletion() != null) {
                throw new IllegalStateException("no calendar", new IOException("disk full"));
            }
            return Shop.OPENING.plusSeconds(1);
        });
        app.named("custom").schedule(() -> {}, context -> Shop.AFTER_THE_REPORT);
        app.time().advanceTo(Shop.DURING_THE_REPORT);
        app.post(PAUSED, "{'action': 'reschedule', 'fixedRate': '2h'}");
        app.post(PAUSED, "{'action': 'pause', 'reason': 'audit', 'until': '1h'}");
        app.post("archive", "{'action': 'pause', 'reason': 'audit', 'until': '1h'}");
    }

    @AfterAll
    void stop() throws IOException {
        app.close();
        FileSystemUtils.deleteRecursively(state);
    }

    @Test
    void propertiesAreStillInTheMetadata() throws IOException {
        Path classes = Path.of(TaskControl.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .getPath());
        JsonNode metadata =
                Reply.parse(Files.readString(classes.resolve("META-INF/spring-configuration-metadata.json")));

        assertKept("property", metadata.get("properties").findValuesAsText("name"));
    }

    /** A key that is no longer read would only be warned of. */
    @ParameterizedTest
    @MethodSource("taskKeys")
    void aTasksKeyIsStillRead(String key) {
        App.runner()
                .withBean(Shop.class)
                .withPropertyValues("scheduling.tasks.report.build." + key + "=?")
                .run(context -> assertThat(context).getFailure().hasStackTraceContaining("report.build." + key));
    }

    @ParameterizedTest
    @MethodSource("poolKeys")
    void aNamedPoolsKeyIsStillRead(String key) {
        App.runner()
                .withBean(Shop.class)
                .withPropertyValues("scheduling.tasks.report.build.pool=heavy", "scheduling.pools.heavy." + key + "=?")
                .run(context -> assertThat(context).getFailure().hasStackTraceContaining("pools.heavy." + key));
    }

    @Test
    void routesStillAnswer() {
        assertThat(released("route"))
                .isNotEmpty()
                .allSatisfy(
                        route -> assertThat(app.get(route).status()).as(route).isEqualTo(200));
    }

    /** A parameter that is no longer read would be ignored. Nonsense in one that is read is refused, or finds nothing. */
    @Test
    void queryParametersAreStillRead() {
        assertThat(released("parameter")).isNotEmpty().allSatisfy(parameter -> {
            Reply reply = app.get(parameter + "=nonsense");
            if (reply.status() == 200) {
                assertThat(reply.at("/tasks")).as(parameter).isEmpty();
            } else {
                assertThat(reply.status()).as(parameter).isIn(400, 404);
            }
        });
    }

    @Test
    void actionsAreStillTaken() {
        try (App shop = App.shop(Stack.MVC, App.WRITES_OPEN)) {
            shop.time().advanceTo(Shop.DURING_THE_REPORT);

            assertThat(released("action")).isNotEmpty().allSatisfy(action -> {
                Reply reply = shop.post(Shop.REPORT, action);
                assertThat(reply.status()).as(action + ": " + reply.body()).isEqualTo(200);
            });
        }
    }

    @Test
    void metersKeepTheirTypesUnitsAndTags() throws IOException {
        assertKept(
                "meter",
                app.context().getBean(MeterRegistry.class).getMeters().stream()
                        .map(meter -> meter.getId())
                        .map(id -> id.getName() + " " + id.getType() + " " + id.getBaseUnit() + " "
                                + id.getTags().stream()
                                        .map(ReleasedNamesTest::describe)
                                        .toList())
                        .toList());
    }

    @Test
    void jsonFieldsKeepTheirPlacesAndTypes() throws Exception {
        Set<String> fields = new TreeSet<>();
        for (String path : List.of("scheduling", "schedulingforecast", "health/scheduling", "scheduling/nobody")) {
            collect(path + " ", app.get(path).at(""), fields);
        }
        collect("scheduling ", app.get("scheduling?history=1h").at(""), fields);
        collect("scheduling ", app.get("scheduling?keysOf=digest").at(""), fields);
        for (String name : app.control().names()) {
            collect(
                    "scheduling/{name} ",
                    app.get("scheduling/" + name + "?history=1h").at(""),
                    fields);
        }
        collect(
                "scheduling/{name} ",
                app.get("scheduling/" + PAUSED + "?fixedRate=1h").at(""),
                fields);
        try (Deployment replicas = new Deployment(1, "cluster", OtherScheduler.class)) {
            App replica = replicas.get(0);
            replicas.holdARun();
            replicas.releaseTheRun();
            replicas.holdARun();
            collect(
                    "scheduling/{name} ",
                    replica.get("scheduling/" + Deployment.JOB).at(""),
                    fields);
            collect("scheduling/{name} ", replica.get("scheduling/watched").at(""), fields);
            collect("scheduling ", replica.get("scheduling").at(""), fields);
            collect("health/scheduling ", replica.get("health/scheduling").at(""), fields);
        }

        assertKept("json", fields);
    }

    @Test
    void jmxOperationsKeepTheirSignatures() throws JMException, IOException {
        MBeanServer server = app.context().getBean(MBeanServer.class);
        List<String> operations = new ArrayList<>();
        for (ObjectName name : server.queryNames(new ObjectName("org.springframework.boot:type=Endpoint,*"), null)) {
            for (MBeanOperationInfo operation : server.getMBeanInfo(name).getOperations()) {
                String parameters = Arrays.stream(operation.getSignature())
                        .map(parameter -> parameter.getType() + " " + parameter.getName())
                        .collect(Collectors.joining(", ", "(", ")"));
                operations.add(name.getKeyProperty("name") + " " + operation.getReturnType() + " " + operation.getName()
                        + parameters);
            }
        }

        assertKept("jmx", operations);
    }

    private static void assertKept(String kind, Collection<String> present) throws IOException {
        Files.write(
                Files.createDirectories(Path.of("target/names")).resolve(kind + ".txt"),
                present.stream()
                        .map(name -> kind + " " + name)
                        .sorted()
                        .distinct()
                        .toList());
        assertThat(released(kind)).isNotEmpty().isSubsetOf(present);
    }

    static List<String> taskKeys() {
        return released("task-key");
    }

    static List<String> poolKeys() {
        return released("pool-key");
    }

    private static List<String> released(String kind) {
        try (Stream<String> lines = Files.lines(RELEASED)) {
            return lines.filter(line -> line.startsWith(kind + " "))
                    .map(line -> line.substring(kind.length() + 1))
                    .toList();
        } catch (IOException unreadable) {
            throw new UncheckedIOException(unreadable);
        }
    }

    private static String describe(Tag tag) {
        return tag.getKey().equals("task") ? "task" : tag.getKey() + "=" + tag.getValue();
    }

    private static void collect(String path, JsonNode node, Set<String> fields) {
        if (node.isObject()) {
            node.properties().forEach(field -> collect(path + "." + field.getKey(), field.getValue(), fields));
        } else if (node.isArray()) {
            node.forEach(element -> collect(path + "[]", element, fields));
        } else {
            fields.add(path + " " + node.getNodeType().name().toLowerCase(Locale.ROOT));
        }
    }

    /** What brings out the fields and meters that the shop has no use for. */
    static class Extras implements TaskListener {

        @Bean
        Predicate<Instant> holidays() {
            return due -> false;
        }

        @TaskName("archive")
        @TaskOptions(pool = "heavy", skipWhen = "holidays")
        @Scheduled(fixedRate = 3_600_000)
        void archive() {
            throw new IllegalStateException("no archive", new IOException("disk full"));
        }

        @KeyedTask("digest")
        public void digest(String key) {}
    }

    static class OtherScheduler {

        @Bean
        PunctualTaskScheduler taskScheduler(PunctualTaskSchedulerBuilder builder) {
            return builder.build();
        }

        @Bean
        ThreadPoolTaskScheduler stock() {
            return new ThreadPoolTaskScheduler();
        }

        @TaskName("watched")
        @Scheduled(cron = "0 0 0 29 2 *", scheduler = "stock")
        void watched() {}
    }

    static class OwnMBeanServer {

        @Bean
        MBeanServer mbeanServer() {
            return MBeanServerFactory.newMBeanServer();
        }
    }
}
