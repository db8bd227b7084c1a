package dev.punctual.spring.internal.config;

import dev.punctual.spring.internal.spelling.Spelling;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One reading of the keys under {@code scheduling.}, and which of them tasks have taken. Tasks are scheduled from any
 * thread, so this object's monitor guards every field; nothing foreign is called under it.
 */
final class TaskConfiguration {

    private final List<Key> keys;
    private final Placeholders placeholders;
    private final TaskKeys taskKeys;

    /** The tasks of start-up, for suggestions. Later ones are not kept, since code can name tasks without end. */
    private final Set<String> tasks = new LinkedHashSet<>();

    private boolean isStartingUp = true;
    private @Nullable TaskDefaults defaults;

    /** How many placeholders were known when the defaults were read; a new one may take a default's key away. */
    private int placeholdersAtDefaults;

    TaskConfiguration(List<Key> keys, Placeholders placeholders) {
        this.keys = keys;
        this.placeholders = placeholders;
        this.taskKeys = new TaskKeys(keys, placeholders);
    }

    synchronized TaskDefaults defaults() {
        int known = placeholders.count();
        if (defaults == null || placeholdersAtDefaults != known) {
            defaults = TaskDefaults.of(defaultValues());
            placeholdersAtDefaults = known;
        }
        return defaults;
    }

    synchronized TaskValues claim(String task) {
        if (isStartingUp && !taskKeys.isEmpty()) {
            tasks.add(task);
        }
        return taskKeys.claim(task);
    }

    /** Returns the warnings for unused keys, the first time that it is called. */
    synchronized List<String> finishStartUp() {
        if (!isStartingUp) {
            return List.of();
        }
        isStartingUp = false;
        List<Key> unused = keys.stream()
                .filter(key -> !taskKeys.isClaimed(key) && !placeholders.reads(key))
                .toList();
        List<String> warnings = new UnusedKeys(tasks).warnings(unused);
        tasks.clear();
        return warnings;
    }

    synchronized boolean anyClusterScope() {
        Set<String> seen = new HashSet<>();
        return keys.stream()
                .filter(key -> key.isUnder(TaskKeys.SECTION) || key.isUnder(TaskDefaults.SECTION))
                .filter(key ->
                        Spelling.uniform(key.from(key.words().size() - 1)).equals(TaskSetting.SCOPE.key()))
                .filter(key -> seen.add(Spelling.uniform(key.from(0))))
                .anyMatch(key -> Spelling.uniform(key.value().text()).equals("cluster"));
    }

    private TaskValues defaultValues() {
        Map<TaskSetting, Value> values = new EnumMap<>(TaskSetting.class);
        for (Key key : keys) {
            if (key.isUnder(TaskDefaults.SECTION) && !placeholders.reads(key)) {
                TaskSetting.spelt(key.from(1)).ifPresent(setting -> values.putIfAbsent(setting, key.value()));
            }
        }
        return new TaskValues(values);
    }
}
