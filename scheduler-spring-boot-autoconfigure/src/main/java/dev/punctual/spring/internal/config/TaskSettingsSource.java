package dev.punctual.spring.internal.config;

import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.log.Log;
import dev.punctual.internal.rules.Dates;
import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.InvalidDatesException;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSettings.SkipWhen;
import dev.punctual.spring.internal.cron.Crons;
import dev.punctual.spring.internal.cron.InvalidCronException;
import java.lang.reflect.Method;
import java.time.Duration;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.core.env.Environment;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.util.ConcurrentLruCache;
import org.springframework.util.function.SingletonSupplier;

/**
 * Lays {@code scheduling.tasks.<name>.*}, {@code @TaskOptions} and {@code scheduling.defaults.*} over what tasks declare.
 * The environment is read when it is first needed, and again on {@link #reload}. Any thread may call this.
 */
public final class TaskSettingsSource {

    private final Placeholders placeholders = new Placeholders();
    private final Environment environment;
    private final ListableBeanFactory beans;
    private final SingletonSupplier<Set<String>> pools;
    private final Map<String, SkipWhen> calendars = new ConcurrentHashMap<>();
    private final Supplier<ZoneId> clockZone;
    private final RenamedTasks renamed;
    private final GroupSettings groups;

    /** Most tasks have the same values, and binding is slow. They share the result, so that each keeps no copy. */
    private final ConcurrentLruCache<Map<String, Value>, TaskSettings> bound = new ConcurrentLruCache<>(64, this::bind);

    /** The tasks of start-up, for suggestions. Later ones are not kept, since code can name tasks without end. */
    private final Set<String> startUpTasks = ConcurrentHashMap.newKeySet();

    private final AtomicBoolean isStartingUp = new AtomicBoolean(true);

    private volatile TaskLayers layers;

    /** What a task with no settings of its own has declared, and what came of it. */
    private record Resolved(
            TaskLayers layers,
            Map<String, Value> defaults,
            ZoneId clockZone,
            Schedule declared,
            @Nullable ZoneId zone,
            @Nullable Duration initialDelay,
            Declaration inForce) {}

    /** Tasks that come in a crowd are mostly alike, and share the result. Any thread may replace it. */
    private volatile @Nullable Resolved latest;

    /**
     * Reads nothing yet.
     *
     * @param clockZone the scheduler's zone, which applies to a cron task that is given none
     */
    public TaskSettingsSource(Environment environment, ListableBeanFactory beans, Supplier<ZoneId> clockZone) {
        this.environment = environment;
        this.beans = beans;
        this.clockZone = clockZone;
        this.layers = new TaskLayers(new Keys(environment), placeholders);
        this.groups = new GroupSettings(new Keys(environment));
        this.renamed = new RenamedTasks(() -> layers, beans);
        this.pools = SingletonSupplier.of(() -> beans.getBeanProvider(PunctualProperties.class)
                .getIfAvailable(() -> PunctualProperties.bind(environment))
                .pools()
                .keySet());
    }

    /** Says whether any key puts a task, or the default, in cluster scope. It checks nothing, and never throws. */
    public static boolean anyClusterScope(Environment environment) {
        Keys all = new Keys(environment);
        return Stream.concat(
                        all.find("scheduling.defaults.scope").stream(),
                        all.byName(TaskKeys.TASKS, TaskKeys.BINDER).values().stream()
                                .map(values -> values.get("scope")))
                .anyMatch(scope -> scope != null && scope.is("cluster"));
    }

    /** Leaves alone the keys that the annotation reads. Call it before resolving any task that they could be for. */
    public void notePlaceholders(Scheduled annotation) {
        placeholders.note(annotation);
    }

    /** Reads the {@code @TaskOptions} of a task's method. Call it before the task is checked or resolved. */
    public synchronized void declare(String name, Method method) {
        layers.declare(name, method);
    }

