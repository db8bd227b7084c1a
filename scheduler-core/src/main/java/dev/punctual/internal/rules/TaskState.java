package dev.punctual.internal.rules;

import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The life of one task, as a state machine: each method is an event, and {@link #wakeAt} says when the next is needed.
 * The node, the cluster, the watcher of other schedulers and the forecast all drive this class, and {@link StateCodec}
 * stores it. It knows no thread and no clock, changes in place, and is not thread-safe.
 *
 * <p><b>Settle before every other step</b>, which then takes place at that moment. Time never goes back, whichever
 * replica supplies it, so no fire is planned twice.
 */
public final class TaskState {

    final TaskRecord record;
    final Timeline timeline;
    final Runs runs;
    Schedule declared;

    @Nullable
    Failure endedBy;

    private boolean stopped;
    boolean ended;
    private boolean keepsFires;
    private boolean owesSuccess;

    /** Makes a task with no fire until {@link #begin}. The seed decides its jitter. */
    public TaskState(TaskRecord record, Schedule declared, TaskSettings settings, long seed, Moment now) {
        this(
                record,
                declared,
                new Timeline(Objects.requireNonNullElse(record.rescheduled, declared), settings, record, seed, now));
    }

    private TaskState(TaskRecord record, Schedule declared, Timeline timeline) {
        this.record = record;
        this.declared = declared;
        this.timeline = timeline;
        this.runs = new Runs(record, timeline);
    }

    /** Returns a task that goes on from here in another record, with no manual run to come. */
    public TaskState fork(TaskRecord other) {
        TaskState fork = new TaskState(other, declared, timeline.fork(other));
        other.pause = record.pause;
        fork.runs.open = runs.open == null ? null : runs.open.copy();
        fork.stopped = stopped;
        fork.ended = ended;
        return fork;
    }

    /** Plans the first fire. */
    public void begin(Duration initialDelay) {
        timeline.begin(initialDelay);
        review();
    }

    /** Begins again on the declared schedule, which another scheduler follows. Fires that wait are lost to downtime. */
    public void beginAfterDowntime(Duration initialDelay) {
        timeline.loseWaiting(MissReason.DOWNTIME);
        record.rescheduled = null;
        timeline.follow(declared);
        begin(initialDelay);
    }

    public void reseed(long seed) {
        timeline.reseed(seed);
    }

    /** Time has passed, in which a process was there to run the task. */
    public void settle(Moment now, Contention contention) {
        pass(now, contention);
    }

    /** Time has passed, in which none was. */
    public void settleAsDowntime(Moment now) {
        pass(now, null);
    }

    /** The scheduler has stopped or started. While it is stopped fires are skipped, as in a pause. */
    public void setStopped(boolean stop) {
        if (stop != stopped) {
            stopped = stop;
            review();
        }
    }

    /** Returns the fire that {@link #start} would run, if it would run one. A calendar is asked about this. */
    public @Nullable Instant dueFire() {
        return mayStart() && runs.isFireNext() ? Nanos.toInstant(timeline.due()) : null;
    }

    /** Leaves out the {@link #dueFire}. */
    public void skipFire() {
        timeline.skipFire();
    }

    /** Starts whatever is due: the rest of an open run, else a manual run or a fire. */
    public @Nullable AttemptStart start(@Nullable String replica) {
        return mayStart() ? runs.start(replica) : null;
    }

    /** Another scheduler has fired. Returns that fire if it is to run; then call {@link #startObserved} or skip it. */
    public @Nullable Instant fireObserved() {
        if (ended) {
            return null;
        }
        timeline.admitObserved();
        if (timeline.isHeld() && timeline.waitingSince() != Nanos.NEVER) {
            timeline.skipFire();
        }
        return timeline.isHeld() ? null : Nanos.toInstant(timeline.due());
    }

    public AttemptStart startObserved() {
        return runs.startFire(null);
    }

    /** Is {@link #start}, but leaves the fires to another scheduler. */
    public @Nullable AttemptStart startRequested() {
        return hasOpenRun() ? start(null) : runs.startManual(null);
    }

    /** Takes back an attempt whose work was not called, so that it is made again. */
    public void postpone() {
        runs.postpone();
    }

    /** The attempt has ended, and with it the run unless a retry follows. */
    public void endAttempt(AttemptResult result) {
        runs.endAttempt(result, !ended || keepsFires);
        review();
    }

    /** The work goes on elsewhere, and the timeline is not to wait for it. End it with {@link TaskRecord#endDetached}. */
    public OpenRun detach() {
        return runs.detach();
    }

    /**
     * The process that was making the attempt has ended, or has lost its claim. Returns null if none was being made.
     *
     * @param countsAsTry false if the run cannot have been the cause, as in a shutdown
     */
    public @Nullable Crash crash(String cause, boolean countsAsTry) {
        return runs.crash(cause, countsAsTry);
    }

    /** Takes what a custom trigger has said, if it is still {@linkplain #awaitsTrigger awaited}: null for no more fires. */
    public void answerTrigger(@Nullable Instant next) {
        timeline.answerTrigger(next);
        review();
    }

    /**
     * Checks an action, records it under the name, and applies it. If it throws, nothing has changed.
     *
     * @throws IllegalStateException if the task cannot take the action now
     * @throws IllegalArgumentException if an argument is wrong
     */
    public void steer(TaskAction action) {
        Steering.check(this, action);
        Steering.record(record, action);
        follow(action);
    }

    /** Applies an action that another task of this name has {@linkplain #steer recorded}. */
    public void follow(TaskAction action) {
        Steering.apply(this, action);
        review();
    }

    /** Gives a custom trigger a new first fire, for the reset that follows. */
    public void restartTrigger(Schedule anew) {
        declared = anew;
    }

    /** Puts a declaration in force. One that has changed ends a reschedule, but the next fire stays if the schedule does. */
    public void declare(Schedule schedule, Duration initialDelay, TaskSettings settings) {
        Steering.declare(this, schedule, initialDelay, settings);
        review();
    }

    /**
     * Ends the task. An attempt in progress goes on, with no retry.
     *
     * @param fault why, unless it is a cancel or a shutdown
     */
    public void end(@Nullable Failure fault) {
        ended = true;
        keepsFires = false;
        endedBy = fault;
        record.lastError = fault != null ? fault : record.lastError;
        runs.dropWaitingRun();
        timeline.end();
        review();
    }

    /** Ends the task in this process, but keeps its fires and its retry for the process that next opens its state. */
    public void suspend() {
        keepsFires = !ended || keepsFires;
        ended = true;
        review();
    }

    /** Returns the monotonic time from which the task needs a thread, or {@link Nanos#NEVER}. */
    public long wakeAt() {
        long resumeAt = hasOpenRun() && !isRepeatWaiting() ? Nanos.NEVER : now().nanosAt(pausedUntil());
        return mayStart() ? Math.min(runs.deadline(), resumeAt) : Nanos.NEVER;
    }

    /** Returns the monotonic time from which the next fire may start, or {@link Nanos#NEVER}. */
    public long fireDeadline() {
        return timeline.deadline();
    }

    /** Returns the instant of the oldest fire that waits, or {@link Nanos#NEVER}. */
    public long waitingSince() {
        return keepsFires ? Nanos.NEVER : timeline.waitingSince();
    }

    /** Returns the instant of the first fire that is not yet due, or {@link Nanos#NEVER}. */
    public long nextFire() {
        return ended ? Nanos.NEVER : timeline.nextFire();
    }

    public TaskRecord record() {
        return record;
    }

    public Moment now() {
        return timeline.now();
    }

    public Schedule schedule() {
        return timeline.schedule();
    }

    public TaskSettings settings() {
        return timeline.settings();
    }

    public Declaration declaration() {
        return Declaration.of(declared, settings());
    }

    public boolean hasBegun() {
        return timeline.hasBegun();
    }

    public boolean hasOpenRun() {
        return runs.open != null;
    }

    public boolean isInAttempt() {
        return runs.isInAttempt();
    }

    /** Says whether a manual run, a replay or the repeat of a crashed run waits. */
    public boolean hasRequest() {
        return runs.isRunWanted() || !runs.replays().isEmpty() || isRepeatWaiting();
    }

    public boolean isInterruptWanted() {
        return runs.open != null && runs.open.interruptedBy != null;
    }

    public boolean awaitsTrigger() {
        return !ended && timeline.awaitsTrigger();
    }

    /** Says whether the task has been ended, or has had its last run. */
    public boolean isFinished() {
        return ended || (timeline.isExhausted() && !hasRequest());
    }

    /** Says whether the task is meant to be running on its schedule. */
    public boolean isActive() {
        return timeline.hasBegun() && !timeline.isHeld() && !isFinished() && !(schedule() instanceof Schedule.None);
    }

    /** Returns a reading of this task alone. Silence is counted up to the given monotonic time. */
    public TaskSnapshot snapshot(List<String> blockers, long nanos) {
        return TaskSnapshots.of(List.of(this), blockers, nanos);
    }

    /** Brings the hold and the count of silence into line with the rest. */
    void review() {
        if (!keepsFires) {
            timeline.hold(stopped || record.pause != null || !settings().enabled());
        }
        boolean owes = isActive() || (endedBy != null && record.pause == null);
        if (owes != owesSuccess) {
            owesSuccess = owes;
            record.silence.countTask(owes ? 1 : -1, now().nanos());
        }
    }

    private boolean mayStart() {
        return !ended && !stopped;
    }

    private boolean isRepeatWaiting() {
        return runs.open != null && runs.open.attempts == 0;
    }

    private long pausedUntil() {
        Instant until = record.pause == null ? null : record.pause.until();
        return until == null ? Nanos.NEVER : Nanos.sinceEpoch(until);
    }

    /** A pause that ends on the way splits the time in two. A null stands for downtime. */
    private void pass(Moment given, @Nullable Contention contention) {
        Moment now = given.nanos() < now().nanos() ? now() : given;
        long until = pausedUntil();
        if (until <= now.wall()) {
            long nanos = Math.min(now.nanos(), Math.max(now().nanos(), now.nanosAt(until) - 1));
            advance(new Moment(nanos, now.wallAt(nanos), now.offset(), now.stall()), contention);
            record.now = new Moment(nanos, until, now.offset(), now.stall());
            Steering.record(record, TaskAction.of(TaskAction.Kind.RESUME, "the end of the pause"));
            review();
        }
        advance(now, contention);
        review();
        if (owesSuccess) {
            record.noticeSilence(settings());
        }
    }

    private void advance(Moment now, @Nullable Contention contention) {
        record.now = now;
        record.onCron = schedule() instanceof Schedule.Cron;
        record.contention = contention == null ? Contention.UNKNOWN : contention;
        if (ended) {
            timeline.moveTo(now);
        } else if (contention == null) {
            timeline.settleAsDowntime(now);
        } else {
            timeline.settle(now, contention);
        }
        record.contention = Contention.UNKNOWN;
    }
}
