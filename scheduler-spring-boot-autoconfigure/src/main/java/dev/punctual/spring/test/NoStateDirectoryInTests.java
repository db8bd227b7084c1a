package dev.punctual.spring.test;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.MutablePropertySources;
import org.springframework.test.context.ContextConfigurationAttributes;
import org.springframework.test.context.ContextCustomizer;
import org.springframework.test.context.ContextCustomizerFactory;
import org.springframework.test.context.MergedContextConfiguration;
import org.springframework.test.context.support.TestPropertySourceUtils;

/**
 * Keeps every Spring test away from the application's state directory. Two cached contexts could not both hold it, and a
 * test must not change what the real application remembers. A directory that the test itself names is still used.
 */
final class NoStateDirectoryInTests implements ContextCustomizerFactory {

    /** All are equal, so that tests go on sharing their contexts. */
    private record Customizer() implements ContextCustomizer {

        @Override
        public void customizeContext(ConfigurableApplicationContext context, MergedContextConfiguration configuration) {
            MutablePropertySources sources = context.getEnvironment().getPropertySources();
            MapPropertySource none = new MapPropertySource("punctualTest", Map.of("scheduling.state.directory", ""));
            Stream.of(TestPropertySourceUtils.INLINED_PROPERTIES_PROPERTY_SOURCE_NAME, "Dynamic Test Properties")
                    .filter(sources::contains)
                    .findFirst()
                    .ifPresentOrElse(ofTheTest -> sources.addAfter(ofTheTest, none), () -> sources.addFirst(none));
        }
    }

    @Override
    public ContextCustomizer createContextCustomizer(
            Class<?> testClass, List<ContextConfigurationAttributes> attributes) {
        return new Customizer();
    }
}
