package dev.punctual.spring.internal.config;

import java.util.LinkedHashMap;
import java.util.Map;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.mock.env.MockEnvironment;

/** Environments that hold nothing but what a test gives them. */
final class Environments {

    private Environments() {}

    /**
     * Takes {@code key=value} pairs as they are, spaces included. A key that starts with {@code SCHEDULING_} is an
     * environment variable, and takes precedence.
     */
    static MockEnvironment with(String... pairs) {
        Map<String, Object> variables = new LinkedHashMap<>();
        Map<String, Object> properties = new LinkedHashMap<>();
        for (String pair : pairs) {
            String[] parts = pair.split("=", 2);
            (pair.startsWith("SCHEDULING_") ? variables : properties).put(parts[0], parts[1]);
        }
        PropertySource<?> system = new SystemEnvironmentPropertySource(
                StandardEnvironment.SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME, variables);
        MockEnvironment environment = new MockEnvironment();
        environment.getPropertySources().addLast(system);
        environment.getPropertySources().addLast(new MapPropertySource("file", properties));
        return environment;
    }
}
