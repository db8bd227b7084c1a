package dev.punctual.internal.engine;

import dev.punctual.internal.engine.Attempt.Result;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.Retries;
import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.Timeline;
import dev.punctual.internal.time.Nanos;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A task's runs, one at a time: those of fires, manual ones, and their retries. Guarded by the task's record. */
final class Runs {

    private final TaskSpec spec;
    private final Timeline course;
    private final Attempts attempts;
    private final History history;
    private @Nullable Run current;

    /** Requests that come before the run starts are one request. */
    private long manualAskedAt = Nanos.NEVER;

    Runs(TaskSpec spec, Timeline course, Attempts attempts, History history) {
        this.spec = spec;
        this.course = course;
        this.attempts = attempts;
        this.history = history;
    }

    @Nullable
    Run current() {
        return current;
    }

    /** Returns the attempt that is on a thread. */
    @Nullable
    Attempt attempt() {
        return current == null ? null : current.attempt;
    }

    void askForManual(Moment now) {
        manualAskedAt = Math.min(manualAskedAt, now.nanos());
    }

    /** Returns when a thread is next needed. */
    long deadline(Moment now) {
        return current != null ? current.retryAt : Math.min(course.deadline(now), manualAskedAt);
    }

    /** Starts the attempt that is due, if one is, and returns its run. */
    @Nullable
    Run startAttempt(Moment now) {
        Run run = current != null ? current : startRun(now);
        if (run == null || (run.attempts > 0 && run.retryAt > now.nanos())) {
            return null;
        }
        // First what can fail, so that a fault leaves no run without an attempt.
        run.attempt =
                attempts.prepare(spec.name(), spec.settings(), run.due, run.attempts + 1, spec.work(), now.nanos());
        current = run;
        run.retryAt = Nanos.NEVER;
        if (++run.attempts > 1) {
            history.retried();
        }
        return run;
    }

    void endAttempt(Result result, @Nullable Failure failure, boolean retries, Moment now) {
        Run run = Objects.requireNonNull(current);
        history.attemptEnded(failure, Objects.requireNonNull(run.attempt).blockingNanos());
        run.attempt = null;
        run.result = result;
        if (retries) {
            long backoff = Retries.backoffAfter(spec.settings(), run.attempts);
            run.retryAt = Math.min(Nanos.plus(now.nanos(), backoff), Nanos.NEVER - 1);
        }
    }

    /** Ends and returns the run if it has left its thread and has no retry to come. */
    @Nullable
    Run endIfOver(boolean forgoRetry, Moment now) {
        Run run = current;
        if (run == null || run.attempt != null || (run.retryAt != Nanos.NEVER && !forgoRetry)) {
            return null;
        }
        drop(now);
        history.runEnded(run.ended(now), now.nanos());
        return run;
    }

    /** Gives up the run that a turn left half begun or unconcluded. A later turn may have begun another by now. */
    void abandon(@Nullable Attempt won, Moment now) {
        if (current == null || (won != null && won.equals(current.attempt))) {
            drop(now);
        }
    }

    private void drop(Moment now) {
        current = null;
        course.finish(now);
    }

    private @Nullable Run startRun(Moment now) {
        Timeline.Fire fire = manualAskedAt < course.deadline(now) ? null : course.start(now);
        if (fire != null) {
            return new Run(Nanos.toInstant(fire.due()), fire.lateness(), now);
        }
        if (manualAskedAt == Nanos.NEVER || !course.startManual()) {
            return null;
        }
        manualAskedAt = Nanos.NEVER;
        history.startedManually();
        return new Run(Nanos.toInstant(now.wall()), Run.MANUAL, now);
    }
}
