package dev.punctual.spring.views;

import dev.punctual.VirtualTime;
import dev.punctual.spring.PunctualAutoConfiguration;
import dev.punctual.spring.PunctualTaskScheduler;
import dev.punctual.spring.TaskControl;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.context.LifecycleAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.boot.convert.ApplicationConversionService;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.web.embedded.netty.NettyReactiveWebServerFactory;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.TaskScheduler;

/** A running application, with what tests of the views ask of it. */
record App(ConfigurableApplicationContext context) implements AutoCloseable {

    static final String WRITES_OPEN = "management.endpoint.scheduling.access=unrestricted";

    /** A run that sleeps in virtual time cannot end while the context closes, so none is waited for. */
    private static final String QUICK_CLOSE = "spring.lifecycle.timeout-per-shutdown-phase=1ms";

    /** What the class path holds for other tests, and for compiling against Boot 4. */
    private static final String UNWANTED =
            ".*\\.(boot\\.health|jdbc|orm|flyway|liquibase|integration|websocket|cloud)\\..*";

    /** The web stacks. */
    enum Stack {
        MVC,
        WEBFLUX
    }

    /** Returns a context on virtual time with no server and no auto-configuration but ours. */
    static ApplicationContextRunner runner() {
        return new ApplicationContextRunner()
                .withUserConfiguration(VirtualClock.class)
                .withConfiguration(
                        AutoConfigurations.of(PunctualAutoConfiguration.class, LifecycleAutoConfiguration.class))
                .withInitializer(
                        context -> context.getEnvironment().setConversionService(new ApplicationConversionService()))
                .withPropertyValues(QUICK_CLOSE);
    }

    /** Starts the shop on virtual time, with no login. */
    static App shop(Stack stack, String... properties) {
        return start(stack, List.of(VirtualClock.class, Shop.class), properties);
    }

    /** Starts an application on a free loopback port. It has Spring Security only if a source is one of the logins. */
    static App start(Stack stack, List<Class<?>> sources, String... properties) {
        boolean secured = sources.stream().anyMatch(source -> source.getEnclosingClass() == Logins.class);
        List<Class<?>> all = new ArrayList<>(sources);
        all.add(stack == Stack.MVC ? Tomcat.class : Netty.class);
        return new App(new SpringApplicationBuilder(all.toArray(Class[]::new))
                .web(stack == Stack.MVC ? WebApplicationType.SERVLET : WebApplicationType.REACTIVE)
                .bannerMode(Banner.Mode.OFF)
                .registerShutdownHook(false)
                .properties(
                        QUICK_CLOSE,
                        "server.address=127.0.0.1",
                        "server.port=0",
                        "server.shutdown=immediate",
                        "spring.reactor.netty.shutdown-quiet-period=0s",
                        "spring.autoconfigure.exclude=" + unwantedAutoConfigurations(secured),
                        "logging.level.org.springframework=warn",
                        "logging.level.org.apache=warn",
                        "management.metrics.use-global-registry=false",
                        "spring.config.name=none", // The shared test properties would override these.
                        "management.endpoints.web.exposure.include=health,prometheus,scheduling,schedulingui")
                .properties(properties)
                .run());
    }

    VirtualTime time() {
        return context.getBean(VirtualTime.class);
    }

    TaskControl control() {
        return context.getBean(TaskControl.class);
    }

    TaskScheduler named(String name) {
        return context.getBean(PunctualTaskScheduler.class).named(name);
    }

    /** Adds {@code tenant-00000} and so on, each due once an hour from an hour ahead. */
    void addTenants(int count) {
        Duration hour = Duration.ofHours(1);
        IntStream.range(0, count)
                .forEach(tenant -> named("tenant-%05d".formatted(tenant))
                        .scheduleAtFixedRate(() -> {}, time().now().plus(hour), hour));
    }

    /** Returns the address of a path on the port that serves Actuator. */
    URI address(String path) {
        String port = context.getEnvironment().resolvePlaceholders("${local.management.port:${local.server.port}}");
        return URI.create("http://127.0.0.1:" + port + path);
    }

    Reply get(String path) {
        return Reply.toGet(address("/actuator/" + path));
    }

    /** Posts JSON, written with single quotes for legibility. */
    Reply post(String task, String json) {
        return Reply.toPost(address("/actuator/scheduling/" + task), "application/json", json.replace('\'', '"'));
    }

    @Override
    public void close() {
        context.close();
    }

    private static String unwantedAutoConfigurations(boolean secured) {
        return ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
                .filter(name -> name.matches(UNWANTED) || (!secured && name.contains(".security.")))
                .collect(Collectors.joining(","));
    }

    @EnableAutoConfiguration
    static class Tomcat {}

    @EnableAutoConfiguration
    static class Netty {
        @Bean
        NettyReactiveWebServerFactory server() {
            return new NettyReactiveWebServerFactory();
        }
    }
}
