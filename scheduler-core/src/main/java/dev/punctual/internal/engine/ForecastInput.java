package dev.punctual.internal.engine;

import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskRecord;
import dev.punctual.internal.rules.TaskSettings.Scope;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** Where every live task stands, copied so that playing it forward touches nothing real.
 *
 * @param methodsLeftOut the keyed methods whose keys are in the database
 */
public record ForecastInput(Moment now, List<ForecastTask> tasks, List<String> methodsLeftOut) {

    public ForecastInput(Moment now, List<ForecastTask> tasks) {
        this(now, tasks, List.of());
    }

    /**
     * One task. Times are monotonic, and {@link Nanos#NEVER} where they do not apply.
     *
     * @param state to be forked, not stepped
     * @param deadline of its place in the queue, which it keeps when its oldest fire is lost
     * @param order decides between equal deadlines
     * @param onThreadSince when the attempt in progress started
     * @param endsElsewhere whether its work goes on after its call returns, and so holds no thread
     */
    public record ForecastTask(
            String name,
            TaskState state,
            Placement placement,
            long deadline,
            long order,
            long onThreadSince,
            boolean endsElsewhere,
            List<TaskSnapshot.Run> recentRuns) {}

    static ForecastInput of(Collection<NamedTask> listed, TaskRegistry registry, Clocks clocks) {
        List<ForecastTask> tasks = new ArrayList<>();
        List<String> leftOut = new ArrayList<>();
        for (NamedTask task : listed) {
            if (task instanceof KeyedMethod method) {
                // The keys of node scope are among the live tasks.
                if (method.snapshotWithoutTotals().settings().scope() == Scope.CLUSTER) {
                    leftOut.add(method.name());
                }
            } else if (!(task instanceof NodeTask && task.equals(registry.find(task.name())))) {
                tasks.add(ofAdopted(task.snapshot(), task.placement(), clocks.now()));
            }
        }
        registry.liveTasks().forEach(task -> tasks.add(ofLive(task)));
        return new ForecastInput(clocks.now(), tasks, leftOut);
    }

    private static ForecastTask ofLive(LiveTask task) {
        Placement placement = task.pool.placement();
        synchronized (task.owner) {
            task.settle();
            String name = task.spec.name();
            QueuedStart queued = task instanceof QueuedTask own ? own.queued : null;
            return new ForecastTask(
                    name,
                    task.state.fork(new TaskRecord(name, event -> {}, task.state.now())),
                    placement,
                    queued == null ? task.state.wakeAt() : queued.deadline,
                    queued == null ? 0 : queued.order,
                    task.attempt == null ? Nanos.NEVER : task.attempt.startNanos(),
                    task.owner.endsElsewhere,
                    task.owner.record.recentRuns());
        }
    }

    /** Takes the task from its next fire on, as if this process were to run them all. */
    private static ForecastTask ofAdopted(TaskSnapshot task, Placement placement, Moment now) {
        TaskState state =
                new TaskState(new TaskRecord(task.name(), event -> {}, now), task.schedule(), task.settings(), 0, now);
        Instant next = task.nextFire();
        if (next != null && task.paused() == null && task.state() != TaskSnapshot.State.DISABLED) {
            boolean namesItsOwn = task.schedule() instanceof Schedule.Cron;
            state.begin(namesItsOwn ? Duration.ZERO : Duration.between(Nanos.toInstant(now.wall()), next));
        }
        return new ForecastTask(
                task.name(), state, placement, state.wakeAt(), Long.MAX_VALUE, Nanos.NEVER, false, task.recentRuns());
    }
}
