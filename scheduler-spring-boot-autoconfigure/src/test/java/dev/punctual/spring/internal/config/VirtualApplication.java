package dev.punctual.spring.internal.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.punctual.VirtualTime;
import dev.punctual.internal.time.Timebase;
import dev.punctual.internal.virtual.VirtualTimebase;
import dev.punctual.spring.PunctualAutoConfiguration;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.task.TaskSchedulingAutoConfiguration;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.env.PropertySource;
import org.springframework.core.io.ByteArrayResource;

/** Boot contexts on virtual time, configured in YAML. */
public final class VirtualApplication {

    private VirtualApplication() {}

    public static ApplicationContextRunner on(VirtualTime time, String yaml) {
        return new ApplicationContextRunner()
                .withConfiguration(
                        AutoConfigurations.of(PunctualAutoConfiguration.class, TaskSchedulingAutoConfiguration.class))
                .withBean(Timebase.class, () -> VirtualTimebase.behind(time.clock()))
                .withInitializer(
                        context -> context.getEnvironment().getPropertySources().addLast(load(yaml)));
    }

    private static PropertySource<?> load(String yaml) {
        try {
            return new YamlPropertySourceLoader()
                    .load("application.yml", new ByteArrayResource(yaml.getBytes(UTF_8)))
                    .get(0);
        } catch (IOException unreadable) {
            throw new UncheckedIOException(unreadable);
        }
    }
}
