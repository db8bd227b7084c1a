package dev.punctual.spring.internal.config;

import dev.punctual.spring.internal.spelling.Spelling;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.util.function.SingletonSupplier;

/** Warnings for keys that have no effect but look meant for us. Any other key is the application's, and gets none. */
final class UnusedKeys {

    /** Each warning compares a key with every task's name, and a flood of them would go unread. */
    private static final int MOST_WARNINGS = 20;

    private static final int SHORTEST_ABBREVIATION = 3;
    private static final Pattern WORD_BREAK = Pattern.compile("[._-]+|(?<=\\p{Ll})(?=\\p{Lu})");

    /** By the uniform spelling of what people write instead. */
    private static final Map<String, String> SYNONYMS = Map.of(
            "statepath", "state.directory",
            "statefolder", "state.directory",
            "statelocation", "state.directory",
            "poolthreads", "pool.size",
            "poolcoresize", "pool.size");

    /** Made only if there is a key to advise on, since sorting thousands of names would slow every start-up. */
    private final Supplier<Map<String, String>> tasksByUniformName;

    UnusedKeys(Collection<String> tasks) {
        tasksByUniformName = SingletonSupplier.of(() -> tasks.stream()
                .collect(Collectors.toMap(Spelling::uniform, task -> task, (first, second) -> first, TreeMap::new)));
    }

    /** Returns some warnings, and those for these keys, which no task has claimed and no annotation reads. */
    List<String> warnings(List<String> others, List<Key> keys) {
        Stream<String> forKeys = keys.stream()
                .filter(key -> !key.value().isBlank())
                .sorted(Comparator.comparing(key -> !asksForCluster(key)))
                .flatMap(key -> advice(key).map(advice -> key.value().place() + " has no effect" + advice).stream());
        List<String> warnings = Stream.concat(others.stream(), forKeys)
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
        if (key.isUnder(TaskKeys.TASKS)) {
            return forTask(key);
        }
        if (key.isUnder(TaskKeys.DEFAULTS)) {
            return forDefault(key.from(1));
        }
        if (key.isUnder("pools") && key.words().size() > 2) {
            return GlobalSettings.POOL.settingStart(key).isPresent()
                    ? Optional.empty()
                    : Spelling.nearMiss(key.from(2), GlobalSettings.POOL.keys())
                            .or(() -> inOtherWords("pool." + key.from(2), GlobalSettings.BINDER)
                                    .map(meant -> meant.substring("pool.".length())))
                            .map(nearest -> didYouMean(key.between(0, 2) + "." + nearest));
        }
        return forGlobal(key);
    }

    private Optional<String> forTask(Key key) {
        OptionalInt settingStart = TaskKeys.BINDER.settingStart(key);
        if (settingStart.isEmpty()) {
            return underExistingTask(key);
        }
        String name = key.between(1, settingStart.getAsInt());
        return Optional.of(" so far: there is no task '" + name + "'."
                + Spelling.nearest(name, tasksByUniformName.get().values())
                        .map(nearest -> " The nearest name is '" + nearest + "'.")
                        .orElse("")
                + (asksForCluster(key)
                        ? " If the task was renamed, it now runs on every replica. Put @TaskOptions(scope = \"cluster\") on its method, where a rename cannot lose it."
                        : ""));
    }

    private static boolean asksForCluster(Key key) {
        return Spelling.uniform(key.from(0)).endsWith("scope") && key.value().is("cluster");
    }

    private Optional<String> underExistingTask(Key key) {
        for (int word = key.words().size() - 1; word > 1; word--) {
            String task = tasksByUniformName.get().get(Spelling.uniform(key.between(1, word)));
            if (task != null && key.spells(1, word, task)) {
                return Optional.of(": task '" + task + "' has no setting '" + key.from(word) + "'.");
            }
        }
        return Optional.empty();
    }

    private static Optional<String> forDefault(String words) {
        Optional<String> setting = TaskKeys.BINDER.spelt(words);
        if (setting.isPresent()) {
            return setting.filter(TaskKeys.SCHEDULES::contains)
                    .map(schedule ->
                            ": a schedule cannot be a default. Set scheduling.tasks.<name>." + schedule + " instead.");
        }
        return TaskKeys.nearMiss(words)
                .or(() -> inOtherWords(words, TaskKeys.BINDER))
                .map(nearest -> didYouMean(TaskKeys.DEFAULTS + "." + nearest));
    }

    private static Optional<String> forGlobal(Key key) {
        return Spelling.nearMiss(key.from(0), GlobalSettings.BINDER.keys())
                .filter(nearest -> !key.spells(0, key.words().size(), nearest))
                .or(() -> inOtherWords(key.from(0), GlobalSettings.BINDER))
                .or(() -> inMisspeltSection(key))
                .or(() -> namedUnderMainPool(key))
                .map(UnusedKeys::didYouMean);
    }

    /** Finds {@code state.dir}, {@code thread-prefix} and {@code state.path}. */
    private static Optional<String> inOtherWords(String written, RecordBinder<?> ours) {
        if (ours.spelt(written).isPresent()) {
            return Optional.empty();
        }
        return Optional.ofNullable(SYNONYMS.get(Spelling.uniform(written)))
                .filter(ours.keys()::contains)
                .or(() -> ours.keys().stream()
                        .filter(key -> abbreviates(written, key))
                        .findFirst());
    }

    /** The first word must be whole, and not alone, or most of an application's own keys would fit. */
    private static boolean abbreviates(String written, String key) {
        List<String> words =
                WORD_BREAK.splitAsStream(written).map(Spelling::uniform).toList();
        List<String> full = WORD_BREAK.splitAsStream(key).toList();
        if (words.size() < 2 || !words.get(0).equals(full.get(0))) {
            return false;
        }
        int found = 1;
        for (String word : full.subList(1, full.size())) {
            if (found < words.size()
                    && words.get(found).length() >= SHORTEST_ABBREVIATION
                    && word.startsWith(words.get(found))) {
                found++;
            }
        }
        return found == words.size();
    }

    /** Finds {@code task.report.timeout} and {@code default.timeout}. */
    private static Optional<String> inMisspeltSection(Key key) {
        return Spelling.nearMiss(key.words().get(0), List.of(TaskKeys.DEFAULTS, TaskKeys.TASKS))
                .filter(section -> section.equals(TaskKeys.DEFAULTS)
                        ? TaskKeys.BINDER.spelt(key.from(1)).isPresent()
                        : TaskKeys.BINDER.settingStart(key).isPresent())
                .map(section -> section + "." + key.from(1));
    }

    /** Finds {@code pool.heavy.size}. */
    private static Optional<String> namedUnderMainPool(Key key) {
        return key.isUnder("pool")
                        && GlobalSettings.POOL.spelt(key.from(1)).isEmpty()
                        && GlobalSettings.POOL.settingStart(key).isPresent()
                ? Optional.of("pools." + key.from(1))
                : Optional.empty();
    }

    private static String didYouMean(String key) {
        return ". Did you mean " + Keys.PREFIX + key + "?";
    }
}
