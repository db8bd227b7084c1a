package dev.punctual.internal.rules;

import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskSnapshot.Miss;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.Pause;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The part of a task's state that belongs to its name: the ledger, the silence, and what an operator has set. A name
 * can have several tasks at once (prototype beans), or lose its task and get another (refresh scope), and their states
 * share this. The past is not here, but in a {@link TaskLog}. Not thread-safe.
 */
public final class TaskRecord {

    /** Work that an executor discards never reports its end, so the oldest runs past this many are lost from view. */
    private static final int DETACHED_KEPT = 1_000;

    final String name;

    // The ledger. A fire is due once its schedule has named it, and is then in exactly one of the other counts.
    long due;
    long started;
    long skipped;
    long waiting;
    long @Nullable [] missed;
    boolean missedIsLowerBound;

    // Counted apart from fires.
    long manualRuns;
    long retries;
    long lockedOut;

    /** The latest fire that has succeeded, and the end of the latest successful run. */
    long lastSuccessfulDue = Long.MIN_VALUE;

    long lastSuccessfulEnd;
    boolean lastRunFailed;

    Setbacks setbacks = Setbacks.NONE;

    /** The monotonic time of the last success, or of the registration. */
    long silentSince;

    /** The silence up to {@link #silenceCountedUntil}, which lies ahead while a calendar skips the fires. */
    long silence;

    long silenceCountedUntil;
    long silenceAtLastRun;
    boolean silenceWasAnnounced;

    /** The losses for one reason since the last start. */
    @Nullable
    Miss stretch;

    @Nullable
    Pause pause;

    /** The pause of many tasks that it is under, as of the latest event. */
    @Nullable
    Pause sharedPause;

    /** When the latest of all such pauses in force began. Each event finds it anew, so it is not stored. */
    long lastSharedPauseAt = Long.MIN_VALUE;

    @Nullable
    Schedule rescheduled;

    /** The runs that no timeline waits for, oldest first. */
    Set<OpenRun> detached = Set.of();

    /** Whether the name has had several tasks at once. The timeline of only one is stored. */
    boolean isShared;

    private int tasksOwingSuccess;

    public TaskRecord(String name, Moment now) {
        this.name = name;
        this.silentSince = now.nanos();
        this.silenceCountedUntil = now.nanos();
    }

    public long due() {
        return due;
    }

    public FireCounts fires() {
        long[] lost = missed;
        return new FireCounts(
                due,
                started,
                lost == null ? FireCounts.NONE.missedByReason() : MissReason.each(reason -> lost[reason.ordinal()]),
                skipped,
                waiting,
                missedIsLowerBound);
    }

    /** Returns the time since the last success or the registration, paused time included. */
    public Duration sinceSuccess(long nanos) {
        return Duration.ofNanos(Math.max(0, nanos - silentSince));
    }

    /** Returns the monotonic time from which an unbroken silence would have grown, or {@link Nanos#NEVER} if none does. */
    public long owedSince() {
        return owesSuccess() ? silenceCountedUntil - silence : Nanos.NEVER;
    }

    public Setbacks setbacks() {
        return setbacks;
    }

    /**
     * Returns the time of the latest setback, by which keys are indexed. It is {@link Nanos#NEVER} while one lasts or the
     * task has a pause of its own, and zero if there was none.
     *
     * @param goesOn whether the task has fires to come
     */
    public long troubledUntil(boolean goesOn) {
        return goesOn && (lastRunFailed || stretch != null || pause != null) ? Nanos.NEVER : setbacks.latest();
    }

    public boolean isSilenceAnnounced() {
        return silenceWasAnnounced;
    }

    public boolean isPaused() {
        return pause != null || sharedPause != null;
    }

    /** Returns when its own pause ends by itself, or {@link Nanos#NEVER}. */
    public long pausedUntil() {
        return pause == null ? Nanos.NEVER : pause.endNanos();
    }

    /** Returns when the latest of its pauses began, or the earliest time there is. */
    long lastPausedAt() {
        long shared = sharedPause == null ? Long.MIN_VALUE : Math.max(sharedPause.startNanos(), lastSharedPauseAt);
        return pause == null ? shared : Math.max(shared, pause.startNanos());
    }

    /** Returns its own pause before one that it shares. */
    @Nullable
    Pause pauseInForce() {
        return pause != null ? pause : sharedPause;
    }

    public boolean isRescheduled() {
        return rescheduled != null;
    }

    /** Says that the name has several tasks at once. */
    public void markShared() {
        isShared = true;
    }

    /** Counts a fire that has no {@link TaskState} as due and started. End its run with {@link #endLoneRun}. */
    public Effects startLoneRun(long dueAt, long lateness, Moment now) {
        Effects out = new Effects(Driver.NONE);
        OpenRun run = new OpenRun(dueAt, false);
        run.attempts = 1;
        run.start = now.wall();
        run.startNanos = now.nanos();
        out.start = new AttemptStart(run, 1, lateness, Long.MIN_VALUE, true);
        out.log(new LogEntry.Started(now.wall(), dueAt, false, lateness));
        detach(run);
        due++;
        started++;
        return out;
    }

