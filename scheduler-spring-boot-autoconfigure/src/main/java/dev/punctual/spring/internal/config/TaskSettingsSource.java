package dev.punctual.spring.internal.config;

import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.log.Log;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.spring.internal.cron.Crons;
import dev.punctual.spring.internal.cron.InvalidCronException;
import java.time.Duration;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.env.Environment;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.util.ConcurrentLruCache;
import org.springframework.util.function.SingletonSupplier;

/**
 * Lays {@code scheduling.tasks.<name>.*} and {@code scheduling.defaults.*} over what tasks declare. The environment is
 * read once, when it is first needed. Any thread may call this.
 */
public final class TaskSettingsSource {

    private final Placeholders placeholders = new Placeholders();
    private final SingletonSupplier<TaskKeys> keys;
    private final Supplier<ZoneId> clockZone;

    /** Most tasks have the same values, and binding is slow beside the rest of scheduling one. */
    private final ConcurrentLruCache<Map<String, Value>, TaskProperties> bound =
            new ConcurrentLruCache<>(64, TaskProperties.BINDER::bind);

    /** The tasks of start-up, for suggestions. Later ones are not kept, since code can name tasks without end. */
    private final Set<String> startUpTasks = ConcurrentHashMap.newKeySet();

    private final AtomicBoolean isStartingUp = new AtomicBoolean(true);

    /**
     * Reads nothing yet.
     *
     * @param clockZone the scheduler's zone, which applies to a cron task that is given none
     */
    public TaskSettingsSource(Environment environment, Supplier<ZoneId> clockZone) {
        this.keys = SingletonSupplier.of(() -> new TaskKeys(new Keys(environment).list(), placeholders));
        this.clockZone = clockZone;
    }

    /** Says whether any key puts a task, or the default, in cluster scope. It checks nothing, and never throws. */
    public static boolean anyClusterScope(Environment environment) {
        Keys all = new Keys(environment);
        return Stream.concat(
                        all.find("scheduling.defaults.scope").stream(),
                        all.byName(TaskKeys.TASKS, TaskProperties.BINDER).values().stream()
                                .map(values -> values.get("scope")))
                .anyMatch(scope -> scope != null && scope.is("cluster"));
    }

    /** Leaves alone the keys that the annotation reads. Call it before resolving any task that they could be for. */
    public void notePlaceholders(Scheduled annotation) {
        placeholders.note(annotation);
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
     * @param declared {@link Schedule.None} for {@code cron = "-"}
     * @param declaredZone null if the task names none
     * @param declaredInitialDelay null if the task names none
     * @throws InvalidSettingException if a setting of this task, or a default, is bad
     */
    public ResolvedTask resolve(
            String name, Schedule declared, @Nullable ZoneId declaredZone, @Nullable Duration declaredInitialDelay) {
        if (name.equals(TaskSpec.ANONYMOUS)) {
            return new ResolvedTask(
                    declared, Objects.requireNonNullElse(declaredInitialDelay, Duration.ZERO), TaskSettings.DEFAULTS);
        }
        ResolvedTask task = layOver(name, declared, declaredZone, declaredInitialDelay);
        warnIfNeverFires(name, task.schedule());
        return task;
    }

    /**
     * Checks a task's settings ahead of time, so that a start-up that is bound to fail runs no task first.
     *
     * @throws InvalidSettingException if a setting of this task, or a default, is bad
     */
    public void check(String name) {
        defaults();
        layOver(name, new Schedule.None(), ZoneOffset.UTC, null);
    }

    /** Returns the settings of a task that has none of its own. */
    public TaskSettings defaults() {
        return bound.get(keys.obtain().defaults()).settings();
    }

    /**
     * Warns of keys that look meant for us and have no effect. Call it once, when start-up has resolved its tasks.
     *
     * @throws InvalidSettingException if a default is bad, which nothing else finds in an application with no task
     */
    public void reportUnused() {
        defaults();
        if (isStartingUp.getAndSet(false)) {
            new UnusedKeys(startUpTasks).warnings(keys.obtain().unused()).forEach(Log::warn);
        }
    }

    private ResolvedTask layOver(
            String name, Schedule declared, @Nullable ZoneId declaredZone, @Nullable Duration declaredInitialDelay) {
        if (isStartingUp.get()) {
            startUpTasks.add(name);
        }
        Map<String, Value> values = keys.obtain().defaults();
        Map<String, Value> own = keys.obtain().claim(name);
        values.putAll(own);
        TaskProperties task = bound.get(values);
        ZoneId zone = own.containsKey("zone") || declaredZone == null ? task.zone() : declaredZone;
        Duration delay = own.containsKey("initial-delay") || declaredInitialDelay == null
                ? task.initialDelay()
                : declaredInitialDelay;
        Schedule schedule = schedule(name, declared, own, task, Objects.requireNonNullElseGet(zone, clockZone));
        return new ResolvedTask(schedule, Objects.requireNonNullElse(delay, Duration.ZERO), task.settings());
    }

    private static Schedule schedule(
            String name, Schedule declared, Map<String, Value> own, TaskProperties task, ZoneId zone) {
        List<Value> set = TaskProperties.SCHEDULES.stream()
                .map(own::get)
                .filter(Objects::nonNull)
                .toList();
        if (set.size() > 1) {
            throw new InvalidSettingException(
                    "Task '" + name + "' has two schedules: " + set.get(0) + ", and " + set.get(1) + ".",
                    "Keep one of cron, fixed-rate and fixed-delay. To hide one that another file sets, set it to an empty value.");
        } else if (task.fixedRate() != null) {
            return new Schedule.FixedRate(task.fixedRate());
        } else if (task.fixedDelay() != null) {
            return new Schedule.FixedDelay(task.fixedDelay());
        } else if (task.cron() != null) {
            return set.get(0).is(Scheduled.CRON_DISABLED)
                    ? new Schedule.None()
                    : set.get(0).readWith(cron -> Crons.parse(cron, zone, task.dst()));
        }
        // A trigger that was built in code hides its zone, so only a zone set for that very task replaces it.
        return declared instanceof Schedule.Cron cron && (cron.zone() != null || own.containsKey("zone"))
                ? Crons.under(cron, zone, task.dst())
                : declared;
    }

    private static void warnIfNeverFires(String name, Schedule schedule) {
        if (schedule instanceof Schedule.Cron cron && Crons.neverFires(cron)) {
            Log.warn("Task '" + name + "' will never run: its cron expression '" + cron.expression()
                    + "' names a day that does not exist. Write L for the last day of a month, or \"-\" to disable"
                    + " the task.");
        }
    }
}
