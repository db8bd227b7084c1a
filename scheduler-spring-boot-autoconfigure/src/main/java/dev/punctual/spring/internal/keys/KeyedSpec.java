package dev.punctual.spring.internal.keys;

import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.engine.Work;
import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cron.Crons;
import java.time.Instant;
import java.util.function.Function;
import java.util.regex.Pattern;

/**
 * A keyed method.
 *
 * @param declaration has no schedule, since each key has its own
 * @param awaitsReady whether keys wait for the application to be ready
 * @param work gives what a run of a key does
 */
public record KeyedSpec(String name, Declaration declaration, boolean awaitsReady, Function<String, Work> work) {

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

    /** Returns a key's schedule under its method's daylight saving and dates, which may have changed since the put. */
    public static Schedule scheduleOfKey(Schedule own, Declaration method) {
        return Crons.under(own, method.settings().dst())
                .inheriting(method.schedule().inheritedDates());
    }

    /** Says whether a key runs once, at an instant that is still to come and that the method's dates allow. */
    public boolean hasInstantToCome(Schedule own, Instant now) {
        return !own.repeats() && scheduleOfKey(own, declaration).namesInstantAfter(Nanos.sinceEpoch(now));
    }

    /** Returns the task of one key. */
    public TaskSpec taskOf(String key, Schedule schedule) {
        return new TaskSpec(
                nameOf(key), declaration.with(scheduleOfKey(schedule, declaration)), awaitsReady, work.apply(key));
    }

    /** Returns a task that stands for all keys, where threads are asked for. It is never run. */
    public TaskSpec asTask() {
        return new TaskSpec(name, declaration, awaitsReady, attempt -> {});
    }

    public KeyedSpec with(Declaration anew) {
        return new KeyedSpec(name, anew, awaitsReady, work);
    }
}
