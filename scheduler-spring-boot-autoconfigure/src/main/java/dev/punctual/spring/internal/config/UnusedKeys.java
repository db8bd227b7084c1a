package dev.punctual.spring.internal.config;

import dev.punctual.spring.internal.spelling.Spelling;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Stream;

/** Warnings for keys that have no effect but look meant for us. Any other key is the application's, and gets none. */
final class UnusedKeys {

    /** Each warning compares a key with every task's name, and a flood of them would go unread. */
    private static final int MOST_WARNINGS = 20;

    private static final List<String> SECTIONS = List.of(TaskDefaults.SECTION, TaskKeys.SECTION);
    private static final List<String> GLOBAL_KEYS =
            Arrays.stream(GlobalSetting.values()).map(GlobalSetting::key).toList();

    private final Map<String, String> tasksByUniformName = new LinkedHashMap<>();

    UnusedKeys(Collection<String> tasks) {
        tasks.forEach(task -> tasksByUniformName.putIfAbsent(Spelling.uniform(task), task));
    }

    /** Returns the warnings for these keys, which no task has claimed and no annotation reads. */
    List<String> warnings(List<Key> keys) {
        List<String> warnings = keys.stream()
                .filter(key -> !key.value().isBlank())
                .flatMap(key -> advice(key).map(advice -> key.value().place() + " has no effect" + advice).stream())
                .limit(MOST_WARNINGS + 1L)
                .toList();
        if (warnings.size() <= MOST_WARNINGS) {
            return warnings;
        }
        return Stream.concat(
                        warnings.stream().limit(MOST_WARNINGS),
                        Stream.of("More keys under 'scheduling.' have no effect than the " + MOST_WARNINGS + " above."))
                .toList();
    }

    private Optional<String> advice(Key key) {
        if (key.isUnder(TaskKeys.SECTION)) {
            return forTask(key);
        }
        if (key.isUnder(TaskDefaults.SECTION)) {
            return forDefault(key.from(1));
        }
        return forGlobal(key);
    }

    private Optional<String> forTask(Key key) {
        OptionalInt settingStart = TaskKeys.settingStart(key);
        if (settingStart.isEmpty()) {
            return underExistingTask(key);
        }
        String name = key.between(1, settingStart.getAsInt());
        return Optional.of(" so far: there is no task '" + name + "'."
                + Spelling.nearest(name, tasksByUniformName.values())
                        .map(nearest -> " The nearest name is '" + nearest + "'.")
                        .orElse(""));
    }

    private Optional<String> underExistingTask(Key key) {
        for (int word = key.words().size() - 1; word > 1; word--) {
            String task = tasksByUniformName.get(Spelling.uniform(key.between(1, word)));
            if (task != null && key.spells(1, word, task)) {
                return Optional.of(": task '" + task + "' has no setting '" + key.from(word) + "'.");
            }
        }
        return Optional.empty();
    }

    private static Optional<String> forDefault(String words) {
        Optional<TaskSetting> setting = TaskSetting.spelt(words);
        if (setting.isPresent()) {
            return setting.filter(TaskSetting.SCHEDULES::contains)
                    .map(schedule -> ": a schedule cannot be a default. Set scheduling.tasks.<name>." + schedule.key()
                            + " instead.");
        }
        return TaskSetting.nearMiss(words).map(nearest -> didYouMean(TaskDefaults.SECTION + "." + nearest));
    }

    private static Optional<String> forGlobal(Key key) {
        return Spelling.nearMiss(key.from(0), GLOBAL_KEYS)
                .filter(nearest -> !key.spells(0, key.words().size(), nearest))
                .or(() -> inMisspeltSection(key))
                .map(UnusedKeys::didYouMean);
    }

    /** Finds {@code task.report.timeout} and {@code default.timeout}. */
    private static Optional<String> inMisspeltSection(Key key) {
        return Spelling.nearMiss(key.words().get(0), SECTIONS)
                .filter(section -> section.equals(TaskDefaults.SECTION)
                        ? TaskSetting.spelt(key.from(1)).isPresent()
                        : TaskKeys.settingStart(key).isPresent())
                .map(section -> section + "." + key.from(1));
    }

    private static String didYouMean(String key) {
        return ". Did you mean " + Keys.PREFIX + key + "?";
    }
}
