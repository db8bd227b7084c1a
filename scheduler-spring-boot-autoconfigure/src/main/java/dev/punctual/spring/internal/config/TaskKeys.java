package dev.punctual.spring.internal.config;

import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.spring.internal.spelling.Spelling;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * One reading of the keys under {@code scheduling.}, and which of them tasks have taken. Names and settings both hold
 * dots, so a key does not say where its name ends: it is filed under every place where it might. Tasks are scheduled
 * from any thread, so this object's monitor guards {@code owners}.
 */
final class TaskKeys {

    static final String TASKS = "tasks";
    static final String DEFAULTS = "defaults";

    static final RecordBinder<TaskSettings> BINDER = new RecordBinder<>(TaskSettings.class, TaskSettings.DEFAULTS);

    /** A task has one of these at most, and none can be a default. */
    static final List<String> SCHEDULES = List.of("cron", "fixed-rate", "fixed-delay");

    /** A key, read as a name followed by a setting that starts at this word. */
    private record Split(Key key, int settingStart) {}

    private final List<Key> keys;
    private final Placeholders placeholders;
    private final List<Key> defaults;
    private final Map<String, List<Split>> byUniformName = new HashMap<>();
    private final IdentityHashMap<Key, String> owners = new IdentityHashMap<>();

    TaskKeys(List<Key> keys, Placeholders placeholders) {
        this.keys = keys;
        this.placeholders = placeholders;
        this.defaults = keys.stream().filter(key -> key.isUnder(DEFAULTS)).toList();
        for (Key key : keys) {
            for (int word = 2; key.isUnder(TASKS) && word < key.words().size(); word++) {
                byUniformName
                        .computeIfAbsent(Spelling.uniform(key.between(1, word)), name -> new ArrayList<>(1))
                        .add(new Split(key, word));
            }
        }
    }

    /** Returns the setting that these words narrowly miss, as they are or for want of their {@code retry.}. */
    static Optional<String> nearMiss(String words) {
        return Spelling.nearMiss(words, BINDER.keys()).or(() -> Spelling.nearMiss("retry." + words, BINDER.keys()));
    }

    /** Returns the values under {@code defaults}, by setting. */
    Map<String, Value> defaults() {
        if (defaults.isEmpty()) {
            return Map.of();
        }
        Map<String, Value> values = new HashMap<>();
        defaults.stream()
                .filter(key -> !placeholders.reads(key))
                .forEach(key ->
                        BINDER.spelt(key.from(1)).ifPresent(setting -> values.putIfAbsent(setting, key.value())));
        SCHEDULES.forEach(values::remove);
        values.values().removeIf(Value::isBlank);
        return values;
    }

    /** Returns the task's values by setting, and refuses a key under its name that is no setting, or is another task's too. */
    synchronized Map<String, Value> claim(String task) {
        if (byUniformName.isEmpty()) {
            return Map.of();
        }
        Map<String, Value> values = new HashMap<>();
        for (Split split : byUniformName.getOrDefault(Spelling.uniform(task), List.of())) {
            Key key = split.key();
            if (key.spells(1, split.settingStart(), task) && !placeholders.reads(key)) {
                BINDER.spelt(key.from(split.settingStart()))
                        .ifPresentOrElse(
                                setting -> values.putIfAbsent(setting, own(key, task)),
                                () -> refuseIfUnknownSetting(key, split.settingStart(), task));
            }
        }
        values.values().removeIf(Value::isBlank);
        return values;
    }

    /** Returns the keys that no task has claimed and no annotation reads. */
    synchronized List<Key> unused() {
        return keys.stream()
                .filter(key -> !owners.containsKey(key) && !placeholders.reads(key))
                .toList();
    }

    private Value own(Key key, String task) {
        String owner = owners.putIfAbsent(key, task);
        if (owner != null && !owner.equals(task)) {
            throw key.value()
                    .refuse(
                            "That key fits two tasks, '" + owner + "' and '" + task + "'.",
                            "Keys ignore letter case, '-' and '_'. Rename one of the tasks, with @TaskName if it is a method.");
        }
        return key.value();
    }

    /** Beside a task {@code report} there may be a {@code report.nightly}, whose keys are not for this one to refuse. */
    private static void refuseIfUnknownSetting(Key key, int settingStart, String task) {
        if (key.value().isBlank() || BINDER.settingStart(key).isPresent()) {
            return;
        }
        String words = key.from(settingStart);
        Optional<String> nearest = nearMiss(words);
        if (nearest.isPresent()
                || settingStart == key.words().size() - 1
                || Spelling.uniform(words).startsWith("retry")) {
            String fix = nearest.map(setting -> "Write '" + setting + "'.")
                    .orElse("Write one of: " + String.join(", ", BINDER.keys())
                            + ". If the key is the application's own, move it from under the task's name.");
            throw key.value().refuse("Task '" + task + "' has no setting '" + words + "'.", fix);
        }
    }
}
