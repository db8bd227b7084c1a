package dev.punctual.spring.internal.actuator;

import dev.punctual.internal.rules.Components;
import dev.punctual.spring.internal.control.EnumNames;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Turns records into maps of plain values. JMX converts with the application's own mapper, which may write an instant, a
 * duration or a constant in any form or none, so those are strings already. A field with no value is left out.
 */
final class Json {

    private Json() {}

    /** Returns the fields of a record, in a map that the caller may change. */
    static Map<String, Object> fieldsOf(Record record) {
        Map<String, Object> fields = new LinkedHashMap<>();
        Components.valuesOf(record).forEach((name, value) -> put(fields, name, value));
        return fields;
    }

    static void put(Map<String, Object> fields, String name, @Nullable Object value) {
        if (value != null) {
            fields.put(name, of(value));
        }
    }

    static Object of(Object value) {
        if (value instanceof String || value instanceof Number || value instanceof Boolean) {
            return value;
        } else if (value instanceof Record record) {
            return fieldsOf(record);
        } else if (value instanceof Collection<?> all) {
            return all.stream().map(Json::of).toList();
        } else if (value instanceof Map<?, ?> map) {
            Map<String, Object> fields = new LinkedHashMap<>();
            map.forEach((key, field) -> put(fields, of(key).toString(), field));
            return fields;
        }
        return value instanceof Enum<?> constant ? EnumNames.of(constant) : value.toString();
    }
}
