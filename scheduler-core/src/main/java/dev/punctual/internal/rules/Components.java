package dev.punctual.internal.rules;

import java.lang.annotation.Annotation;
import java.lang.reflect.RecordComponent;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads and replaces the components of a record by name, so that code which treats them alike need not list them. */
public final class Components<T extends Record> {

    private static final ClassValue<Components<?>> KNOWN = new ClassValue<>() {
        @Override
        protected Components<?> computeValue(Class<?> type) {
            return new Components<>(type.asSubclass(Record.class));
        }
    };

    private final Class<T> type;
    private final List<RecordComponent> all;

    private Components(Class<T> type) {
        this.type = type;
        this.all = List.of(type.getRecordComponents());
    }

    static <T extends Record> Components<T> of(Class<T> type) {
        return new Components<>(type);
    }

    /** Returns the values of a public record by name, in order, in a map that the caller may change. */
    public static Map<String, @Nullable Object> valuesOf(Record record) {
        Components<?> components = KNOWN.get(record.getClass());
        return components.read(record, components.all);
    }

    List<RecordComponent> markedAs(Class<? extends Annotation> mark) {
        return all.stream()
                .filter(component -> component.isAnnotationPresent(mark))
                .toList();
    }

    Map<String, @Nullable Object> read(Record record, List<RecordComponent> components) {
        Map<String, @Nullable Object> values = new LinkedHashMap<>();
        try {
            for (RecordComponent component : components) {
                values.put(component.getName(), component.getAccessor().invoke(record));
            }
        } catch (ReflectiveOperationException hidden) {
            throw new IllegalStateException("Cannot read " + type, hidden);
        }
        return values;
    }

    T with(T record, Map<String, @Nullable Object> changes) {
        Map<String, @Nullable Object> values = read(record, all);
        if (!values.keySet().containsAll(changes.keySet())) {
            throw new IllegalArgumentException(type.getSimpleName() + " lacks one of " + changes.keySet());
        }
        values.putAll(changes);
        return create(values);
    }

    T create(Map<String, ? extends @Nullable Object> values) {
        try {
            return type.getConstructor(
                            all.stream().map(RecordComponent::getType).toArray(Class<?>[]::new))
                    .newInstance(all.stream()
                            .map(component -> values.get(component.getName()))
                            .toArray());
        } catch (ReflectiveOperationException hidden) {
            throw new IllegalStateException("Cannot make " + type, hidden);
        }
    }
}
