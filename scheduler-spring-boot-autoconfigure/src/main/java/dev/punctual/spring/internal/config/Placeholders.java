package dev.punctual.spring.internal.config;

import dev.punctual.spring.internal.spelling.Spelling;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.scheduling.annotation.Scheduled;

/** The keys under {@code scheduling.} that annotations read. They are the application's, whatever they look like. */
final class Placeholders {

    /** Finds nested placeholders too, as in <code>${first:${second}}</code>. */
    private static final Pattern PLACEHOLDER = Pattern.compile("\\$\\{([^:}$]+)[:}]");

    private static final String OUR_PREFIX = Spelling.uniform(Keys.PREFIX);

    /** Any thread adds and reads, since beans can be created on any. */
    private final Set<String> uniformKeys = ConcurrentHashMap.newKeySet();

    void note(Scheduled annotation) {
        note(annotation.cron());
        note(annotation.zone());
        note(annotation.fixedRateString());
        note(annotation.fixedDelayString());
        note(annotation.initialDelayString());
        note(annotation.scheduler());
    }

    /** A {@code @TaskOptions} attribute that reads one of our settings takes the same values, so the key stays ours. */
    void noteUnlessSetting(String attribute) {
        note(attribute, key -> TaskKeys.BINDER.keys().stream().noneMatch(setting -> key.endsWith("." + setting)));
    }

    boolean reads(Key key) {
        return !uniformKeys.isEmpty()
                && uniformKeys.contains(Spelling.uniform(key.value().key()));
    }

    private void note(String attribute) {
        note(attribute, key -> true);
    }

    private void note(String attribute, Predicate<String> isTheApplications) {
        if (attribute.indexOf('$') < 0) {
            return;
        }
        Matcher placeholder = PLACEHOLDER.matcher(attribute);
        while (placeholder.find()) {
            String key = Spelling.uniform(placeholder.group(1));
            if (key.startsWith(OUR_PREFIX) && isTheApplications.test(placeholder.group(1))) {
                uniformKeys.add(key);
            }
        }
    }
}
