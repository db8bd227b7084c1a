package dev.punctual.internal.rules;

import dev.punctual.internal.rules.TaskSnapshot.State;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Builds the one view of a name from the states of its tasks. */
public final class TaskSnapshots {

    private static final List<State> LIVELIEST_FIRST =
            List.of(State.RUNNING, State.WAITING, State.SCHEDULED, State.PAUSED, State.DISABLED, State.FINISHED);

    private TaskSnapshots() {}

    /**
     * Reads settled tasks that share a record. The liveliest stands for all.
     *
     * @param blockers the tasks that hold them up now
     * @param nanos up to when silence is counted
     */
    public static TaskSnapshot of(List<TaskState> tasks, List<String> blockers, long nanos) {
        TaskState lead = tasks.get(0);
        long waitingSince = Nanos.NEVER;
        long nextFire = Nanos.NEVER;
        for (TaskState task : tasks) {
            lead = LIVELIEST_FIRST.indexOf(stateOf(task)) < LIVELIEST_FIRST.indexOf(stateOf(lead)) ? task : lead;
            waitingSince = Math.min(waitingSince, task.waitingSince());
            nextFire = Math.min(nextFire, task.nextFire());
        }
        TaskRecord record = lead.record;
        Set<String> blockedBy = new LinkedHashSet<>(blockers);
        record.misses.stretches.forEach(miss -> blockedBy.addAll(miss.blockedBy()));
        OpenRun running = runningOf(lead);
        return new TaskSnapshot(
                record.name,
                lead.schedule(),
                record.rescheduled != null,
                stateOf(lead),
                lead.settings(),
                record.fires(),
                record.manualRuns,
                record.retries,
                record.lockedOut,
                List.copyOf(blockedBy),
                record.lastError,
                lead.endedBy,
                record.lastSuccess,
                running == null ? null : running.running(),
                record.pause,
                lead.runs.replays().size(),
                record.recentRuns(),
                record.misses.stretches,
                record.actions,
                instantOf(waitingSince),
                instantOf(nextFire),
                Duration.ofNanos(record.silence.at(nanos)));
    }

    private static State stateOf(TaskState task) {
        if (runningOf(task) != null) {
            return State.RUNNING;
        }
        if (task.isFinished()) {
            return State.FINISHED;
        }
        if (!task.settings().enabled() || task.schedule() instanceof Schedule.None) {
            return State.DISABLED;
        }
        if (task.record.pause != null) {
            return State.PAUSED;
        }
        return task.waitingSince() != Nanos.NEVER || task.hasRequest() ? State.WAITING : State.SCHEDULED;
    }

    private static @Nullable OpenRun runningOf(TaskState task) {
        OpenRun open = task.runs.open;
        if (open != null && open.attempts > 0 && (open.isInAttempt() || !task.isFinished())) {
            return open;
        }
        return task.record.detached.isEmpty()
                ? null
                : task.record.detached.iterator().next();
    }

    private static @Nullable Instant instantOf(long wall) {
        return wall == Nanos.NEVER ? null : Nanos.toInstant(wall);
    }
}
