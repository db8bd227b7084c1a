package dev.punctual.internal.engine;

import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.TaskRecord;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Running;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.internal.time.Nanos;
import java.util.List;

/** Where every live task stands, copied so that playing it forward touches nothing real.
 *
 * @param leftOut sentences on tasks that are not among the copies
 */
public record ForecastInput(Moment now, List<ForecastTask> tasks, List<String> leftOut) {

    public ForecastInput(Moment now, List<ForecastTask> tasks) {
        this(now, tasks, List.of());
    }

    /**
     * One task. Times are monotonic, and {@link Nanos#NEVER} where they do not apply.
     *
     * @param state to be forked, not stepped
     * @param deadline of its place in the queue, which it keeps when its oldest fire is lost
     * @param order decides between equal deadlines
     * @param turnInGroup its rank among those that have asked their group for a place
     * @param onThreadSince when the attempt in progress started
     * @param endsElsewhere whether its work goes on after its call returns, and so holds no thread
     */
    public record ForecastTask(
            String name,
            TaskState state,
            Placement placement,
            long deadline,
            long order,
            long turnInGroup,
            long onThreadSince,
            boolean endsElsewhere,
            List<TaskSnapshot.Run> recentRuns) {

        public ForecastTask withRecentRuns(List<TaskSnapshot.Run> runs) {
            return new ForecastTask(
                    name, state, placement, deadline, order, turnInGroup, onThreadSince, endsElsewhere, runs);
        }

        /** Copies a task whose state is kept elsewhere, as if this process were to make all its runs. */
        public static ForecastTask of(TaskState stored, TaskSnapshot seen, Placement placement, Moment clocks) {
            TaskState state = stored.fork(new TaskRecord(seen.name(), clocks), clocks);
            Running running = state.isInAttempt() ? seen.running() : null;
            long since = running == null ? Nanos.NEVER : clocks.nanosAt(Nanos.sinceEpoch(running.start()));
            return new ForecastTask(
                    seen.name(),
                    state,
                    placement,
                    state.wakeAt(),
                    Long.MAX_VALUE,
                    Nanos.NEVER,
                    since,
                    false,
                    seen.recentRuns());
        }
    }
}
