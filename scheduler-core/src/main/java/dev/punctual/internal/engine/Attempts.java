package dev.punctual.internal.engine;

import dev.punctual.internal.pool.Pool;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.time.Timebase;
import java.time.Instant;

/** Prepares attempts for the threads of one lane. */
final class Attempts {

    final Timebase timebase;
    final Pool watchdog;
    final TaskPool lane;

    Attempts(Timebase timebase, Pool watchdog, TaskPool lane) {
        this.timebase = timebase;
        this.watchdog = watchdog;
        this.lane = lane;
    }

    /** Returns an attempt, numbered from 1, for a thread of the lane to {@linkplain Attempt#make make}. */
    Attempt prepare(String taskName, TaskSettings settings, Instant due, int number, Work work, long now) {
        return new Attempt(this, taskName, settings, due, number, work, now);
    }
}
