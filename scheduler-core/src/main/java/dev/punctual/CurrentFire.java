package dev.punctual;

import dev.punctual.internal.engine.Attempt;
import java.time.Instant;
import java.util.Optional;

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
 * <p>A value is immutable, and may be passed to other threads.
 */
public final class CurrentFire {

    private final String taskName;
    private final Instant due;
    private final int attempt;

    private CurrentFire(Attempt attempt) {
        this.taskName = attempt.taskName();
        this.due = attempt.due();
        this.attempt = attempt.number();
    }

    /**
     * Returns the calling thread's fire.
     *
     * @return the fire
     * @throws IllegalStateException if the thread is not running a scheduled task
     */
    public static CurrentFire get() {
        return find().orElseThrow(() ->
                new IllegalStateException("Thread " + Thread.currentThread().getName()
                        + " is not running a scheduled task. An @Async or reactive method does its work on another"
                        + " thread; for code that is also called directly, use CurrentFire.find()."));
    }

    /**
     * Returns the calling thread's fire, if it is running a scheduled task.
     *
     * @return the fire, or empty
     */
    public static Optional<CurrentFire> find() {
        return Optional.ofNullable(Attempt.current()).map(CurrentFire::new);
    }

    /**
     * Returns the task's name.
     *
     * @return the name, or {@code anonymous} for work with none
     */
    public String taskName() {
        return taskName;
    }

    /**
     * Returns the instant at which the fire was due, without lateness or jitter. It is the same for every attempt, so
     * it can serve as an idempotency key.
     *
     * @return the due instant, or for a manual run its start
     */
    public Instant due() {
        return due;
    }

    /**
     * Returns which attempt this is.
     *
     * @return 1 for the first, and one more for each retry
     */
    public int attempt() {
        return attempt;
    }

    @Override
    public String toString() {
        return taskName + " due " + due + ", attempt " + attempt;
    }
}
