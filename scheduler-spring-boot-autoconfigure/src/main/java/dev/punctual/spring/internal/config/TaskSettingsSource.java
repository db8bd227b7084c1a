package dev.punctual.spring.internal.config;

import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.log.Log;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSettings.Dst;
import dev.punctual.spring.internal.cron.Crons;
import dev.punctual.spring.internal.cron.InvalidCronException;
import java.time.Duration;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.env.Environment;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.util.function.SingletonSupplier;

/**
 * Lays {@code scheduling.tasks.<name>.*} and {@code scheduling.defaults.*} over what tasks declare. The environment is
 * read once, when it is first needed. Any thread may call this.
 */
public final class TaskSettingsSource {

    private final Placeholders placeholders = new Placeholders();
    private final SingletonSupplier<TaskConfiguration> configuration;
    private final Supplier<ZoneId> clockZone;

    /**
     * Reads nothing yet.
     *
     * @param clockZone the scheduler's zone, which applies to a cron task that is given none
     */
    public TaskSettingsSource(Environment environment, Supplier<ZoneId> clockZone) {
        this.configuration =
                SingletonSupplier.of(() -> new TaskConfiguration(new Keys(environment).list(), placeholders));
        this.clockZone = clockZone;
    }

    /** Says whether any key puts a task, or the default, in cluster scope. It checks nothing, and never throws. */
    public static boolean anyClusterScope(Environment environment) {
        return new TaskConfiguration(new Keys(environment).list(), new Placeholders()).anyClusterScope();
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
        layOver(name, new Schedule.None(), ZoneOffset.UTC, null);
    }

    /** Returns the settings of a task that has none of its own. */
    public TaskSettings defaults() {
        return configuration.obtain().defaults().settings();
    }

    /**
     * Warns of keys that look meant for us and have no effect. Call it once, when start-up has resolved its tasks.
     *
     * @throws InvalidSettingException if a default is bad, which nothing else finds in an application with no task
     */
    public void reportUnused() {
        configuration.obtain().defaults();
        configuration.obtain().finishStartUp().forEach(Log::warn);
    }

    private ResolvedTask layOver(
            String name, Schedule declared, @Nullable ZoneId declaredZone, @Nullable Duration declaredInitialDelay) {
        TaskDefaults defaults = configuration.obtain().defaults();
        TaskValues own = configuration.obtain().claim(name);
        TaskSettings settings = own.over(defaults.settings());
        Optional<ZoneId> ownZone = own.zone();
        ZoneId zone = ownZone.or(() -> Optional.ofNullable(declaredZone))
                .or(() -> Optional.ofNullable(defaults.zone()))
                .orElseGet(clockZone);
        Schedule schedule = own.schedule(name, zone, settings.dst())
                .orElseGet(() -> remake(declared, zone, ownZone.isPresent(), settings.dst()));
        Duration initialDelay =
                own.initialDelay().orElse(Objects.requireNonNullElse(declaredInitialDelay, defaults.initialDelay()));
        return new ResolvedTask(schedule, initialDelay, settings);
    }

    /** A trigger that was built in code hides its zone, so only a zone set for that very task replaces it. */
    private static Schedule remake(Schedule declared, ZoneId zone, boolean isOwnZone, Dst dst) {
        if (declared instanceof Schedule.Cron cron && (cron.zone() != null || isOwnZone)) {
            return Crons.under(cron, zone, dst);
        }
        return declared;
    }

    private static void warnIfNeverFires(String name, Schedule schedule) {
        if (schedule instanceof Schedule.Cron cron && Crons.neverFires(cron)) {
            Log.warn("Task '" + name + "' will never run: its cron expression '" + cron.expression()
                    + "' names a day that does not exist. Write L for the last day of a month, or \"-\" to disable"
                    + " the task.");
        }
    }
}
