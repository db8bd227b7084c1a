package dev.punctual.internal.rules;

import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One task at one instant.
 *
 * @param schedule the one in force
 * @param rescheduled whether that is not the declared one
 * @param lockedOut the runs that a lock, such as ShedLock's, kept from doing their work
 * @param blockedBy the tasks that hold it up now, and those behind its recent starved fires
 * @param endedBy why the task has ended, unless that was a cancel, a shutdown or its last fire
 * @param paused present during a run too
 * @param replaysWaiting the past fires that are yet to be run again
 * @param recentRuns the last 20, oldest first
 * @param recentMisses the last 20 stretches, oldest first
 * @param actions the last 20, oldest first
 * @param waitingSince the due instant of the oldest fire that waits
 * @param nextFire the first fire that is not yet due; a fixed rate's later fires follow from it
 * @param silence the time since the last success or registration, less what was paused, disabled or skipped by a calendar
 * @param silenceExceeded whether that is past {@code max-silence}. It never is for a task that has finished as it should
 * @param silentSince since when the silence would have had to grow without a break, or null unless a success is owed
 * @param missingFires whether it has lost a fire since the last that started
 */
public record TaskSnapshot(
        String name,
        Schedule schedule,
        boolean rescheduled,
        State state,
        TaskSettings settings,
        FireCounts fires,
        long manualRuns,
        long retries,
        long lockedOut,
        List<String> blockedBy,
        @Nullable Failure lastError,
        @Nullable Failure endedBy,
        @Nullable LastSuccess lastSuccess,
        @Nullable Running running,
        @Nullable Pause paused,
        int replaysWaiting,
        List<Run> recentRuns,
        List<Miss> recentMisses,
        List<RecordedAction> actions,
        @Nullable Instant waitingSince,
        @Nullable Instant nextFire,
        Duration silence,
        boolean silenceExceeded,
        @Nullable Instant silentSince,
        boolean lastRunFailed,
        boolean missingFires,
        Setbacks setbacks) {

    private static final List<State> LIVELIEST_FIRST =
            List.of(State.RUNNING, State.WAITING, State.SCHEDULED, State.PAUSED, State.DISABLED, State.FINISHED);

    /**
     * Reads the tasks of one name as of their latest event. The liveliest stands for all.
     *
     * @param blockers the tasks that hold them up now
     * @param nanos up to when silence is counted
     */
    public static TaskSnapshot of(List<TaskState> tasks, TaskLog log, List<String> blockers, long nanos) {
        TaskState lead = tasks.get(0);
        long waitingSince = Nanos.NEVER;
        long nextFire = Nanos.NEVER;
        for (TaskState task : tasks) {
            lead = LIVELIEST_FIRST.indexOf(stateOf(task)) < LIVELIEST_FIRST.indexOf(stateOf(lead)) ? task : lead;
            waitingSince = Math.min(waitingSince, task.waitingSince());
            nextFire = Math.min(nextFire, task.nextFire());
        }
        TaskRecord record = lead.record;
        Set<String> blockedBy = new LinkedHashSet<>(blockers);
        log.misses.forEach(miss -> blockedBy.addAll(miss.blockedBy()));
        OpenRun running = runningOf(lead);
        long silence = record.silenceAt(nanos);
        return new TaskSnapshot(
                record.name,
                lead.schedule(),
                record.rescheduled != null,
                stateOf(lead),
                lead.settings(),
                record.fires(),
                record.manualRuns,
                record.retries,
                record.lockedOut,
                List.copyOf(blockedBy),
                log.lastError,
                lead.endedBy,
                record.lastSuccessfulDue == Long.MIN_VALUE
                        ? null
                        : new LastSuccess(
                                Nanos.toInstant(record.lastSuccessfulDue), Nanos.toInstant(record.lastSuccessfulEnd)),
                running == null
                        ? null
                        : new Running(
                                Nanos.toInstant(running.due),
                                Nanos.toInstant(running.start),
                                running.attempts,
                                running.replica,
                                running.note(),
                                running.progress(),
                                running.by),
                record.pauseInForce(),
                lead.runs.replaysWaiting(),
                log.runs(),
                log.misses,
                log.actions,
                instantOf(waitingSince),
                instantOf(nextFire),
                Duration.ofNanos(silence),
                lead.settings().isTooSilent(silence) && (running != null || !lead.isDone()),
                record.owesSuccess() ? instantOf(lead.now().wallAt(record.owedSince())) : null,
                record.lastRunFailed,
                record.stretch != null,
                record.setbacks);
    }

    /** Returns the next few fires that the calendar keeps. */
    public List<Instant> nextFires() {
        return nextFire == null ? List.of() : schedule.upcoming(Nanos.sinceEpoch(nextFire));
    }

    private static State stateOf(TaskState task) {
        if (runningOf(task) != null) {
            return State.RUNNING;
        }
        if (task.isFinished()) {
            return State.FINISHED;
        }
        if (!task.settings().enabled() || !task.schedule().hasFires()) {
            return State.DISABLED;
        }
        if (task.record.isPaused()) {
            return State.PAUSED;
        }
        return task.waitingSince() != Nanos.NEVER || task.hasRequest() ? State.WAITING : State.SCHEDULED;
    }

    private static @Nullable OpenRun runningOf(TaskState task) {
        OpenRun open = task.runs.open;
        if (open != null
                && open.attempts > 0
                && (open.isInAttempt() || !(task.isFinished() || task.runs.isHeldBack()))) {
            return open;
        }
        return task.record.detached.isEmpty()
                ? null
                : task.record.detached.iterator().next();
    }

    private static @Nullable Instant instantOf(long wall) {
        return wall == Nanos.NEVER ? null : Nanos.toInstant(wall);
    }

    /** What a task is doing. */
    public enum State {
        SCHEDULED,
        WAITING,
        RUNNING,
        PAUSED,
        DISABLED,
        FINISHED
    }

    /** How a run ended. */
    public enum Outcome {
        SUCCESS,
        FAILURE,
        TIMEOUT,
        CRASHED,
        /** The work was handed to a thread on which it cannot be followed. */
        UNKNOWN;

        public boolean isFailure() {
            return this != SUCCESS && this != UNKNOWN;
        }
    }

    /**
     * What a failed attempt threw, within the bounds of {@link Failures}.
     *
     * @param causes outermost first
     * @param stack of the deepest cause that passed through the application's code
     */
    public record Failure(
            Instant time, String type, @Nullable String message, List<Cause> causes, List<String> stack) {

        /** Describes a failure that is no exception, such as a crash. */
        public Failure(Instant time, String type, @Nullable String message) {
            this(time, type, message, List.of(), List.of());
        }
    }

    /** One cause of a failure. */
    public record Cause(String type, @Nullable String message) {}

    /**
     * The successes so far.
     *
     * @param due the latest fire that has succeeded, so a replay of an older one does not move it back
     * @param end when the latest successful run ended
     */
    public record LastSuccess(Instant due, Instant end) {}

    /** The run in progress. Only a cluster task names a replica. */
    public record Running(
            Instant due,
            Instant start,
            int attempt,
            @Nullable String replica,
            @Nullable String note,
            @Nullable Progress progress,
            @Nullable String by) {}

    /** How far a run has come, in units of its own. */
    public record Progress(long done, long total) {}

    /**
     * Who paused the task. A pause that an earlier release stored has no {@code by} and no {@code at}.
     *
     * @param until when it ends by itself
     * @param scope null for a task's own pause, and otherwise one of {@link SharedPauses}
     */
    public record Pause(
            @Nullable String by,
            @Nullable Instant at,
            @Nullable String reason,
            @Nullable Instant until,
            PausedFires fires,
            @Nullable String scope) {

        boolean skips() {
            return fires == PausedFires.SKIP;
        }

        long startNanos() {
            return at == null ? Long.MIN_VALUE : Nanos.sinceEpoch(at);
        }

        long endNanos() {
            return until == null ? Nanos.NEVER : Nanos.sinceEpoch(until);
        }

        Pause skipping() {
            return new Pause(by, at, reason, until, PausedFires.SKIP, scope);
        }

        Pause endedAt(Instant end) {
            return new Pause(by, at, reason, end, fires, scope);
        }
    }

    /** What a pause does to the fires in it. */
    public enum PausedFires {
        /** They are skipped. */
        SKIP,
        /** They are treated as after downtime. */
        HOLD
    }

    /**
     * A run that has ended, its retries included. Only a cluster task names a replica.
     *
     * @param error null for a success, and for a failure that an earlier release stored
     * @param by who asked for a manual run
     */
    public record Run(
            Instant due,
            Instant start,
            Duration duration,
            Outcome outcome,
            int attempts,
            boolean manual,
            @Nullable String replica,
            @Nullable String note,
            @Nullable RunError error,
            @Nullable String by) {

        /** Describes a run of which no more than its numbers is known. */
        public Run(
                Instant due,
                Instant start,
                Duration duration,
                Outcome outcome,
                int attempts,
                boolean manual,
                @Nullable String replica) {
            this(due, start, duration, outcome, attempts, manual, replica, null, null, null);
        }

        public Instant end() {
            return start.plus(duration);
        }

        /** Says whether it is a scheduled run that has not failed. Logs keep those apart, so that they push out no other run. */
        public boolean isRoutine() {
            return isRoutine(outcome, manual);
        }

        static boolean isRoutine(Outcome outcome, boolean manual) {
            return !outcome.isFailure() && !manual;
        }
    }

    /** What a log keeps of a run's failure. */
    public record RunError(String type, @Nullable String message) {

        static RunError of(Failure failure) {
            return new RunError(failure.type(), failure.message() == null ? null : RunReport.cut(failure.message()));
        }
    }

    /** Consecutive fires lost for one reason, and the tasks whose runs held the threads meanwhile. */
    public record Miss(Instant first, Instant last, long count, MissReason reason, List<String> blockedBy) {}

    /**
     * An action that was applied.
     *
     * @param action as requests spell it
     * @param detail its arguments, in words
     */
    public record RecordedAction(
            String by, Instant at, String action, @Nullable String detail) {}
}
