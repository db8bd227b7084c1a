package dev.punctual;

import dev.punctual.internal.engine.RunningFire;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The fire that the calling thread is running.
 *
 * <pre>{@code
 * @Scheduled(cron = "0 0 2 * * *")
 * void settle() {
 *     Instant due = CurrentFire.get().due(); // 02:00:00, however late the run starts
 * }
 * }</pre>
 *
 * <p>A value may be passed to other threads. What they report through it counts until its attempt has ended.
 */
public final class CurrentFire {

    private final RunningFire fire;

    private CurrentFire(RunningFire fire) {
        this.fire = fire;
    }

    /**
     * Returns the calling thread's fire.
     *
     * @return the fire
     * @throws IllegalStateException if the thread is not running a scheduled task
     */
    public static CurrentFire get() {
        return find().orElseThrow(
                        () -> new IllegalStateException(
                                "Thread " + Thread.currentThread().getName()
                                        + " is not running a scheduled task. Work that a task hands to another thread has none; for code that is also called directly, use CurrentFire.find(), and in a unit test, TestFire."));
    }

    /**
     * Returns the calling thread's fire, if it is running a scheduled task.
     *
     * @return the fire, or empty
     */
    public static Optional<CurrentFire> find() {
        return Optional.ofNullable(RunningFire.current()).map(CurrentFire::new);
    }

    /**
     * Returns the task's name.
     *
     * @return the name, or {@code anonymous} for work with none
     */
    public String taskName() {
        return fire.taskName();
    }

    /**
     * Returns the instant at which the fire was due, without lateness or jitter. It is the same for every attempt, so
     * it can serve as an idempotency key.
     *
     * @return the due instant, or for a manual run that is no replay, its start
     */
    public Instant due() {
        return fire.due();
    }

    /**
     * Returns the instant that the cron named, from which {@code skip-to} has moved the fire to {@link #due()}. Of several
     * fires that have landed on one instant, it is the nearest.
     *
     * @return the cron's instant, or {@link #due()} for a fire that has not moved
     */
    public Instant nominalDue() {
        return fire.nominalDue();
    }

    /**
     * Returns which attempt this is.
     *
     * @return 1 for the first, and one more for each retry
     */
    public int attempt() {
        return fire.attempt();
    }

    /**
     * Says whether an operator or a program asked for this run, with {@code run} or {@code replay}.
     *
     * @return false for a fire of the schedule
     */
    public boolean manual() {
        return fire.manual();
    }

    /**
     * Returns the latest {@link #due()} of the task's successful runs, so that a job can cover everything since. In a replay it
     * may be later than this run's.
     *
     * @return the instant, or empty if no run is known to have succeeded
     */
    public Optional<Instant> lastSuccessfulDue() {
        return Optional.ofNullable(fire.lastSuccessfulDue());
    }

    /**
     * Says what the run is doing, or has done. Views show the latest note while the run goes on, and keep it with the run.
     *
     * @param note the text, which is cut to 500 characters, or null to take the note back
     */
    public void note(@Nullable String note) {
        fire.report().note(note);
    }

    /**
     * Says how far the run has come. It stores nothing, so call it for every item of a loop if you like.
     *
     * @param done the items that are done
     * @param total the items in all
     * @throws IllegalArgumentException if either is negative
     */
    public void progress(long done, long total) {
        fire.report().progress(done, total);
    }

    /**
     * Makes the run a failure when it ends. Nothing is thrown, rolled back or retried. If the work goes on to throw, that
     * counts instead.
     *
     * @param message what went wrong. The latest call's is kept
     */
    public void fail(@Nullable String message) {
        fire.report().fail(message);
    }

    @Override
    public String toString() {
        return taskName() + " due " + due() + ", attempt " + attempt();
    }
}
