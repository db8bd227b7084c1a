package dev.punctual.spring.test;

import dev.punctual.spring.internal.cron.Crons;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.test.context.ContextConfigurationAttributes;
import org.springframework.test.context.ContextCustomizer;
import org.springframework.test.context.ContextCustomizerFactory;
import org.springframework.test.context.TestContextAnnotationUtils;

/** Finds {@link WithVirtualTime} on a test class. */
final class VirtualTimeCustomizerFactory implements ContextCustomizerFactory {

    @Override
    public @Nullable ContextCustomizer createContextCustomizer(
            Class<?> testClass, List<ContextConfigurationAttributes> attributes) {
        WithVirtualTime found = TestContextAnnotationUtils.findMergedAnnotation(testClass, WithVirtualTime.class);
        return found == null ? null : new VirtualTimeCustomizer(parse(found.start()), Crons.zone(found.zone()));
    }

    private static Instant parse(String start) {
        try {
            return Instant.parse(start.strip());
        } catch (DateTimeParseException unreadable) {
            throw new IllegalArgumentException(
                    "The start of @WithVirtualTime must be an instant with Z or an offset, such as"
                            + " 2027-01-01T02:00:00Z, but is '" + start + "'",
                    unreadable);
        }
    }
}
