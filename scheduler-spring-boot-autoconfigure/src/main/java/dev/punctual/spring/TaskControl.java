package dev.punctual.spring;

import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.NoSuchElementException;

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
 * apply, such as any action on {@code anonymous} or a run of a finished task, throws {@link IllegalStateException}. A
 * call that throws changes nothing, and each action that succeeds is logged. An action on a cluster task reaches every
 * replica and outlives restarts; on any other task it lasts until the application stops.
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
     * Counts the task's fires as skipped until it is resumed. A run in progress goes on to its end.
     *
     * @param name the task's name
     */
    void pause(String name);

    /**
     * Ends a pause. Fires that were skipped stay skipped, so no burst follows.
     *
     * @param name the task's name
     */
    void resume(String name);

    /**
     * Asks for one run outside the schedule, and returns at once. The run starts when no other run of the task is in
     * progress, even if the task is paused, and moves no fire.
     *
     * @param name the task's name
     */
    void run(String name);

    /**
     * Replaces the task's schedule with a cron expression, and starts nothing.
     *
     * @param name the task's name
     * @param expression six fields or a macro, as in {@code @Scheduled}
     * @param zone the zone in which to read the expression
     * @throws IllegalArgumentException if the expression is not valid, or never fires
     */
    void rescheduleWithCron(String name, String expression, ZoneId zone);

    /**
     * Replaces the task's schedule with a fixed rate, and starts nothing.
     *
     * @param name the task's name
     * @param period the time from one fire to the next
     * @throws IllegalArgumentException if the period is not above zero
     */
    void rescheduleAtFixedRate(String name, Duration period);

    /**
     * Replaces the task's schedule with a fixed delay, and starts nothing.
     *
     * @param name the task's name
     * @param delay the time from the end of a run to the next fire
     * @throws IllegalArgumentException if the delay is not above zero
     */
    void rescheduleWithFixedDelay(String name, Duration delay);

    /**
     * Goes back to the schedule that the application declares, and starts nothing.
     *
     * @param name the task's name
     */
    void reset(String name);
}
