package dev.punctual.spring.internal.keyed;

import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.engine.Work;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.spring.internal.cron.Crons;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Function;
import java.util.regex.Pattern;

/**
 * A keyed method, with its settings.
 *
 * @param initialDelay before the first fire of a new key
 * @param awaitsReady whether keys wait for the application to be ready
 * @param work gives what a run of a key does
 */
public record KeyedSpec(
        String name, Duration initialDelay, TaskSettings settings, boolean awaitsReady, Function<String, Work> work) {

    private static final Pattern CHARACTERS = Pattern.compile("[A-Za-z0-9._-]*");

    public static boolean isKey(String text) {
        return !text.isEmpty() && text.length() <= 200 && couldBeInName(text);
    }

    public static boolean couldBeInName(String text) {
        return CHARACTERS.matcher(text).matches();
    }

    public String nameOf(String key) {
        return name + "." + key;
    }

    public String keyOf(String taskName) {
        return taskName.substring(name.length() + 1);
    }

    /** Returns the task of one key. The schedule may have been stored under another rule for daylight saving. */
    public TaskSpec taskOf(String key, Schedule schedule) {
        Schedule inForce = schedule instanceof Schedule.Cron cron
                ? Crons.under(cron, Objects.requireNonNull(cron.zone()), settings.dst())
                : schedule;
        return new TaskSpec(nameOf(key), inForce, initialDelay, settings, awaitsReady, work.apply(key));
    }

    /** Returns a task that stands for all keys, where threads are asked for. It is never run. */
    public TaskSpec asTask() {
        return new TaskSpec(name, new Schedule.None(), Duration.ZERO, settings, awaitsReady, attempt -> {});
    }

    public KeyedSpec with(Duration newDelay, TaskSettings newSettings) {
        return new KeyedSpec(name, newDelay, newSettings, awaitsReady, work);
    }
}
