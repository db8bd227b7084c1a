package dev.punctual.internal.engine;

import dev.punctual.internal.rules.Fires;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskHistory;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSnapshot;
import java.time.Duration;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** What views can read and steer under one name, in either scope. */
public interface NamedTask {

    /**
     * What meters need. Each event is counted in one process only, so counts sum across replicas and restarts.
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

    Placement placement();

    /** Returns a copy of the last 30 days. */
    TaskHistory history();

    /** Says where the run is, if one is on a thread of this process. Reading a stack is costly. */
    Optional<RunLocation> locate();

    /**
     * Applies an action. One that throws changes nothing.
     *
     * @throws IllegalStateException if it cannot apply, as to {@code anonymous} or a run of a finished task
     * @throws IllegalArgumentException if an argument is wrong
     * @throws StoreUnavailableException if the database is out of reach
     */
    void steer(TaskAction action);

    /** Puts settings in force that have changed while the application runs. The scope stays. */
    default void redeclare(Schedule schedule, Duration initialDelay, TaskSettings settings) {
        redeclare(spec -> spec.with(schedule, initialDelay, settings));
    }

    /** Changes each of the tasks that share this name, which may have schedules of their own. */
    default void redeclare(UnaryOperator<TaskSpec> change) {
        throw new IllegalStateException("Task '" + name() + "' has one declaration, which must be given whole");
    }

    /** Returns the task of one key, if this name stands for keyed schedules. */
    default Optional<NamedTask> key(String key) {
        return Optional.empty();
    }
}
