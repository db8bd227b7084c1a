package dev.punctual.internal.engine;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A task on another scheduler. Give this to that scheduler in place of the task's own work. */
public interface Watch extends Runnable {

    /** Accounts for a fire and runs the work, unless the task is paused. It throws what the work throws. */
    @Override
    void run();

    /** Tells of a custom trigger's answer after a run: null for no more fires. */
    void nextFireAt(@Nullable Instant next);

    /** Tells that the task's trigger has thrown, which ends it. */
    void triggerFailed(Throwable failure);

    /** Tells that the other scheduler will not fire the task again. */
    void cancel();
}
