package dev.punctual.spring.internal.config;

import dev.punctual.internal.rules.Components;
import dev.punctual.spring.internal.spelling.Spelling;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;
import org.springframework.boot.convert.ApplicationConversionService;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.convert.TypeDescriptor;
import org.springframework.core.convert.converter.GenericConverter;

/** Fills a record of settings with Boot's {@link Binder}, from values that have been picked out as ours. */
final class RecordBinder<T extends Record> {

    private static final ApplicationConversionService CONVERSIONS = new ApplicationConversionService();

    static {
        CONVERSIONS.addConverter(new GenericConverter() {
            @Override
            public Set<ConvertiblePair> getConvertibleTypes() {
                return Set.of(new ConvertiblePair(Value.class, Object.class));
            }

            @Override
            public @Nullable Object convert(@Nullable Object value, TypeDescriptor source, TypeDescriptor target) {
                return value == null ? null : ((Value) value).as(target);
            }
        });
    }

    private final Class<T> type;
    private final Map<String, String> keysByUniformKey = new LinkedHashMap<>();

    /** The values of the keys that are not set, for a record that has no {@code @DefaultValue}. */
    private final Map<String, Object> defaults = new HashMap<>();

    RecordBinder(Class<T> type) {
        this.type = type;
        addKeys("", type);
    }

    RecordBinder(Class<T> type, T defaults) {
        this(type);
        addDefaults("", defaults);
    }

    /** Returns the keys of the record and of those within it, in kebab case. */
    Collection<String> keys() {
        return keysByUniformKey.values();
    }

    /** Returns the key that these words spell, in any case and with any punctuation. */
    Optional<String> spelt(String words) {
        return Optional.ofNullable(keysByUniformKey.get(Spelling.uniform(words)));
    }

    /** For a key such as {@code tasks.<name>.timeout}, returns the word at which the name ends and the setting starts. */
    OptionalInt settingStart(Key key) {
        return IntStream.range(2, key.words().size())
                .filter(word -> spelt(key.from(word)).isPresent())
                .findFirst();
    }

    /** Makes the record, or throws the refusal of the first bad {@link Value}. */
    T bind(Map<String, ?> values) {
        Map<String, Object> all = new HashMap<>(defaults);
        all.putAll(values);
        try {
            return new Binder(List.of(new MapConfigurationPropertySource(all)), null, CONVERSIONS)
                    .bindOrCreate("", type);
        } catch (BindException failure) {
            throw NestedExceptionUtils.getRootCause(failure) instanceof InvalidSettingException refusal
                    ? refusal
                    : failure;
        }
    }

    private void addDefaults(String prefix, Record owner) {
        Components.valuesOf(owner).forEach((name, value) -> {
            String key = prefix + DataObjectPropertyName.toDashedForm(name);
            if (value instanceof Record inner) {
                addDefaults(key + ".", inner);
            } else if (value != null && !(value instanceof Map)) {
                defaults.put(key, value);
            }
        });
    }

    private void addKeys(String prefix, Class<?> owner) {
        for (var component : owner.getRecordComponents()) {
            String key = prefix + DataObjectPropertyName.toDashedForm(component.getName());
            if (component.getType().isRecord()) {
                addKeys(key + ".", component.getType());
            } else if (component.getType() != Map.class) {
                keysByUniformKey.put(Spelling.uniform(key), key);
            }
        }
    }
}
