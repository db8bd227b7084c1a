package com.example.neighbours;

import java.time.Duration;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.scheduling.annotation.EnableScheduling;

/** Starts small applications, with every auto-configuration that the class path has. */
final class Applications {

    static final String WITHOUT_PUNCTUAL = "spring.autoconfigure.exclude=dev.punctual.spring.PunctualAutoConfiguration";

    private Applications() {}

    /** Starts one that says {@code @EnableScheduling}, which stock Spring needs. */
    static ConfigurableApplicationContext start(Class<?> source, String... settings) {
        return start(true, source, settings);
    }

    static ConfigurableApplicationContext start(boolean enablesScheduling, Class<?> source, String... settings) {
        return new SpringApplicationBuilder(source, enablesScheduling ? Enabled.class : AutoConfigured.class)
                .properties("spring.main.web-application-type=none", "server.port=0")
                .properties("spring.cloud.consul.enabled=false")
                .properties(settings)
                .run();
    }

    static void eventually(ThrowingRunnable assertion) {
        Awaitility.await()
                .pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofSeconds(60))
                .untilAsserted(assertion);
    }

    @EnableAutoConfiguration
    static class AutoConfigured {}

    @EnableAutoConfiguration
    @EnableScheduling
    static class Enabled {}
}
