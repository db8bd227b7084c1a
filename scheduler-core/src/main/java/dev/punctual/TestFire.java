package dev.punctual;

import dev.punctual.internal.engine.RunningFire;
import dev.punctual.internal.rules.RunReport;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Sets the {@link CurrentFire} for a plain unit test of a job that reads it.
 *
 * <pre>{@code
 * TestFire.dueAt(Instant.parse("2027-03-02T02:00:00Z")).run(billing::billTheDay);
 * }</pre>
 *
 * <p>Each method that sets something returns a new fire. After {@link #run}, the fire on which that was called tells what
 * the job has reported.
 */
public final class TestFire {

    private final String taskName;
    private final Instant due;
    private final Instant nominalDue;
    private final int attempt;
    private final boolean manual;
    private final @Nullable Instant lastSuccessfulDue;

    private volatile RunReport report = new RunReport();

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
        report = new RunReport();
        Runnable leave = new RunningFire(taskName, due, nominalDue, attempt, manual, lastSuccessfulDue, report).enter();
        try {
            job.run();
        } finally {
            leave.run();
        }
    }

    /**
     * Reads {@link CurrentFire#note}.
     *
     * @return the latest note of the latest run, or empty if it left none
     */
    public Optional<String> note() {
        return Optional.ofNullable(report.note());
    }

    /**
     * Reads {@link CurrentFire#progress}.
     *
     * @return the latest progress of the latest run, or empty if it reported none
     */
    public Optional<Progress> progress() {
        return Optional.ofNullable(report.progress()).map(progress -> new Progress(progress.done(), progress.total()));
    }

    /**
     * Reads {@link CurrentFire#fail}.
     *
     * @return the message with which the latest run has failed, or empty if it has not
     */
    public Optional<String> failure() {
        return Optional.ofNullable(report.failure()).map(failure -> Objects.toString(failure.getMessage(), ""));
    }

    /**
     * How far a job has come.
     *
     * @param done the items that are done
     * @param total the items in all
     */
    public record Progress(long done, long total) {}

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
