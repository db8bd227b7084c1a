package dev.punctual;

import dev.punctual.internal.engine.RunningFire;
import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Sets the {@link CurrentFire} for a plain unit test of a job that reads it.
 *
 * <pre>{@code
 * TestFire.dueAt(Instant.parse("2027-03-02T02:00:00Z")).run(billing::billTheDay);
 * }</pre>
 *
 * <p>A value is immutable: each method returns a new one.
 */
public final class TestFire {

    private final String taskName;
    private final Instant due;
    private final Instant nominalDue;
    private final int attempt;
    private final boolean manual;
    private final @Nullable Instant lastSuccessfulDue;

    private TestFire(
            String taskName,
            Instant due,
            Instant nominalDue,
            int attempt,
            boolean manual,
            @Nullable Instant lastSuccessfulDue) {
        this.taskName = Objects.requireNonNull(taskName, "taskName");
        this.due = Objects.requireNonNull(due, "due");
        this.nominalDue = Objects.requireNonNull(nominalDue, "nominalDue");
        this.attempt = attempt;
        this.manual = manual;
        this.lastSuccessfulDue = lastSuccessfulDue;
    }

    /**
     * Returns the first attempt at a fire of a task named {@code test}, which has never succeeded.
     *
     * @param due the fire's instant
     * @return the fire
     */
    public static TestFire dueAt(Instant due) {
        return new TestFire("test", due, due, 1, false, null);
    }

    /**
     * Sets {@link CurrentFire#taskName()}.
     *
     * @param name the task's name
     * @return a new fire
     */
    public TestFire taskName(String name) {
        return new TestFire(name, due, nominalDue, attempt, manual, lastSuccessfulDue);
    }

    /**
     * Sets {@link CurrentFire#nominalDue()}, which is otherwise the due instant.
     *
     * @param instant the cron's instant, from which the fire was moved
     * @return a new fire
     */
    public TestFire nominalDue(Instant instant) {
        return new TestFire(taskName, due, instant, attempt, manual, lastSuccessfulDue);
    }

    /**
     * Sets {@link CurrentFire#attempt()}.
     *
     * @param number 1 for the first
     * @return a new fire
     */
    public TestFire attempt(int number) {
        if (number < 1) {
            throw new IllegalArgumentException("Attempts are numbered from 1, so none is " + number);
        }
        return new TestFire(taskName, due, nominalDue, number, manual, lastSuccessfulDue);
    }

    /**
     * Makes {@link CurrentFire#manual()} true.
     *
     * @return a new fire
     */
    public TestFire manual() {
        return new TestFire(taskName, due, nominalDue, attempt, true, lastSuccessfulDue);
    }

    /**
     * Sets {@link CurrentFire#lastSuccessfulDue()}.
     *
     * @param instant the due instant of the last good run
     * @return a new fire
     */
    public TestFire lastSuccessfulDue(Instant instant) {
        return new TestFire(taskName, due, nominalDue, attempt, manual, instant);
    }

    /**
     * Calls the job on this thread, with this fire as the current one.
     *
     * @param <E> what the job may throw
     * @param job the code under test
     * @throws E if the job does
     */
    public <E extends Exception> void run(Job<E> job) throws E {
        Runnable leave = new RunningFire(taskName, due, nominalDue, attempt, manual, lastSuccessfulDue).enter();
        try {
            job.run();
        } finally {
            leave.run();
        }
    }

    /**
     * Code under test.
     *
     * @param <E> what it may throw
     */
    @FunctionalInterface
    public interface Job<E extends Exception> {

        /**
         * Does the work.
         *
         * @throws E if it fails
         */
        void run() throws E;
    }
}