    /**
     * Checks an annotation's cron and zone ahead of Spring, which would drop the cause of its refusal.
     *
     * @throws InvalidSettingException if either is bad
     */
    public void checkCron(String name, String resolvedExpression, String resolvedZone) {
        if (resolvedExpression.isEmpty() || resolvedExpression.equals(Scheduled.CRON_DISABLED)) {
            return;
        }
        try {
            Crons.checkAsSpringDoes(resolvedExpression, resolvedZone);
        } catch (InvalidCronException refusal) {
            throw new InvalidSettingException(
                    "The @Scheduled annotation of task '" + name + "' is not valid. " + refusal.problem(),
                    refusal.fix());
        }
    }

    /**
     * Returns what is in force for a task. Work with no name takes no settings.
     *
     * @param declared {@link Schedule#NONE} for {@code cron = "-"}
     * @param declaredZone null if the task names none
     * @param declaredInitialDelay null if the task names none
     * @throws InvalidSettingException if a setting of this task, or a default, is bad
     */
    public Declaration resolve(
            String name, Schedule declared, @Nullable ZoneId declaredZone, @Nullable Duration declaredInitialDelay) {
        if (name.equals(TaskSpec.ANONYMOUS)) {
            return new Declaration(
                            declared,
                            Objects.requireNonNullElse(declaredInitialDelay, Duration.ZERO),
                            TaskSettings.DEFAULTS)
                    .with(Declaration.Role.LIBRARY);
        }
        return resolve(name, Declaration.Role.APPLICATION, declared, declaredZone, declaredInitialDelay);
    }

    /** As {@link #resolve}, for a task that may be a library's and so takes only the keys under its own name. */
    public Declaration resolveWithoutDefaults(
            String name, Schedule declared, @Nullable ZoneId declaredZone, @Nullable Duration declaredInitialDelay) {
        return resolve(name, Declaration.Role.LIBRARY, declared, declaredZone, declaredInitialDelay);
    }

    /**
     * Checks a task's settings ahead of time, so that a start-up that is bound to fail runs no task first.
     *
     * @throws InvalidSettingException if a setting of this task, or a default, is bad
     */
    public void check(String name) {
        defaults();
        settingsOf(layers.options(name));
        if (!layers.own(name).isEmpty()) {
            layOver(name, ours(layers.defaults()), Schedule.NONE, ZoneOffset.UTC, null);
        }
    }

    /** Says whether a task has a setting under its own name or in its annotation, rather than by default. */
    public boolean setsOwn(String name, String setting) {
        return layers.own(name).containsKey(setting);
    }

    public RenamedTasks renamedTasks() {
        return renamed;
    }

    /** Returns the settings of a task that has none of its own. */
    public TaskSettings defaults() {
        return settingsOf(ours(layers.defaults()));
    }

    /**
     * Reads the environment anew, so that tasks can be resolved again. A bad value or a new scope is warned of, and the old
     * value stays.
     *
     * @param liveTasks the tasks to check besides those of methods, each with its role and the schedule in its code
     */
    public synchronized void reload(Map<String, Declaration> liveTasks) {
        // A group's limit is not among a task's own values.
        groups.reload();
        bound.clear();
        TaskLayers old = layers;
        Map<String, Value> oldDefaults = ours(old.defaults());
        layers = old.reload(liveTasks.keySet(), (name, values, defaults) -> {
            Declaration inCode = liveTasks.get(name);
            boolean takesDefaults = inCode == null || inCode.role() != Declaration.Role.LIBRARY;
            Map<String, Value> all =
                    name.isEmpty() ? ours(values) : TaskLayers.lay(values, takesDefaults ? ours(defaults) : Map.of());
            Map<String, Value> before = name.isEmpty()
                    ? oldDefaults
                    : TaskLayers.lay(old.own(name), takesDefaults ? oldDefaults : Map.of());
            ZoneId zone = Objects.requireNonNullElseGet(settingsOf(all).zone(), clockZone);
            Schedule own = schedule(
                    name, inCode == null ? Schedule.NONE : inCode.schedule(), values, settingsOf(all), ZoneOffset.UTC);
            dated(name, own, name.isEmpty() ? Map.of() : values, settingsOf(all), zone);
            if (settingsOf(all).scope() != settingsOf(before).scope()) {
                throw new InvalidSettingException(
                        (name.isEmpty() ? "The default scope" : "The scope of task '" + name + "'") + " has changed.",
                        "That needs a restart.");
            }
        });
    }

