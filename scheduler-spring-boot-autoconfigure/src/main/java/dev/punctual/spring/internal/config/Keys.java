package dev.punctual.spring.internal.config;

import dev.punctual.spring.internal.spelling.Spelling;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.springframework.boot.context.properties.bind.PlaceholdersResolver;
import org.springframework.boot.context.properties.bind.PropertySourcesPlaceholdersResolver;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyCaching;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.core.env.Environment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/**
 * The environment's keys, under Boot's relaxed names. Ours are picked out before anything is bound,
 * because applications share the prefix: their {@code scheduling.pool=x} would fail to bind, and a map of tasks would
 * drop every name with a dot in it.
 */
final class Keys {

    static final String PREFIX = "scheduling.";

    private static final ConfigurationPropertyName ROOT = ConfigurationPropertyName.of("scheduling");

    private final Environment environment;
    private final PlaceholdersResolver placeholders;

    Keys(Environment environment) {
        this.environment = environment;
        this.placeholders = new PropertySourcesPlaceholdersResolver(environment);
    }

    /** Returns the value in force for a key in kebab case, unless it is blank. */
    Optional<Value> find(String key) {
        ConfigurationPropertyName name = ConfigurationPropertyName.of(key);
        for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
            ConfigurationProperty property = source.getConfigurationProperty(name);
            if (property != null) {
                return Optional.of(valueOf(key, property)).filter(value -> !value.isBlank());
            }
        }
        return Optional.empty();
    }

    /** Lists every key under {@code scheduling.}, those of a source that takes precedence first. */
    List<Key> list() {
        List<Key> keys = new ArrayList<>();
        // Without the cache, Boot looks over all of a mutable source's names for each one that is read.
        ConfigurationPropertyCaching.CacheOverride cache =
                ConfigurationPropertyCaching.get(environment).override();
        try (cache) {
            for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
                if (source instanceof IterableConfigurationPropertySource names) {
                    names.stream().filter(ROOT::isAncestorOf).forEach(name -> add(source, name, keys));
                }
            }
        }
        return keys;
    }

    /** Returns the values under {@code scheduling.<section>.<name>}, by name and then by key. */
    Map<String, Map<String, Value>> byName(String section, RecordBinder<?> settings) {
        Map<String, Map<String, Value>> named = new TreeMap<>(Comparator.comparing(Spelling::uniform));
        // A name is spelt as in a file, if any has it: a variable has neither letter case nor dashes.
        List<Key> keys = list().stream().filter(key -> key.isUnder(section)).toList();
        keys.stream()
                .sorted(Comparator.comparing(Key::isVariable))
                .forEach(key -> settings.settingStart(key)
                        .ifPresent(word -> named.putIfAbsent(key.between(1, word), new HashMap<>())));
        for (Key key : keys) {
            settings.settingStart(key)
                    .ifPresent(word -> named.computeIfAbsent(key.between(1, word), name -> new HashMap<>())
                            .putIfAbsent(settings.spelt(key.from(word)).orElseThrow(), key.value()));
        }
        named.values().forEach(values -> values.values().removeIf(Value::isBlank));
        named.values().removeIf(Map::isEmpty);
        return named;
    }

    private void add(ConfigurationPropertySource source, ConfigurationPropertyName name, List<Key> keys) {
        ConfigurationProperty property = source.getConfigurationProperty(name);
        if (property != null) {
            List<String> words = Key.wordsOf(name);
            boolean isVariable = source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource;
            keys.add(new Key(words.subList(1, words.size()), isVariable, valueOf(String.join(".", words), property)));
        }
    }

    private Value valueOf(String key, ConfigurationProperty property) {
        return new Value(key, resolve(String.valueOf(property.getValue())), property.getOrigin());
    }

    /** A circular placeholder stays as it is: if the key is ours it is refused later, and if not it is no concern. */
    String resolve(String text) {
        try {
            return String.valueOf(placeholders.resolvePlaceholders(text));
        } catch (IllegalArgumentException circular) {
            return text;
        }
    }
}
