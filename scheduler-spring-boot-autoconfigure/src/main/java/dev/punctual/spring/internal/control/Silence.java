package dev.punctual.spring.internal.control;

import dev.punctual.internal.rules.TaskSnapshot;
import java.time.Duration;

/** The one test of {@code max-silence}, so that health, meters and the page agree. */
public final class Silence {

    private Silence() {}

    /** Says whether a task has gone too long without a success. A finished task owes none. */
    public static boolean isExceeded(TaskSnapshot task) {
        Duration limit = task.settings().maxSilence();
        return limit != null
                && task.state() != TaskSnapshot.State.FINISHED
                && task.silence().compareTo(limit) > 0;
    }
}
