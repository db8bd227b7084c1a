package dev.punctual.spring;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Reads and steers tasks by name. Punctual declares one bean of this type beside its scheduler. It is safe to call from
 * any thread, a task's own included.
 *
 * <pre>{@code
 * tasks.pause("reportJob.nightly");
 * long missed = tasks.status("heartbeat.send").fires().missed();
 * }</pre>
 *
 * <p>Every method that takes a name throws {@link NoSuchElementException} if no task has it. An action that cannot
 * apply, such as any action on {@code anonymous} or a run of a finished task, throws {@link IllegalStateException}, as
 * does one that cannot be stored, since the database is out of reach or the state directory cannot be written.
 * A call that throws changes nothing, and each action that succeeds is logged. An action on a cluster task reaches every
 * replica and outlives restarts; on any other task it lasts until the application stops, unless there is a state
 * directory.
 *
 * <p>Methods may be added, so implement this interface only in tests.
 */
public interface TaskControl {

    /** {@return the names of all tasks, sorted} */
    List<String> names();

    /**
     * Reads a task without holding it up.
     *
     * @param name the task's name
     * @return the task at one instant
     */
    TaskStatus status(String name);

    /**
     * Reads a task that may not exist.
     *
     * @param name the task's name
     * @return the task at one instant, or nothing if no task has the name
     */
    default Optional<TaskStatus> find(String name) {
        try {
            return Optional.of(status(name));
        } catch (NoSuchElementException unknown) {
            return Optional.empty();
        }
    }

    /**
     * Reads where a task's run is, why it last failed and who has steered it. This takes the stack of a run in progress.
     *
     * @param name the task's name
     * @return the task at one instant
     */
    TaskDetails details(String name);

    /**
     * Plays the coming fires forward, and runs no task. A run is taken to last its task's {@code expected-duration}, or
     * else as long as its recent runs did.
     *
     * <pre>{@code
     * assertThat(tasks.forecast(Duration.ofDays(1)).losses()).isEmpty();
     * }</pre>
     *
     * @param horizon how far to look
     * @return the fires that will be lost
     * @throws IllegalArgumentException if the horizon is past 366 days, or holds too many fires to play
     */
    TaskForecast forecast(Duration horizon);

    /**
     * Says what is wrong and what has been, over every task and key.
     *
     * <pre>{@code
     * assertThat(tasks.findings(Duration.ofDays(1))).isEmpty();
     * }</pre>
     *
     * @param range how far back to look
     * @return the worst 100, and how many there are
     * @throws IllegalArgumentException if the range is not above zero, or is past 30 days
     */
    TaskFindings findings(Duration range);

    /**
     * Counts the task's fires as skipped until it is resumed. A run in progress goes on to its end.
     *
     * @param name the task's name
     */
    void pause(String name);

    /**
     * Pauses the task, and records why and for how long.
     *
     * @param name the task's name
     * @param reason up to 500 characters, or null
     * @param until when the task resumes by itself, or null for never
     * @throws IllegalArgumentException if the reason is too long, or {@code until} has passed
     */
    void pause(String name, @Nullable String reason, @Nullable Instant until);

    /**
     * Pauses the task, and says what becomes of its fires meanwhile. The name of a keyed method pauses all its keys.
     *
     * @param name the task's name
     * @param reason up to 500 characters, or null
     * @param until when the task resumes by itself, or null for never
     * @param fires whether they are skipped or held
     * @throws IllegalArgumentException if the reason is too long, or {@code until} has passed
     */
    void pause(String name, @Nullable String reason, @Nullable Instant until, PausedFires fires);

    /**
     * Ends a pause. Fires that were skipped stay skipped, so no burst follows.
     *
     * @param name the task's name
     */
    void resume(String name);

    /** Pauses every task and key until {@link #resumeAll}, and skips their fires. */
    void pauseAll();

    /**
     * Pauses every task and key, those to come included: cluster tasks on all replicas, and node tasks on this one. Work
     * that may be a library's goes on, as do runs in progress.
     *
     * @param reason up to 500 characters, or null
     * @param until when they resume by themselves, or null for never
     * @param fires whether their fires are skipped or held
     * @throws IllegalArgumentException if the reason is too long, or {@code until} has passed
     */
    void pauseAll(@Nullable String reason, @Nullable Instant until, PausedFires fires);

