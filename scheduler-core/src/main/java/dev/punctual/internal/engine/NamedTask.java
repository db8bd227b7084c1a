package dev.punctual.internal.engine;

import dev.punctual.internal.rules.Fires;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSnapshot;
import java.time.Duration;

/**
 * What views can read and steer under one name. An action that cannot apply (to {@code anonymous}, or a run of a task
 * that is disabled or finished) throws {@link IllegalStateException} with the cause, and changes nothing.
 */
public interface NamedTask {

    /**
     * What meters need. Each event is counted in one process only, so counts sum across replicas.
     *
     * @param cronMissed the fires missed while the schedule was a cron
     * @param blocking how long others waited while this task held a thread
     * @param silence the time since the last success, or since registration
     */
    record Counts(Fires fires, long cronMissed, Duration blocking, Duration silence) {}

    String name();

    /** Returns a consistent reading, settled up to now. */
    TaskSnapshot snapshot();

    /** Returns a cheaper reading than a snapshot, settled up to now. */
    Counts counts();

    void pause();

    void resume();

    /** Asks for one run outside the schedule, as soon as no run is in progress. */
    void run();

    void reschedule(Schedule schedule);

    /** Goes back to the declared schedule. */
    void reset();
}