    /**
     * Warns of keys that look meant for us and have no effect. Call it once, when start-up has resolved its tasks.
     *
     * @throws InvalidSettingException if a default is bad, which nothing else finds in an application with no task
     */
    public void reportUnused() {
        defaults();
        if (isStartingUp.getAndSet(false)) {
            new UnusedKeys(startUpTasks)
                    .warnings(InvisibleCharacters.warnings(environment), layers.unusedKeys())
                    .forEach(Log::warn);
            groups.warnings().forEach(Log::warn);
            startUpTasks.clear();
        }
    }

    @SuppressWarnings("ReferenceEquality") // Equal schedules may have different triggers, each with its own state.
    private Declaration resolve(
            String name,
            Declaration.Role role,
            Schedule declared,
            @Nullable ZoneId zone,
            @Nullable Duration initialDelay) {
        if (isStartingUp.get()) {
            startUpTasks.add(name);
        }
        TaskLayers present = layers;
        Map<String, Value> defaults = role == Declaration.Role.LIBRARY ? Map.of() : ours(present.defaults());
        if (!present.own(name).isEmpty()) {
            return warnIfNeverFires(
                    name, layOver(name, defaults, declared, zone, initialDelay).with(role));
        }
        ZoneId clock = clockZone.get();
        Resolved known = latest;
        if (known == null
                || known.declared() != declared
                || known.layers() != present
                || known.inForce().role() != role
                || !known.defaults().equals(defaults)
                || !known.clockZone().equals(clock)
                || !Objects.equals(known.zone(), zone)
                || !Objects.equals(known.initialDelay(), initialDelay)) {
            Declaration inForce =
                    layOver(name, defaults, declared, zone, initialDelay).with(role);
            known = new Resolved(present, defaults, clock, declared, zone, initialDelay, inForce);
            latest = known;
        }
        return warnIfNeverFires(name, known.inForce());
    }

    private Declaration layOver(
            String name,
            Map<String, Value> defaults,
            Schedule declared,
            @Nullable ZoneId declaredZone,
            @Nullable Duration declaredInitialDelay) {
        Map<String, Value> own = layers.own(name);
        Map<String, Value> values = TaskLayers.lay(own, defaults);
        if (declaredZone != null && !own.containsKey("zone")) {
            values.remove("zone");
        }
        if (declaredInitialDelay != null && !own.containsKey("initial-delay")) {
            values.remove("initial-delay");
        }
        TaskSettings task = settingsOf(values);
        ZoneId zone = Objects.requireNonNullElseGet(task.zone() == null ? declaredZone : task.zone(), clockZone);
        Duration delay = task.initialDelay() == null ? declaredInitialDelay : task.initialDelay();
        return new Declaration(
                dated(name, schedule(name, declared, own, task, zone), own, task, zone),
                Objects.requireNonNullElse(delay, Duration.ZERO),
                task);
    }

    /** A default that names a pool, in an application that has no pools, is a key of the application's own. */
    private Map<String, Value> ours(Map<String, Value> defaults) {
        if (!defaults.containsKey("pool") || !pools.obtain().isEmpty()) {
            return defaults;
        }
        Map<String, Value> values = new HashMap<>(defaults);
        values.remove("pool");
        return values;
    }

