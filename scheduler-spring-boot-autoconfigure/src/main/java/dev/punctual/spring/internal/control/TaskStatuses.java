package dev.punctual.spring.internal.control;

import dev.punctual.internal.rules.Fires;
import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.spring.TaskStatus;
import java.util.Collections;
import java.util.EnumMap;
import java.util.Map;

/** Copies a snapshot into the public types, which leaves the engine's own free to change. */
final class TaskStatuses {

    private TaskStatuses() {}

    static TaskStatus of(TaskSnapshot task) {
        TaskSnapshot.Failure error = task.lastError();
        return new TaskStatus(
                task.name(),
                task.schedule().toString(),
                TaskStatus.State.valueOf(task.state().name()),
                fires(task.fires()),
                task.blockedBy(),
                error == null ? null : new TaskStatus.Failure(error.time(), error.type(), error.message()),
                task.recentRuns().stream().map(TaskStatuses::run).toList(),
                NextFires.of(task));
    }

    static Map<TaskStatus.MissReason, Long> missedByReason(Fires fires) {
        Map<TaskStatus.MissReason, Long> missed = new EnumMap<>(TaskStatus.MissReason.class);
        for (MissReason reason : MissReason.values()) {
            missed.put(TaskStatus.MissReason.valueOf(reason.name()), fires.missed(reason));
        }
        return Collections.unmodifiableMap(missed);
    }

    private static TaskStatus.Fires fires(Fires fires) {
        return new TaskStatus.Fires(
                fires.due(),
                fires.started(),
                fires.missed(),
                fires.skipped(),
                fires.waiting(),
                missedByReason(fires),
                fires.missedIsLowerBound());
    }

    static TaskStatus.Run run(TaskSnapshot.Run run) {
        TaskStatus.Outcome outcome = TaskStatus.Outcome.valueOf(run.outcome().name());
        return new TaskStatus.Run(run.due(), run.start(), run.duration(), outcome, run.replica());
    }
}
