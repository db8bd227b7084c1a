package dev.punctual.spring.internal.config;

import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.StateCodec;
import dev.punctual.spring.internal.spelling.Spelling;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;
import org.springframework.util.function.SingletonSupplier;

/**
 * Finds a {@code scope: cluster} or an {@code enabled: false} that a rename has left behind, so that the task would run on
 * every replica, or run though it was switched off. The key may instead be for a task that a runner is yet to schedule.
 * So the tasks that may have lost it wait for the end of start-up, which fails if no task has taken the key by then.
 */
public final class RenamedTasks {

    /** Boot's ways of writing false. */
    private static final List<String> FALSE = List.of("false", "off", "no", "0");

    /** A key that no task has taken, and the tasks that may have lost it. */
    private record LostSetting(Key key, String oldName, String setting, List<String> tasks) {}

    private final Supplier<TaskLayers> layers;
    private final ListableBeanFactory beans;
    private final Supplier<Set<String>> suspects = SingletonSupplier.of(
            () -> find().flatMap(lost -> lost.tasks().stream()).collect(Collectors.toSet()));

    /** Empty unless some key may have been left behind, so that most starts read no store for it. */
    private final Supplier<Map<String, String>> stored = SingletonSupplier.of(this::readStoredSchedules);

    /** The tasks that have no stored state, and a schedule that is stored under another name. */
    private final Map<String, String> newcomers = new ConcurrentHashMap<>();

    RenamedTasks(Supplier<TaskLayers> layers, ListableBeanFactory beans) {
        this.layers = layers;
        this.beans = beans;
    }

    /** Says whether a method's task must wait for the end of start-up. First ask when all methods have been declared. */
    public boolean mayHaveLostASetting(String task, Schedule schedule) {
        Map<String, String> before = stored.get();
        if (!before.isEmpty() && !before.containsKey(task) && schedule.hasFires() && schedule.repeats()) {
            String text = StateCodec.write(schedule);
            if (restrictingKeys().anyMatch(key -> wasStoredWith(key, text))) {
                newcomers.put(task, text);
            }
        }
        return suspects.get().contains(task) || newcomers.containsKey(task);
    }

    /** Is {@link #check()} for one task that cannot wait for the end of start-up. */
    public void check(String task) {
        refuseFirst(find().filter(lost -> lost.tasks().contains(task)));
    }

    /**
     * Call it when start-up has scheduled its tasks.
     *
     * @throws InvalidSettingException if a task has plausibly lost a setting
     */
    public void check() {
        // Where scheduling stays off, the settings of its methods are unused for a reason that has been logged.
        if (beans.getBeanNamesForType(ScheduledAnnotationBeanPostProcessor.class, false, false).length > 0) {
            refuseFirst(find());
        }
    }

    private static void refuseFirst(Stream<LostSetting> settings) {
        settings.findFirst().ifPresent(lost -> {
            boolean isScope = lost.setting().equals("scope");
            String key = Keys.PREFIX + "tasks."
                    + (lost.tasks().size() == 1 ? lost.tasks().get(0) : "<name>") + "." + lost.setting();
            throw lost.key()
                    .value()
                    .refuse(
                            "There is no task '" + lost.oldName() + "'. If it is now '"
                                    + String.join("' or '", lost.tasks()) + "', it would run "
                                    + (isScope ? "on every replica." : "though it was switched off."),
                            "Move the value to " + key + ", or remove it. If it is meant for some other task, set "
                                    + key + "=" + (isScope ? "node" : "true") + " as well.");
        });
    }

    private Stream<LostSetting> find() {
        DeclaredNames declared = new DeclaredNames(beans);
        return restrictingKeys().flatMap(key -> lostSetting(key, declared).stream());
    }

    private Stream<Key> restrictingKeys() {
        return layers.get().unusedKeys().stream()
                .filter(key -> key.isUnder(TaskKeys.TASKS) && key.words().size() > 2)
                .filter(key -> restricts(Spelling.uniform(key.from(key.words().size() - 1)), key.value()));
    }

    private Map<String, String> readStoredSchedules() {
        Map<String, String> all = new HashMap<>();
        if (restrictingKeys().findAny().isPresent()) {
            beans.getBeanProvider(StoredSchedules.class).forEach(store -> all.putAll(store.byTask()));
        }
        return all;
    }

    private boolean wasStoredWith(Key key, @Nullable String schedule) {
        return schedule != null
                && stored.get().entrySet().stream()
                        .anyMatch(task -> task.getValue().equals(schedule)
                                && key.spells(1, key.words().size() - 1, task.getKey()));
    }

    private Optional<LostSetting> lostSetting(Key key, DeclaredNames declared) {
        int last = key.words().size() - 1;
        String setting = Spelling.uniform(key.from(last));
        TaskLayers now = layers.get();
        Value byDefault = now.defaults().get(setting);
        if (byDefault != null && restricts(setting, byDefault)) {
            return Optional.empty();
        }
        String oldName = key.between(1, last);
        Map<String, Method> methods = now.methods();
        List<String> tasks = methods.entrySet().stream()
                .filter(task -> resembles(key, task.getKey(), task.getValue(), declared)
                        || wasStoredWith(key, newcomers.get(task.getKey())))
                .map(Map.Entry::getKey)
                .filter(task -> !now.own(task).containsKey(setting))
                .sorted()
                .toList();
        return tasks.isEmpty()
                        || declared.contains(
                                oldName,
                                owners(key),
                                tasks.stream().map(methods::get).toList())
                ? Optional.empty()
                : Optional.of(new LostSetting(key, oldName, setting, tasks));
    }

    private static boolean restricts(String setting, Value value) {
        return setting.equals("scope")
                ? value.is("cluster")
                : setting.equals("enabled") && FALSE.stream().anyMatch(value::is);
    }

    /** Says whether the key's name has the task's bean or its method, or is a near miss of the task's name. */
    private static boolean resembles(Key key, String task, Method method, DeclaredNames declared) {
        int last = key.words().size() - 1;
        return owners(key).stream()
                        .anyMatch(owner -> Spelling.uniform(task).equals(owner + Spelling.uniform(method.getName()))
                                || declared.isMethodOf(owner, method))
                || methodStarts(key).anyMatch(word -> key.spells(word, last, method.getName()))
                || Spelling.nearMiss(key.between(1, last), List.of(task)).isPresent();
    }

    /** Returns each reading of the bean's part of the name. */
    private static List<String> owners(Key key) {
        return methodStarts(key)
                .mapToObj(word -> Spelling.uniform(key.between(1, word)))
                .toList();
    }

    /**
     * The method is the name's last word, but a variable's underscores do not say where that starts. A name of one word has
     * no method: applications have keys of their own such as {@code scheduling.tasks.cleanup.enabled}.
     */
    private static IntStream methodStarts(Key key) {
        int last = key.words().size() - 1;
        return IntStream.range(key.isVariable() ? 2 : Math.max(2, last - 1), last);
    }
}