    private TaskSettings settingsOf(Map<String, Value> values) {
        return values.isEmpty() ? TaskSettings.DEFAULTS : bound.get(values);
    }

    private TaskSettings bind(Map<String, Value> values) {
        TaskSettings task = TaskKeys.BINDER.bind(values);
        Value pool = task.pool() == null ? null : values.get("pool");
        Value skipWhen = task.skipWhen() == null ? null : values.get("skip-when");
        if (pool != null && task.dedicatedThread()) {
            throw pool.refuse(
                    "A task in a pool cannot have a dedicated thread too.", "Keep one of pool and dedicated-thread.");
        }
        Map<String, String> sources = new TreeMap<>();
        values.forEach((setting, value) -> sources.put(setting, value.place()));
        return task.with(
                        "pool",
                        pool == null ? null : new GlobalSettings(new Keys(environment)).poolNamed(pool, pools.obtain()))
                .with("group", task.group() == null ? null : groups.named(Objects.requireNonNull(values.get("group"))))
                .with("skipWhen", skipWhen == null ? null : calendar(skipWhen))
                .with("sources", Collections.unmodifiableMap(sources));
    }

    /** Tasks share one for each bean, so that its failures are counted together and equal settings compare equal. */
    private SkipWhen calendar(Value value) {
        SkipWhen known = calendars.get(value.stripped());
        SkipWhen calendar = known == null ? SkipWhenBean.named(value, beans) : known;
        return calendars.computeIfAbsent(value.stripped(), name -> calendar);
    }

    private static Schedule schedule(
            String name, Schedule declared, Map<String, Value> own, TaskSettings task, ZoneId zone) {
        List<Value> set = new ArrayList<>();
        for (String setting : TaskKeys.SCHEDULES) {
            if (own.containsKey(setting)) {
                set.add(own.get(setting));
            }
        }
        if (set.size() > 1) {
            throw new InvalidSettingException(
                    "Task '" + name + "' has two schedules: " + set.get(0) + ", and " + set.get(1) + ".",
                    "Keep one of cron, fixed-rate and fixed-delay. To hide one that another file sets, set it to an empty value.");
        } else if (task.fixedRate() != null) {
            return Schedule.fixedRate(task.fixedRate());
        } else if (task.fixedDelay() != null) {
            return Schedule.fixedDelay(task.fixedDelay());
        } else if (task.cron() != null) {
            return set.get(0).is(Scheduled.CRON_DISABLED)
                    ? Schedule.NONE
                    : set.get(0).readWith(cron -> Crons.parse(cron, zone, task.dst()));
        }
        // A trigger that was built in code hides its zone, so only a zone set for that very task replaces it.
        return !declared.hidesZone() || own.containsKey("zone")
                ? declared.inZone(zone, task.dst(), Crons::parse)
                : declared;
    }

    /** A default that has no effect on this task is no fault, as its own setting would be. */
    private static Schedule dated(
            String name, Schedule undated, Map<String, Value> own, TaskSettings task, ZoneId zone) {
        Schedule schedule = undated.inheriting(Dates.of(task, zone));
        Dates given = new Dates(
                null,
                null,
                own.containsKey("every") ? task.every() : null,
                own.containsKey("skip-to") ? task.skipTo() : null,
                null);
        try {
            schedule.under(task).checked(given);
            return schedule;
        } catch (InvalidDatesException refusal) {
            throw new InvalidSettingException(
                    task.sources().get(refusal.setting()) + " cannot work"
                            + (name.isEmpty() ? "" : " for task '" + name + "'") + ": " + refusal.problem(),
                    refusal.fix());
        }
    }

    private static Declaration warnIfNeverFires(String name, Declaration task) {
        if (task.schedule().neverFires()) {
            Log.warn("Task '" + name + "' will never run: its schedule, " + task.schedule()
                    + ", names a day that does not exist. Write L for the last day of a month, or \"-\" to disable"
                    + " the task.");
        }
        return task;
    }
}
