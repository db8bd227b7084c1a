package dev.punctual.internal.rules;

import dev.punctual.internal.rules.TaskSnapshot.Pause;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What each action, or a new declaration, does to a {@link TaskState}, and when an action is refused. */
final class Steering {

    private Steering() {}

    static void check(TaskState task, TaskAction action) {
        String obstacle = obstacle(task, action);
        if (obstacle != null) {
            throw new IllegalStateException(
                    "Cannot " + action.verb() + " task '" + task.record.name + "': " + obstacle);
        }
        Instant until = action.until();
        if (action.kind() == TaskAction.Kind.REPLAY) {
            task.runs.manual().firesOf(action, task.schedule(), task.now());
        } else if (until != null && Nanos.sinceEpoch(until) <= task.now().wall()) {
            throw new IllegalArgumentException("A pause must end in the future, and " + until + " has passed");
        }
    }

    /** Changes what all the tasks of the name share. */
    static void record(TaskRecord record, TaskAction action) {
        switch (action.kind()) {
            case PAUSE ->
                record.pause =
                        new Pause(action.by(), Nanos.toInstant(record.now.wall()), action.reason(), action.until());
            case RESUME -> record.pause = null;
            case RESCHEDULE, RESET -> record.rescheduled = action.schedule();
            default -> {}
        }
        record.steered(action);
    }

    static void apply(TaskState task, TaskAction action) {
        switch (action.kind()) {
            case RUN -> task.runs.manual().askForRun(task.now());
            case REPLAY ->
                task.runs
                        .manual()
                        .askForReplays(task.runs.manual().firesOf(action, task.schedule(), task.now()), task.now());
            case INTERRUPT -> task.runs.interrupt(action.by());
            case RESCHEDULE, RESET -> followScheduleInForce(task, action.kind() == TaskAction.Kind.RESET);
            default -> {}
        }
    }

    static void declare(TaskState task, Schedule schedule, Duration initialDelay, TaskSettings settings) {
        boolean changed = !task.declaration().sameAs(Declaration.of(schedule, settings));
        boolean moves = !task.schedule().toString().equals(schedule.toString())
                || (schedule instanceof Schedule.Cron && task.settings().dst() != settings.dst());
        task.timeline.use(settings);
        if (changed) {
            task.declared = moves ? schedule : task.schedule();
            task.record.rescheduled = null;
        }
        if (changed && moves && !task.ended) {
            task.timeline.follow(schedule);
            if (schedule instanceof Schedule.Once && task.timeline.hasBegun()) {
                task.timeline.begin(initialDelay);
            }
        }
        if (!settings.enabled()) {
            task.runs.manual().clear();
        }
    }

    @SuppressWarnings("ReferenceEquality") // A reschedule to an equal schedule is still undone by a reset.
    private static void followScheduleInForce(TaskState task, boolean isReset) {
        Schedule inForce = Objects.requireNonNullElse(task.record.rescheduled, task.declared);
        if (!task.isFinished() && (!isReset || inForce != task.schedule())) {
            task.timeline.follow(inForce);
        }
    }

    private static @Nullable String obstacle(TaskState task, TaskAction action) {
        String finished = task.isFinished() ? "it has finished" : null;
        String obstacleToRun = finished != null || task.settings().enabled() ? finished : "its settings disable it";
        return switch (action.kind()) {
            case PAUSE, RESUME, RESET -> null;
            case RESCHEDULE -> finished;
            case RUN -> obstacleToRun;
            case REPLAY ->
                obstacleToRun == null && task.runs.isRepeatHeld()
                        ? "a crashed run waits to be repeated. Resume the task, or interrupt that run"
                        : obstacleToRun;
            case INTERRUPT ->
                task.hasOpenRun()
                                || !task.record.detached.isEmpty()
                                || !task.runs.replays().isEmpty()
                        ? null
                        : "no run is in progress";
        };
    }
}
