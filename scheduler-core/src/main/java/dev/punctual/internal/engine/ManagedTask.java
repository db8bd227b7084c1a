package dev.punctual.internal.engine;

import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskHistory;
import dev.punctual.internal.rules.TaskLog;
import dev.punctual.internal.rules.TaskSnapshot;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** What views can read and steer under one name, in either scope. */
public interface ManagedTask {

    /**
     * What meters need, as this process has counted it.
     *
     * @param cronMissed the fires missed while the schedule was a cron
     * @param blocking how long others waited while this task held a thread
     * @param silence the time since the last success, or since registration
     */
    record Counts(Map<MissReason, Long> missedByReason, long cronMissed, Duration blocking, Duration silence) {

        public static final Counts NONE = new Counts(MissReason.each(reason -> 0), 0, Duration.ZERO, Duration.ZERO);

        public long missed(MissReason reason) {
            return missedByReason.getOrDefault(reason, 0L);
        }

        /** Adds the counts, and takes the longer silence. */
        public Counts plus(Counts other) {
            return new Counts(
                    MissReason.each(reason -> missed(reason) + other.missed(reason)),
                    cronMissed + other.cronMissed,
                    blocking.plus(other.blocking),
                    silence.compareTo(other.silence) > 0 ? silence : other.silence);
        }
    }

    /** What is kept of a task's runs and stretches of misses without a search, oldest first, and its history. */
    record Past(List<TaskSnapshot.Run> runs, List<TaskSnapshot.Miss> misses, TaskHistory history) {

        public static Past of(TaskLog log, TaskHistory history) {
            return new Past(log.allRuns(), log.misses(), history);
        }
    }

    String name();

    /** Returns a consistent reading, settled up to now. */
    TaskSnapshot snapshot();

    /** Is {@link #snapshot} with only as much of the past, and of a method's totals, as costs no query. */
    default TaskSnapshot glance() {
        return snapshot();
    }

    /** Returns a cheaper reading than a snapshot, settled up to now. */
    Counts counts();

    Placement placement();

    /** Returns a copy of the last 30 days. */
    TaskHistory history();

    /** Is what findings are explained from. It throws as {@link #history} does. */
    default Past past() {
        TaskSnapshot task = snapshot();
        return new Past(task.recentRuns(), task.recentMisses(), history());
    }

    /**
     * Returns the runs that are kept, oldest first.
     *
     * @throws StoreUnavailableException if the database is out of reach
     */
    default List<TaskSnapshot.Run> runLog() {
        return snapshot().recentRuns();
    }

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

    /** Puts in force what has changed while the application runs, for each task of this name. The scope stays. */
    void redeclare(UnaryOperator<Declaration> change);

    /** Returns copies of the tasks of this name, for a forecast on the given clocks. */
    List<ForecastInput.ForecastTask> forecastTasks(Moment clocks);

    /** Returns a sentence on what a forecast that has so many of its copies lacks, if it lacks anything. */
    default @Nullable String leftOutOfForecast(int played) {
        return null;
    }

    /** Returns the task of one key, if this name stands for keyed schedules. */
    default Optional<ManagedTask> key(String key) {
        return Optional.empty();
    }

    default boolean isInCluster() {
        return false;
    }

    /** Says whether this is a cluster task or keyed method that is on, and that no live replica runs. */
    default boolean isUnattended() {
        return false;
    }
}
