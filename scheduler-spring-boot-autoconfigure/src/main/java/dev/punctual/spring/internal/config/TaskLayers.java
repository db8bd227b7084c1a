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

    /** A refresh takes all the changes to one of these lists or none, since a part is what nobody has asked for. */
    private static final List<List<String>> CHANGE_TOGETHER = List.of(
            List.of(
                    "cron",
                    "fixed-rate",
                    "fixed-delay",
                    "zone",
                    "dst",
                    "starts",
                    "ends",
                    "every",
                    "skip-when",
                    "skip-to"),
            List.of("misfire", "grace", "catch-up-limit"),
            List.of("retry.max-attempts", "retry.backoff"),
            List.of("pool", "dedicated-thread"));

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
        Value dedicated = upper.get("dedicated-thread");
        if (dedicated != null
                && lower.containsKey("pool")
                && TaskKeys.BINDER.bind(Map.of("dedicated-thread", dedicated)).dedicatedThread()) {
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
        // A task that was refused has no old values to keep. Scheduling it checks the new ones.
        List<String> tasks = Stream.concat(methods.keySet().stream(), liveTasks.stream())
                .distinct()
                .filter(task -> passes(() -> check.accept(task, own(task), defaults())))
                .toList();
        next.acceptOrKeep("", defaults(), next::defaults, values -> {
            check.accept("", values, Map.of());
            // No default may leave a task with neither new values nor old ones that work.
            for (String task : tasks) {
                if (!own(task).isEmpty() && !passes(() -> check.accept(task, next.own(task), values))) {
                    check.accept(task, own(task), values);
                }
            }
        });
        for (String task : tasks) {
            next.acceptOrKeep(
                    task, own(task), () -> next.own(task), values -> check.accept(task, values, next.defaults()));
        }
        return next;
    }

    private static boolean passes(Runnable check) {
        try {
            check.run();
            return true;
        } catch (InvalidSettingException refusal) {
            return false;
        }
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
            for (List<String> unit : units()) {
                Map<String, Value> tried = new HashMap<>(accepted);
                unit.forEach(setting -> tried.compute(setting, (key, value) -> wanted.get(key)));
                List<String> changed = unit.stream()
                        .filter(setting -> !textOf(wanted.get(setting)).equals(textOf(old.get(setting))))
                        .toList();
                try {
                    if (!changed.isEmpty()) {
                        check.accept(tried);
                    }
                    accepted = tried;
                } catch (InvalidSettingException refusal) {
                    Log.warn(refusal.getMessage() + " The old value stays"
                            + (changed.size() == 1 ? "." : " for each of " + String.join(", ", changed) + "."));
                }
            }
            kept.put(task, accepted);
        }
    }

    /** Returns every setting, alone or with those that it changes with. */
    private static List<List<String>> units() {
        return TaskKeys.BINDER.keys().stream()
                .map(setting -> CHANGE_TOGETHER.stream()
                        .filter(unit -> unit.contains(setting))
                        .findFirst()
                        .orElse(List.of(setting)))
                .distinct()
                .toList();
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