    /** Ends the pause of everything. That of a task, a group or a keyed method goes on. */
    void resumeAll();

    /**
     * Pauses the tasks and keys of a group.
     *
     * @param group as their settings name it
     * @param reason up to 500 characters, or null
     * @param until when they resume by themselves, or null for never
     * @param fires whether their fires are skipped or held
     * @throws IllegalArgumentException if no task is in the group, the reason is too long, or {@code until} has passed
     */
    void pauseGroup(String group, @Nullable String reason, @Nullable Instant until, PausedFires fires);

    /**
     * Ends the pause of a group.
     *
     * @param group as the settings of its tasks name it
     * @throws IllegalArgumentException if no task is in the group
     */
    void resumeGroup(String group);

    /** Has this replica start no further cluster run, so that the others take them. It lasts until the replica stops. */
    void drain();

    /** Ends a drain. */
    void undrain();

    /** {@return the cluster runs on this replica, which once it is zero in a drain stays so} */
    int runningHere();

    /**
     * Asks for one run outside the schedule, and returns at once. The run starts when no other run of the task is in
     * progress, even if the task is paused, and moves no fire.
     *
     * @param name the task's name
     */
    void run(String name);

    /**
     * Interrupts the run in progress, on whichever replica has it, and returns at once. The run ends as a failure, with
     * no retry, and replays that wait are dropped. Later fires run as usual.
     *
     * @param name the task's name
     * @throws IllegalStateException if no run is in progress
     */
    void interrupt(String name);

    /**
     * Runs a past fire again as a manual run, and returns at once. The run reads the fire from {@link
     * dev.punctual.CurrentFire#due()}.
     *
     * @param name the task's name
     * @param due the instant of the fire
     * @throws IllegalArgumentException if the instant is in the future, or was no fire of the task's cron or fixed rate
     */
    void replay(String name, Instant due);

    /**
     * Runs a range of past fires again, in order, as {@link #replay(String, Instant)} runs one. It leaves out
     * those that the task's calendar skips.
     *
     * @param name the task's name
     * @param due the instant of the first fire
     * @param until the end of the range, which includes it
     * @throws IllegalArgumentException also if the range holds more than 1,000 fires
     */
    void replay(String name, Instant due, Instant until);

    /**
     * Replaces the task's schedule with a cron expression, and starts nothing.
     *
     * @param name the task's name
     * @param expression six fields or a macro, as in {@code @Scheduled}
     * @param zone the zone in which to read the expression
     * @throws IllegalArgumentException if the expression is not valid, never fires, or has more than 1,000 characters
     */
    void rescheduleWithCron(String name, String expression, ZoneId zone);

    /**
     * Replaces the task's schedule with a fixed rate, and starts nothing.
     *
     * @param name the task's name
     * @param period the time from one fire to the next
     * @throws IllegalArgumentException if the period is not above zero, or is past 100 years
     */
    void rescheduleAtFixedRate(String name, Duration period);

    /**
     * Replaces the task's schedule with a fixed delay, and starts nothing.
     *
     * @param name the task's name
     * @param delay the time from the end of a run to the next fire
     * @throws IllegalArgumentException if the delay is not above zero, or is past 100 years
     */
    void rescheduleWithFixedDelay(String name, Duration delay);

    /**
     * Replaces the task's schedule with one that may have dates, and starts nothing. As with the other ways to
     * reschedule, dates that are not given stay as they are.
     *
     * @param name the task's name
     * @param schedule a cron, a fixed rate or a fixed delay
     * @throws IllegalArgumentException if the schedule is not valid, or its dates cannot work for this task
     */
    void reschedule(String name, KeySchedule schedule);

    /**
     * Shows what {@link #reschedule} would do, and changes nothing.
     *
     * @param name the task's name
     * @param schedule a cron, a fixed rate or a fixed delay
     * @return up to ten fires that would come next, as the task's calendar keeps or moves them
     * @throws IllegalArgumentException if the schedule is not valid, or its dates cannot work for this task
     */
    List<Instant> preview(String name, KeySchedule schedule);

    /**
     * Goes back to the schedule that the application declares, and starts nothing.
     *
     * @param name the task's name
     */
    void reset(String name);

    /** What a pause does to the fires in it. */
    enum PausedFires {
        /** They are counted as skipped. */
        SKIP,
        /** They are treated as after downtime, which by default makes one late run at the resume. */
        HOLD
    }
}
