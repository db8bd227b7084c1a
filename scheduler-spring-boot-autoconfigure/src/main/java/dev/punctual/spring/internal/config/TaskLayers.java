package dev.punctual.spring.internal.config;

import dev.punctual.internal.log.Log;
import dev.punctual.spring.TaskOptions;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;

/**
 * The values for each task at one moment, by setting: its own keys over its {@link TaskOptions}, and the defaults. Any
 * thread may call this.
 */
final class TaskLayers {

    /** What a refresh has put in place of values that it refused, by task. The defaults are under the empty name. */
    private final Map<String, Map<String, Value>> kept = new ConcurrentHashMap<>();

    private final Map<String, Method> methods = new ConcurrentHashMap<>();
    /** Has no entry for a method without options, which most are. */
    private final Map<String, Map<String, Value>> options = new ConcurrentHashMap<>();

    private final Keys environment;
    private final Placeholders placeholders;
    private final SingletonSupplier<TaskKeys> keys;

    TaskLayers(Keys environment, Placeholders placeholders) {
        this.environment = environment;
        this.placeholders = placeholders;
        this.keys = SingletonSupplier.of(() -> new TaskKeys(environment.list(), placeholders));
    }

    /** Lays one set of values over another. A pool and a dedicated thread exclude each other, so the upper one wins. */
    static Map<String, Value> lay(Map<String, Value> upper, Map<String, Value> lower) {
        Map<String, Value> values = new HashMap<>(lower);
        if (upper.containsKey("pool") && !upper.get("pool").is("none")) {
            values.remove("dedicated-thread");
        }
        if (upper.containsKey("dedicated-thread") && TaskKeys.BINDER.bind(upper).dedicatedThread()) {
            values.remove("pool");
        }
        values.putAll(upper);
        return values;
    }

    void declare(String task, Method method) {
        Map<String, Value> values = new HashMap<>();
        MergedAnnotations.from(method, SearchStrategy.TYPE_HIERARCHY).stream(TaskOptions.class)
                .forEach(annotation -> annotation.asMap().forEach((attribute, text) -> {
                    placeholders.noteUnlessSetting((String) text);
                    String place = "@TaskOptions(" + attribute + ") on " + ClassUtils.getQualifiedMethodName(method);
                    Value value = new Value(place, environment.resolve((String) text), null);
                    if (!value.isBlank()) {
                        values.putIfAbsent(TaskKeys.BINDER.spelt(attribute).orElseThrow(), value);
                    }
                }));
        methods.put(task, method);
        options.compute(task, (name, before) -> values.isEmpty() ? null : values);
    }

    Map<String, Value> defaults() {
        Map<String, Value> old = kept.get("");
        return old != null ? old : keys.obtain().defaults();
    }

    /** Returns what the annotation says, but for a task whose values a refresh has refused. */
    Map<String, Value> options(String task) {
        return kept.containsKey(task) ? Map.of() : options.getOrDefault(task, Map.of());
    }

    Map<String, Value> own(String task) {
        Map<String, Value> old = kept.get(task);
        return old != null ? old : lay(keys.obtain().claim(task), options(task));
    }

    /** Returns the method of each task that has one. */
    Map<String, Method> methods() {
        return Collections.unmodifiableMap(methods);
    }

    List<Key> unusedKeys() {
        return keys.obtain().unused();
    }

    /**
     * Reads the environment anew. Each change that a check refuses is warned of, and the old value stays.
     *
     * @param check is given each task's old values with the old defaults, and its new ones with the new
     */
    TaskLayers reload(Collection<String> liveTasks, Check check) {
        TaskLayers next = new TaskLayers(environment, placeholders);
        methods.forEach(next::declare);
        next.acceptOrKeep("", defaults(), next::defaults, values -> check.accept("", values, Map.of()));
        for (String task : Stream.concat(methods.keySet().stream(), liveTasks.stream())
                .distinct()
                .toList()) {
            try {
                check.accept(task, own(task), defaults());
                next.acceptOrKeep(
                        task, own(task), () -> next.own(task), values -> check.accept(task, values, next.defaults()));
            } catch (InvalidSettingException refusedBefore) {
                // The task was never scheduled, so it has no old values to keep. Scheduling it checks the new ones.
            }
        }
        return next;
    }

    private void acceptOrKeep(
            String task,
            Map<String, Value> old,
            Supplier<Map<String, Value>> reader,
            Consumer<Map<String, Value>> check) {
        Map<String, Value> accepted = new HashMap<>(old);
        Map<String, Value> wanted;
        try {
            wanted = reader.get();
        } catch (InvalidSettingException refusal) {
            Log.warn(refusal.getMessage() + " The task keeps all its old settings.");
            kept.put(task, old);
            return;
        }
        try {
            check.accept(wanted);
        } catch (InvalidSettingException someChangeIsBad) {
            for (String setting : TaskKeys.BINDER.keys()) {
                Map<String, Value> tried = new HashMap<>(accepted);
                tried.compute(setting, (key, value) -> wanted.get(key));
                try {
                    if (!textOf(wanted.get(setting)).equals(textOf(old.get(setting)))) {
                        check.accept(tried);
                    }
                    accepted = tried;
                } catch (InvalidSettingException refusal) {
                    Log.warn(refusal.getMessage() + " The old value stays.");
                }
            }
            kept.put(task, accepted);
        }
    }

    private static String textOf(@Nullable Value value) {
        return value == null ? "" : value.text();
    }

    /** Throws {@link InvalidSettingException} for a task's own values, or for the defaults under the empty name. */
    @FunctionalInterface
    interface Check {

        void accept(String task, Map<String, Value> values, Map<String, Value> defaults);
    }
}
