package dev.punctual.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Puts a task's settings beside its method, where they survive a rename.
 *
 * <pre>{@code
 * @TaskOptions(scope = "cluster", timeout = "${billing.timeout:10m}")
 * @Scheduled(cron = "0 0 2 * * *")
 * void sendInvoices() { ... }
 * }</pre>
 *
 * <p>Each attribute takes what the key of that name under {@code scheduling.tasks.<name>} takes, or a placeholder. An
 * empty one is not set. The task's own keys win over this annotation, and it wins over {@code scheduling.defaults}. A
 * bad value stops start-up.
 *
 * <p>It can be a meta-annotation. Where a method has several, each attribute comes from the nearest that sets it.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
public @interface TaskOptions {

    /**
     * Returns whether the task runs.
     *
     * @return {@code true} or {@code false}
     */
    String enabled() default "";

    /**
     * Returns the time zone of a cron schedule, in place of the one in {@code @Scheduled}.
     *
     * @return a region or an offset
     */
    String zone() default "";

    /**
     * Returns the wait before the first fire, which works for a cron too.
     *
     * @return a duration
     */
    String initialDelay() default "";

    /**
     * Returns what becomes of fires that cannot start on time.
     *
     * @return {@code fire-once}, {@code catch-up} or {@code drop}
     */
    String misfire() default "";

    /**
     * Returns how late a fire may start when {@link #misfire} is {@code drop}.
     *
     * @return a duration above zero
     */
    String grace() default "";

    /**
     * Returns the most fires kept waiting when {@link #misfire} is {@code catch-up}.
     *
     * @return 1 or more, or {@code none}
     */
    String catchUpLimit() default "";

    /**
     * Returns whether a time that daylight saving skips or repeats runs once, or as Spring has it.
     *
     * @return {@code once} or {@code spring}
     */
    String dst() default "";

    /**
     * Returns how long an attempt runs before it is interrupted.
     *
     * @return a duration above zero, or {@code none}
     */
    String timeout() default "";

    /**
     * Returns the longest random delay of each run.
     *
     * @return a duration, or {@code none}
     */
    String jitter() default "";

    /**
     * Returns the most attempts at one run, the first included.
     *
     * @return 1 to 1,000
     */
    String retryMaxAttempts() default "";

    /**
     * Returns the wait before the second attempt, which doubles for each further one.
     *
     * @return a duration
     */
    String retryBackoff() default "";

    /**
     * Returns whether the task gets a thread of its own.
     *
     * @return {@code true} or {@code false}
     */
    String dedicatedThread() default "";

    /**
     * Returns the length of a run, for the forecast.
     *
     * @return a duration, or {@code none}
     */
    String expectedDuration() default "";

    /**
     * Returns how long the task may go without a success before health is down.
     *
     * @return a duration above zero, or {@code none}
     */
    String maxSilence() default "";

    /**
     * Returns whether a fire runs on every replica or on one.
     *
     * @return {@code node} or {@code cluster}
     */
    String scope() default "";

    /**
     * Returns whether a fire is repeated if its process died during the run.
     *
     * @return {@code rerun} or {@code abandon}
     */
    String onCrash() default "";

    /**
     * Returns the pool that runs the task.
     *
     * @return a name under {@code scheduling.pools}, or {@code none} for the main pool
     */
    String pool() default "";

    /**
     * Returns the group whose limit the task shares, which is one run at a time unless {@code
     * scheduling.groups.<name>.limit} says more.
     *
     * @return any name, or {@code none}
     */
    String group() default "";

    /**
     * Returns the calendar that says which fires to skip.
     *
     * @return the name of a {@code Predicate<Instant>} bean, or {@code none}
     */
    String skipWhen() default "";

    /**
     * Returns how long a key is remembered after its only run, or after its own end.
     *
     * @return a duration above zero, or {@code none} for no limit
     */
    String keepFinished() default "";

    /**
     * Returns the time before which there are no fires.
     *
     * @return a date, a local date and time, an instant, or {@code none}
     */
    String starts() default "";

    /**
     * Returns the time after which the task is finished. A date counts through its whole day.
     *
     * @return a date, a local date and time, an instant, or {@code none}
     */
    String ends() default "";

    /**
     * Returns which fires of a cron are kept: every n-th, counted from its first at or after {@link #starts}.
     *
     * @return 1 to 1,000
     */
    String every() default "";

    /**
     * Returns the day to which a cron's fire moves if {@link #skipWhen} accepts it.
     *
     * @return {@code none}, {@code previous-day} or {@code next-day}
     */
    String skipTo() default "";
}
