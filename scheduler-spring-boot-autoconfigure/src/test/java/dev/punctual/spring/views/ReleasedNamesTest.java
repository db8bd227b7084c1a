package dev.punctual.spring.views;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.punctual.spring.TaskControl;
import dev.punctual.spring.views.App.Stack;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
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

/** Holds the names that programs outside the JVM rely on. Lines are added to the list at a release, and never removed. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ReleasedNamesTest {

    private static final Path RELEASED = Path.of("src/test/resources/released-names.txt");

    private final App app = App.start(
            Stack.MVC,
            List.of(VirtualClock.class, Shop.class, OwnMBeanServer.class),
            App.WRITES_OPEN,
            "spring.jmx.enabled=true",
            "management.endpoints.jmx.exposure.include=scheduling,schedulingforecast",
            "management.endpoints.web.exposure.include=health,scheduling,schedulingforecast",
            "management.endpoint.health.show-details=always",
            "scheduling.tasks.heartbeat.send.max-silence=1m",
            "scheduling.tasks.heartbeat.send.catch-up-limit=5",
            "scheduling.tasks.invoices.export.jitter=1s",
            "scheduling.tasks.report.build.timeout=1h",
            "scheduling.tasks.report.build.expected-duration=5m");

    ReleasedNamesTest() {
        app.time().advanceTo(Shop.DURING_THE_REPORT);
    }

    @AfterAll
    void stop() {
        app.close();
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

    @Test
    void metersKeepTheirTypesUnitsAndTags() {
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
        for (String name : app.control().names()) {
            collect("scheduling/{name} ", app.get("scheduling/" + name).at(""), fields);
        }
        try (Deployment replicas = new Deployment(1, "cluster")) {
            App replica = replicas.get(0);
            replicas.holdARun();
            replicas.releaseTheRun();
            replicas.holdARun();
            collect(
                    "scheduling/{name} ",
                    replica.get("scheduling/" + Deployment.JOB).at(""),
                    fields);
            collect("health/scheduling ", replica.get("health/scheduling").at(""), fields);
        }

        assertKept("json", fields);
    }

    @Test
    void jmxOperationsKeepTheirSignatures() throws JMException {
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

    private static void assertKept(String kind, Collection<String> present) {
        assertThat(released(kind)).isNotEmpty().isSubsetOf(present);
    }

    static List<String> taskKeys() {
        return released("task-key");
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

    static class OwnMBeanServer {

        @Bean
        MBeanServer mbeanServer() {
            return MBeanServerFactory.newMBeanServer();
        }
    }
}