    public Effects endLoneRun(OpenRun run, AttemptResult result, Moment now) {
        Effects out = new Effects(Driver.NONE);
        endRun(run, result, now.nanos(), now.wall(), out);
        return out;
    }

    void detach(OpenRun run) {
        if (detached.isEmpty()) {
            detached = new LinkedHashSet<>(2);
        } else if (detached.size() == DETACHED_KEPT) {
            detached.remove(detached.iterator().next());
        }
        detached.add(run);
        run.isDetached = true;
    }

    /** Records the end of a run. One whose retry was locked out ends with the failure of the attempt before. */
    void endRun(OpenRun run, AttemptResult result, long nanos, long wall, Effects out) {
        if (run.isDetached) {
            run.isDetached = false;
            detached.remove(run);
        }
        noteFailure(run, result, wall, out);
        if (result.lockedOut()) {
            lockedOut++;
            if (run.attempts == 1) {
                // The wait for this run is taken back. The silence of earlier failures stays.
                silentSince += silenceAt(nanos) - silenceAtLastRun;
                setSilence(silenceAtLastRun, nanos);
                return;
            }
        }
        Outcome outcome = result.lockedOut() ? Outcome.FAILURE : result.outcome();
        boolean isWorking = !outcome.isFailure() && result.returned();
        boolean recovered = isWorking && (silenceWasAnnounced || lastRunFailed);
        long duration = nanos - run.startNanos;
        lastRunFailed = outcome.isFailure() || (lastRunFailed && !isWorking);
        if (outcome == Outcome.SUCCESS) {
            lastSuccessfulDue = Math.max(lastSuccessfulDue, run.due);
            lastSuccessfulEnd = run.start + duration;
        }
        if (isWorking && silenceWasAnnounced) {
            setbacks = setbacks.plus(Setbacks.silentBetween(wall - silenceAt(nanos), wall));
        }
        if (isWorking) {
            silentSince = nanos;
            silenceWasAnnounced = false;
            setSilence(0, nanos);
        }
        if (outcome.isFailure()) {
            setbacks = setbacks.plus(Setbacks.failedAt(run.start + duration));
        }
        silenceAtLastRun = silenceAt(nanos);
        LogEntry.Ended ended = new LogEntry.Ended(
                wall,
                run.due,
                run.start,
                duration,
                outcome,
                run.attempts,
                run.manual,
                run.replica,
                outcome.isFailure() ? failureOf(run, wall) : null,
                run.note(),
                run.by);
        out.log(ended);
        if (recovered) {
            out.log(new LogEntry.Recovered(wall, ended.run()));
        }
    }

    void noteFailure(OpenRun run, AttemptResult result, long wall, Effects out) {
        Failure failure = result.failure();
        if (failure != null) {
            run.failure = failure;
            out.log(new LogEntry.AttemptFailed(wall, failure));
            if (failure.type().equals(RunReport.ReportedFailure.TYPE)) {
                out.log(new LogEntry.Warning(wall, run.due, true, "Task '" + name + "' failed: " + failure.message()));
            }
        }
    }

    void countMissed(MissReason reason, long count) {
        if (missed == null) {
            missed = new long[MissReason.values().length];
        }
        missed[reason.ordinal()] += count;
    }

    /** Returns the stretch that a loss belongs to, as it now stands. */
    Miss extendStretch(long first, long last, long count, MissReason reason, List<String> blockers) {
        Miss earlier = stretch;
        Instant from = Nanos.toInstant(first);
        Instant to = Nanos.toInstant(last);
        Miss extended = earlier == null || earlier.reason() != reason
                ? new Miss(from, to, count, reason, blockers)
                : new Miss(
                        earlier.first(),
                        to,
                        earlier.count() + count,
                        reason,
                        blockers.isEmpty() ? earlier.blockedBy() : blockers);
        stretch = extended;
        setbacks = setbacks.plus(Setbacks.missedAt(last));
        return extended;
    }

    /** Returns how long the name has gone without a success, counting only the time in which a task of it owed one. */
    long silenceAt(long nanos) {
        return silence + (tasksOwingSuccess > 0 ? Math.max(0, nanos - silenceCountedUntil) : 0);
    }

    boolean owesSuccess() {
        return tasksOwingSuccess > 0;
    }

    void countTaskOwingSuccess(int change, long nanos) {
        setSilence(silenceAt(nanos), nanos);
        tasksOwingSuccess += change;
    }

    /** Leaves the time between two monotonic times out of the silence, in place of any that was to be left out. */
    void excuseSilence(long from, long until) {
        silence = silenceAt(from);
        silenceCountedUntil = Math.max(from, until);
    }

    private void setSilence(long length, long nanos) {
        silence = length;
        silenceCountedUntil = Math.max(silenceCountedUntil, nanos);
    }

    private static Failure failureOf(OpenRun run, long wall) {
        return run.failure != null ? run.failure : new Failure(Nanos.toInstant(wall), "failure", null);
    }
}
