package dev.punctual.internal.engine;

import dev.punctual.internal.rules.Ledger;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.State;
import dev.punctual.internal.rules.Timeline;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/** Where every live task stands, copied so that playing it forward touches nothing real. */
public record ForecastInput(Moment now, List<Prospect> tasks) {

    /**
     * One task. Times are monotonic, and {@link Nanos#NEVER} where they do not apply.
     *
     * @param course to be forked, not stepped
     * @param deadline of its place in the queue
     * @param order decides between equal deadlines
     * @param attempts how many the run in progress has started
     * @param onThreadSince when the attempt in progress started
     */
    public record Prospect(
            String name,
            Timeline course,
            long deadline,
            long order,
            int attempts,
            long onThreadSince,
            List<TaskSnapshot.Run> recentRuns) {}

    static ForecastInput of(TaskRegistry directory, Clocks clocks) {
        List<Prospect> tasks = new ArrayList<>();
        for (NamedTask task : directory.all()) {
            if (!(task instanceof NodeTask)) {
                tasks.add(ofAdopted(task.snapshot(), clocks.now()));
            }
        }
        directory.liveTasks().forEach(task -> tasks.add(ofLive(task)));
        return new ForecastInput(clocks.now(), tasks);
    }

    private static Prospect ofLive(LiveTask task) {
        synchronized (task.record()) {
            Moment now = task.settle();
            QueuedStart turn = task.turn();
            Run run = task.run();
            return new Prospect(
                    task.name(),
                    task.course().fork(new Ledger(loss -> {}), now),
                    turn == null ? Nanos.NEVER : turn.deadline,
                    turn == null ? 0 : turn.order,
                    run == null ? 0 : run.attempts,
                    run == null || run.attempt == null ? Nanos.NEVER : run.attempt.start(),
                    task.record().history().runs());
        }
    }

    /** Takes the task from its next fire on, as if this process were to run them all. */
    private static Prospect ofAdopted(TaskSnapshot task, Moment now) {
        Timeline course = new Timeline(task.schedule(), task.settings(), new Ledger(loss -> {}), 0);
        Instant next = task.nextFire();
        if (next != null && task.state() != State.PAUSED && task.state() != State.DISABLED) {
            boolean namesItsOwn = task.schedule() instanceof Schedule.Cron;
            course.begin(now, namesItsOwn ? Duration.ZERO : Duration.between(Nanos.toInstant(now.wall()), next));
        }
        return new Prospect(
                task.name(), course, course.deadline(now), Long.MAX_VALUE, 0, Nanos.NEVER, task.recentRuns());
    }
}
