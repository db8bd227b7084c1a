package dev.punctual.spring.released;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.punctual.spring.KeyedSchedules;
import dev.punctual.spring.PunctualTaskSchedulerCustomizer;
import dev.punctual.spring.TaskControl;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.web.client.RestClient;

/** {@link Jobs} on a state directory or a database, with clocks that start at a chosen time and run at the real pace. */
record Application(ConfigurableApplicationContext context, Jobs jobs, Clock clock) implements AutoCloseable {

    static final ObjectMapper JSON = new ObjectMapper();

    /** The test class path holds much else. */
    private static final String WANTED = "dev\\.punctual\\..*|.*\\.autoconfigure\\."
            + "(context|jackson|http|endpoint(\\.jackson|\\.web)?|web\\.(servlet|server))\\.\\w+";

    static Application onDirectory(Path directory, Instant now, Jobs jobs) {
        return start(null, now, jobs, "scheduling.state.directory=" + directory);
    }

    static Application onDatabase(String url, Instant now, Jobs jobs) {
        return start(
                url, now, jobs, "scheduling.defaults.scope=cluster", "scheduling.cluster.initialize-schema=always");
    }

    /** One at a time, since each start sets up the logging of the whole JVM. */
    private static synchronized Application start(String url, Instant now, Jobs jobs, String... properties) {
        Duration shift = Duration.ofSeconds(Duration.between(Instant.now(), now).toSeconds());
        Clock clock = Clock.offset(Clock.systemUTC(), shift);
        String unwanted = ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
                .filter(name -> !name.matches(WANTED))
                .collect(Collectors.joining(","));
        ConfigurableApplicationContext context = new SpringApplicationBuilder(Configuration.class)
                .web(WebApplicationType.SERVLET)
                .registerShutdownHook(false)
                .initializers((GenericApplicationContext beans) -> {
                    beans.registerBean("jobs", Jobs.class, () -> jobs);
                    beans.registerBean(
                            PunctualTaskSchedulerCustomizer.class, () -> scheduler -> scheduler.setClock(clock));
                    if (url != null) {
                        beans.registerBean(DataSource.class, () -> new ShiftedDatabase(url, shift));
                    }
                })
                .properties(
                        "spring.config.name=none",
                        "spring.main.banner-mode=off",
                        "spring.application.name=shop",
                        "spring.autoconfigure.exclude=" + unwanted,
                        "server.address=127.0.0.1",
                        "server.port=0",
                        "server.shutdown=immediate",
                        "management.endpoints.web.exposure.include=scheduling",
                        "scheduling.pool.size=6",
                        "scheduling.pools.narrow.size=1")
                .properties(properties)
                .run();
        return new Application(context, jobs, clock);
    }

    static ConditionFactory await() {
        return Awaitility.await()
                .dontCatchUncaughtExceptions()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(100))
                .atMost(Duration.ofSeconds(60));
    }

    TaskControl tasks() {
        return context.getBean(TaskControl.class);
    }

    KeyedSchedules keys() {
        return context.getBean(KeyedSchedules.class);
    }

    /** Returns the names of all tasks and keys. */
    List<String> names() {
        return Stream.of("", "?keysOf=digest")
                .flatMap(query -> get(query).get("tasks").valueStream())
                .map(task -> task.get("name").asText())
                .toList();
    }

    /** Returns what the endpoint shows of a task, with all its history. */
    ObjectNode show(String task) {
        return (ObjectNode) get("/" + task + "?history=30d");
    }

    private JsonNode get(String path) {
        String port = context.getEnvironment().getProperty("local.server.port");
        return RestClient.builder()
                .requestFactory(new SimpleClientHttpRequestFactory())
                .build()
                .get()
                .uri("http://127.0.0.1:" + port + "/actuator/scheduling" + path)
                .retrieve()
                .body(JsonNode.class);
    }

    @Override
    public void close() {
        context.close();
    }

    @EnableAutoConfiguration
    static class Configuration {}
}
