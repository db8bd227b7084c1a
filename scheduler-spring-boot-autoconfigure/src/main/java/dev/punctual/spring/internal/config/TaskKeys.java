package dev.punctual.spring.internal.config;

import dev.punctual.spring.internal.spelling.Spelling;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/**
 * The keys under {@code scheduling.tasks.}, by the task that they could be for. Names and settings both hold dots, so
 * a key does not say where its name ends: it is filed under every place where it might, and a task finds its keys with
 * a look-up rather than a search.
 */
final class TaskKeys {

    static final String SECTION = "tasks";

    /** A key, read as a name followed by a setting that starts at this word. */
    private record Reading(Key key, int settingStart) {

        String setting() {
            return key.from(settingStart);
        }
    }

    private final Placeholders placeholders;
    private final Map<String, List<Reading>> byUniformName = new HashMap<>();
    private final IdentityHashMap<Key, String> owners = new IdentityHashMap<>();

    TaskKeys(List<Key> keys, Placeholders placeholders) {
        this.placeholders = placeholders;
        keys.stream().filter(key -> key.isUnder(SECTION)).forEach(this::file);
    }

    /** Returns the word at which a key's ending spells one of our settings, leaving a word or more for the name. */
    static OptionalInt settingStart(Key key) {
        return IntStream.range(2, key.words().size())
                .filter(word -> TaskSetting.spelt(key.from(word)).isPresent())
                .findFirst();
    }

    boolean isEmpty() {
        return byUniformName.isEmpty();
    }

    boolean isClaimed(Key key) {
        return owners.containsKey(key);
    }

    /** Returns the task's values, and refuses a key under its name that is no setting, or is another task's too. */
    TaskValues claim(String task) {
        Map<TaskSetting, Value> values = new EnumMap<>(TaskSetting.class);
        for (Reading reading : byUniformName.getOrDefault(Spelling.uniform(task), List.of())) {
            if (!reading.key().spells(1, reading.settingStart(), task) || placeholders.reads(reading.key())) {
                continue;
            }
            Optional<TaskSetting> setting = TaskSetting.spelt(reading.setting());
            if (setting.isPresent()) {
                own(reading.key(), task);
                values.putIfAbsent(setting.get(), reading.key().value());
            } else if (isUnknownSetting(reading)) {
                throw unknownSetting(reading, task);
            }
        }
        return new TaskValues(values);
    }

    private void file(Key key) {
        for (int word = 2; word < key.words().size(); word++) {
            byUniformName
                    .computeIfAbsent(Spelling.uniform(key.between(1, word)), name -> new ArrayList<>(1))
                    .add(new Reading(key, word));
        }
    }

    private void own(Key key, String task) {
        String owner = owners.putIfAbsent(key, task);
        if (owner != null && !owner.equals(task)) {
            throw key.value()
                    .refuse(
                            "That key fits two tasks, '" + owner + "' and '" + task + "'.",
                            "Keys ignore letter case, '-' and '_'. Rename one of the tasks, with @TaskName if it is a"
                                    + " method.");
        }
    }

    /** Beside a task {@code report} there may be a {@code report.nightly}, whose keys are not for this one to refuse. */
    private static boolean isUnknownSetting(Reading reading) {
        Key key = reading.key();
        if (key.value().isBlank() || settingStart(key).isPresent()) {
            return false;
        }
        return reading.settingStart() == key.words().size() - 1
                || Spelling.uniform(reading.setting()).startsWith("retry")
                || TaskSetting.nearMiss(reading.setting()).isPresent();
    }

    private static InvalidSettingException unknownSetting(Reading reading, String task) {
        String fix = TaskSetting.nearMiss(reading.setting())
                .map(nearest -> "Write '" + nearest + "'.")
                .orElse("Write one of: " + String.join(", ", TaskSetting.KEYS)
                        + ". If the key is the application's own, move it from under the task's name.");
        return reading.key().value().refuse("Task '" + task + "' has no setting '" + reading.setting() + "'.", fix);
    }
}
