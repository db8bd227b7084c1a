package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.rules.Fires;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskSnapshot.Miss;
import dev.punctual.internal.rules.TaskSnapshot.Run;
import dev.punctual.internal.rules.Timeline;
import dev.punctual.internal.time.Nanos;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that the database holds of one task. Times are nanoseconds since the epoch, on the database's clock.
 *
 * @param rescheduled the schedule that an operator has put over the declared one
 * @param runWanted whether a manual run has been asked for and has yet to start
 * @param settled the time up to which the rest is true
 */
record StoredTask(
        Declaration declaration,
        @Nullable Schedule rescheduled,
        boolean paused,
        boolean runWanted,
        long settled,
        Timeline.State course,
        Fires fires,
        @Nullable OpenRun openRun,
        Past past) {

    boolean isCron() {
        return (rescheduled != null ? rescheduled : declaration.schedule()) instanceof Schedule.Cron;
    }

    /** Says whether this is a one-time task that has had its run. */
    boolean isFinished() {
        boolean nothingToCome = course.next() == Nanos.NEVER && course.waiting() == 0 && openRun == null;
        return nothingToCome && declaration.schedule() instanceof Schedule.Once;
    }

    /**
     * A run that has not ended.
     *
     * @param attempts how many have started; none for the repeat of a crashed run
     * @param resumeAt when the next attempt may start, or {@link Nanos#NEVER} while one is on a thread
     */
    record OpenRun(long due, long start, int attempts, boolean manual, String replica, long resumeAt) {

        boolean isOnThread() {
            return resumeAt == Nanos.NEVER;
        }

        OpenRun nextAttempt(String byReplica, long now) {
            return new OpenRun(due, attempts == 0 ? now : start, attempts + 1, manual, byReplica, Nanos.NEVER);
        }

        OpenRun waitingUntil(long time, int attemptsMade) {
            return new OpenRun(due, start, attemptsMade, manual, replica, Math.min(time, Nanos.NEVER - 1));
        }
    }

    /**
     * What has happened so far.
     *
     * @param lastSuccess or else when the row was made
     * @param silence the nanoseconds since then, paused and disabled time aside
     * @param startedAtLatestMiss how many fires had started when the latest was missed
     */
    record Past(
            long manualRuns,
            long retries,
            long lastSuccess,
            long silence,
            @Nullable Failure lastError,
            List<Run> runs,
            long startedAtLatestMiss,
            List<Miss> misses) {}
}
