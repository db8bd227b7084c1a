package dev.punctual.internal.engine;

import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSnapshot.Running;
import dev.punctual.internal.rules.TaskSnapshot.State;
import dev.punctual.internal.rules.Timeline;
import dev.punctual.internal.time.Nanos;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The part of a snapshot that comes from a live task, and how several of one name combine. */
record Reading(
        Schedule schedule,
        TaskSettings settings,
        State state,
        @Nullable Running running,
        List<String> blockedBy,
        @Nullable Instant waitingSince,
        @Nullable Instant nextFire) {

    private static final List<State> LIVELIEST_FIRST =
            List.of(State.RUNNING, State.WAITING, State.SCHEDULED, State.PAUSED, State.DISABLED, State.FINISHED);

    static Reading finished(Schedule schedule, TaskSettings settings) {
        return new Reading(schedule, settings, State.FINISHED, null, List.of(), null, null);
    }

    /** Call under the record's lock, with the task settled. */
    static Reading of(LiveTask task, Moment now, boolean paused) {
        Timeline course = task.course();
        Run run = task.run();
        QueuedStart turn = task.turn();
        List<String> culprits = turn != null && turn.deadline <= now.nanos()
                ? task.lane().culprits(task.name(), turn.deadline, now.nanos())
                : List.of();
        return new Reading(
                course.schedule(),
                course.settings(),
                stateOf(task, now, paused),
                run == null ? null : run.running(),
                culprits,
                instantOf(course.waitingSince(now)),
                instantOf(course.nextFire(now)));
    }

    Reading and(Reading other) {
        Reading lead = LIVELIEST_FIRST.indexOf(other.state) < LIVELIEST_FIRST.indexOf(state) ? other : this;
        return new Reading(
                lead.schedule,
                lead.settings,
                lead.state,
                lead.running,
                blockedBy.isEmpty() ? other.blockedBy : blockedBy,
                earlier(waitingSince, other.waitingSince),
                earlier(nextFire, other.nextFire));
    }

    private static State stateOf(LiveTask task, Moment now, boolean paused) {
        Timeline course = task.course();
        if (course.isRunning()) {
            return State.RUNNING;
        }
        if (task.ending().isReached()) {
            return State.FINISHED;
        }
        if (!course.settings().enabled() || course.schedule() instanceof Schedule.None) {
            return State.DISABLED;
        }
        if (paused) {
            return State.PAUSED;
        }
        return course.waitingSince(now) == Nanos.NEVER ? State.SCHEDULED : State.WAITING;
    }

    private static @Nullable Instant instantOf(long wall) {
        return wall == Nanos.NEVER ? null : Nanos.toInstant(wall);
    }

    private static @Nullable Instant earlier(@Nullable Instant left, @Nullable Instant right) {
        return left == null || (right != null && right.isBefore(left)) ? right : left;
    }
}
