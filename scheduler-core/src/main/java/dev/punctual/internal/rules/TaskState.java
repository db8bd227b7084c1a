package dev.punctual.internal.rules;

import dev.punctual.internal.rules.TaskAction.Kind;
import dev.punctual.internal.rules.TaskEvent.Signal;
import dev.punctual.internal.rules.TaskSettings.GroupName;
import dev.punctual.internal.rules.TaskSettings.Scope;
import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskSnapshot.Pause;
import dev.punctual.internal.rules.TaskSnapshot.RecordedAction;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The life of one task, as a state machine: {@link #on} takes an event and returns what to do. The node, the cluster,
 * the watcher of other schedulers and the forecast all drive it, and hold no rule of their own. The other methods only
 * read. It knows no thread and no clock, changes in place, and is not thread-safe.
 *
 * <p>Each event first accounts for the time since the last. Time never goes back, whichever replica supplies it, so no
 * fire is planned twice.
 */
public final class TaskState {

    /** Whether the task goes on in this process. */
    private enum Life {
        LIVE,
        /** Opened by a new process, which has yet to begin it. */
        DOWN,
        /** Ended here, with its fires and its retry kept for the process that next opens its state. */
        SUSPENDED,
        ENDED
    }

    final TaskRecord record;
    final Timeline timeline;
    final Runs runs;
    Declaration declared;

    /** Whether the schedule in force is an operator's. */
    boolean isRescheduled;

    @Nullable
    Failure endedBy;

    /** The pauses of many tasks that concerned it at the latest event. A fork keeps them, and asks no driver. */
    private List<Pause> sharedPauses = List.of();

    private boolean isFork;

    private Life life = Life.LIVE;
    private boolean stopped;
    private boolean owesSuccess;

    /** Makes a task with no fire until {@link Signal#BEGUN}. The seed decides its jitter. */
    public TaskState(TaskRecord record, Declaration declared, long seed, Moment now) {
        this(
                record,
                declared,
                new Timeline(
                        Objects.requireNonNullElse(record.rescheduled, declared.schedule()),
                        declared.settings(),
                        record,
                        seed,
                        now));
    }

    private TaskState(TaskRecord record, Declaration declared, Timeline timeline) {
        this.record = record;
        this.declared = declared;
        this.timeline = timeline;
        this.runs = new Runs(record, timeline);
        this.isRescheduled = record.rescheduled != null;
    }

    /** Takes an event, and returns what the driver is to do. */
    public Effects on(TaskEvent event, Moment now, Driver driver) {
        Effects out = new Effects(driver);
        boolean hadWaitingFire = timeline.waiting > 0;
        out.eventBefore = timeline.wall;
        if (event instanceof Signal signal) {
            pass(now, out);
            take(signal, hadWaitingFire, out);
        } else if (event instanceof TaskEvent.AttemptEnded ended) {
            pass(now, out);
            endAttempt(ended, out);
        } else {
            takeRare(event, now, out);
        }
        review(out);
        out.question = isEnded() ? null : timeline.question();
        out.wakeAt = out.question != null && !stopped ? timeline.nanos : wakeAt();
        return out;
    }

    /** Returns a task that goes on from here in another record and on the given clocks, with no manual run to come. */
    public TaskState fork(TaskRecord other, Moment clocks) {
        TaskState fork = new TaskState(other, declared, timeline.fork(other, clocks.offset()));
        other.pause = record.pause;
        other.sharedPause = record.sharedPause;
        fork.sharedPauses =
                sharedPauses.isEmpty() && record.sharedPause != null ? List.of(record.sharedPause) : sharedPauses;
        fork.isFork = true;
        fork.runs.open = runs.open == null ? null : runs.open.copy(timeline.offset - clocks.offset());
        fork.life = life == Life.DOWN ? Life.LIVE : life;
        fork.stopped = stopped;
        return fork;
    }

    /** Returns the monotonic time from which the task needs a thread, or {@link Nanos#NEVER}. */
    public long wakeAt() {
        if (!mayStart()) {
            return Nanos.NEVER;
        }
        if (runs.isInAttempt()) {
            return runs.deadline();
        }
        long until = Math.min(
                record.pausedUntil(), record.sharedPause == null ? Nanos.NEVER : record.sharedPause.endNanos());
        until = Math.min(until, SharedPauses.nextChange(sharedPauses, timeline.wall, timeline.wall));
        long deadline = Math.min(runs.deadline(), timeline.nextLook());
        return until == Nanos.NEVER ? deadline : Math.min(deadline, Nanos.minus(until, timeline.offset));
    }

    /** Says whether an attempt would start now, given a thread and a place in the task's group. */
    public boolean hasAttemptDue() {
        return mayStart() && runs.deadline() <= timeline.nanos;
    }

    /** Says whether the task is under a pause of many tasks, which can end with no event. */
    public boolean sharesPause() {
        return record.sharedPause != null;
    }

    /** Returns the monotonic time from which the next fire may start, or {@link Nanos#NEVER}. */
    public long fireDeadline() {
        return timeline.deadline();
    }

    /** Returns the instant of the oldest fire that waits, or {@link Nanos#NEVER}. */
    public long waitingSince() {
        return life == Life.SUSPENDED || timeline.waiting == 0 ? Nanos.NEVER : timeline.oldest;
    }

    /** Returns the instant of the first fire that is not yet due, or {@link Nanos#NEVER}. */
    public long nextFire() {
        return isEnded() ? Nanos.NEVER : timeline.next;
    }

    /** Returns the delay that the task's future shows. */
    public long nanosToNextFire() {
        long fire = Math.min(waitingSince(), nextFire());
        boolean hasNoneToCome =
                fire == Nanos.NEVER && (isFinished() || runs.open != null || timeline.question() != null);
        return hasNoneToCome ? 0 : Nanos.minus(fire, timeline.wall);
    }

    public TaskRecord record() {
        return record;
    }

    /** Returns the moment of the latest event. */
    public Moment now() {
        return new Moment(timeline.nanos, timeline.wall, timeline.offset, Moment.Stall.NONE);
    }

    /** Returns the schedule in force. */
    public Schedule schedule() {
        return timeline.schedule;
    }

    public TaskSettings settings() {
        return timeline.settings;
    }

    public Declaration declaration() {
        return declared;
    }

    /** Returns the run that the timeline waits for, which may be between two attempts. */
    public @Nullable OpenRun openRun() {
        return runs.open;
    }

    public boolean hasBegun() {
        return timeline.begun;
    }

    public boolean isInAttempt() {
        return runs.isInAttempt();
    }

    /** Says whether a manual run, a replay or the repeat of a crashed run waits. */
    public boolean hasRequest() {
        return runs.hasRequest();
    }

    /** Says whether a run has been asked for that no other run holds up. A pause does not either. */
    public boolean hasManualRunDue() {
        return runs.runWanted && runs.open == null && hasAttemptDue();
    }

    /** Says whether the task has been ended, or has had its last run. */
    public boolean isFinished() {
        return isEnded() || (timeline.isExhausted() && !runs.hasRequest());
    }

    /**
     * Says whether the task has finished, and its driver can let it go. One that has only passed its {@code ends} stays,
     * since a refresh or an action can move that. A key that was put with its end goes on by a put, so it need not.
     */
    public boolean isOver(boolean isKey) {
        return isFinished()
                && (!isPastItsEnd() || (isKey && !isRescheduled && schedule().hasOwnEnd()));
    }

    /** Says whether the task is meant to be running on its schedule. */
    public boolean isActive() {
        return timeline.begun && !timeline.startsNoFire() && !isFinished() && timeline.schedule.hasFires();
    }

    /** Says whether the task goes on after a shutdown, by Spring's two policies. */
    public boolean outlivesShutdown(boolean runDelayed, boolean continuePeriodic) {
        if (schedule().repeats()) {
            return continuePeriodic && isActive();
        }
        OpenRun run = runs.open;
        return (runDelayed || nanosToNextFire() <= 0)
                && (isActive()
                        || (run != null
                                && run.isInAttempt()
                                && settings().retry().isLast(run.attempts)));
    }

    /** Says whether the task has ended as it should, and so is never silent. */
    boolean isDone() {
        return isFinished() && !hasEndedBadly();
    }

    /** Completes a state that has been read. A hold that has no other cause was that of a stopped scheduler. */
    void reopened() {
        stopped = timeline.held && !record.isPaused() && timeline.settings.enabled();
        review(new Effects(Driver.NONE));
    }

    /** Brings the hold and the count of silence into line with the rest. */
    private void review(Effects out) {
        boolean isPaused = record.isPaused();
        boolean holds = isPaused ? skipsInPause(out.driver) : stopped;
        holds |= !timeline.settings.enabled();
        if (life != Life.SUSPENDED) {
            timeline.isDeferred = isPaused && !holds;
            if (holds != timeline.held) {
                timeline.hold(holds, out);
            }
        }
        boolean owes = isActive() || (hasEndedBadly() && !isPaused && timeline.settings.enabled());
        if (owes != owesSuccess) {
            owesSuccess = owes;
            record.countTaskOwingSuccess(owes ? 1 : -1, timeline.nanos);
        }
        out.interrupts |= runs.open != null && runs.open.interruptedBy != null;
    }

    /** Another scheduler makes no late run, so no fire can be held for it. */
    private boolean skipsInPause(Driver driver) {
        return (record.pause != null && record.pause.skips())
                || (record.sharedPause != null && record.sharedPause.skips())
                || driver.onlyWatches();
    }

    private boolean hasEndedBadly() {
        return endedBy != null || (record.lastRunFailed && !isEnded() && isFinished() && !isPastItsEnd());
    }

    private boolean isPastItsEnd() {
        return !isEnded() && timeline.isPastItsEnd();
    }

    private boolean isEnded() {
        return life == Life.ENDED || life == Life.SUSPENDED;
    }

    private boolean mayStart() {
        return life == Life.LIVE && !stopped;
    }

    /** Accounts for the time up to the moment. */
    private void pass(Moment given, Effects out) {
        Moment now = given.nanos() < timeline.nanos ? now() : given;
        if (!isFork) {
            findSharedPauses(out.driver, Math.min(timeline.wall, now.wall()));
        }
        if (record.isPaused() || !sharedPauses.isEmpty()) {
            passPauses(sharedPauses, now, out);
        }
        advance(now, out);
        if (stopped != out.driver.isStopped()) {
            stopped = !stopped;
            review(out);
        }
        if (owesSuccess
                && !record.silenceWasAnnounced
                && timeline.settings.isTooSilent(record.silenceAt(now.nanos()))) {
            record.silenceWasAnnounced = true;
            out.log(new LogEntry.Silent(now.wall(), Duration.ofNanos(record.silenceAt(now.nanos()))));
        }
    }

    /** Takes them as they apply to this task, so that views and a fork need not know that its fires cannot be held. */
    private void findSharedPauses(Driver driver, long since) {
        List<Pause> found = driver.sharedPauses().concerning(declared, driver.method(), since);
        sharedPauses = found.isEmpty() || !driver.onlyWatches()
                ? found
                : found.stream().map(Pause::skipping).toList();
    }

    /** Accounts for the time up to the last beginning or end of a pause before the moment. */
    private void passPauses(List<Pause> shared, Moment now, Effects out) {
        for (long reached = Math.min(timeline.wall, now.wall()); true; ) {
            record.sharedPause = SharedPauses.at(shared, reached, now.wall());
            review(out);
            long change = Math.min(record.pausedUntil(), SharedPauses.nextChange(shared, reached, now.wall()));
            if (change > now.wall()) {
                record.lastSharedPauseAt = SharedPauses.latestStart(shared, now.wall());
                return;
            }
            // A fire at the end of a pause is not skipped, but it is one of those held, which it would be lost behind.
            long last = now.nanosAt(change) - (timeline.isDeferred ? 0 : 1);
            long nanos = Math.min(now.nanos(), Math.max(timeline.nanos, last));
            advance(new Moment(nanos, now.wallAt(nanos), now.offset(), now.stall()), out);
            if (record.pausedUntil() == change) {
                record.pause = null;
                log(TaskAction.of(Kind.RESUME, "the end of the pause"), null, change, out);
            }
            reached = Math.max(reached, change);
        }
    }

    private void advance(Moment now, Effects out) {
        if (isEnded()) {
            timeline.moveTo(now, out);
        } else {
            timeline.settle(now, life == Life.DOWN, out);
        }
    }

    private void take(Signal signal, boolean hadWaitingFire, Effects out) {
        if (signal == Signal.THREAD_FREE && mayStart()) {
            if (hadWaitingFire && !out.driver.onlyWatches()) {
                timeline.askCalendarAgain(out);
            }
            GroupName group = timeline.settings.group();
            if (group == null || (hasAttemptDue() && out.driver.takePlace(group))) {
                runs.start(out);
            }
        } else if (signal == Signal.FIRED_ELSEWHERE && out.driver.onlyWatches()) {
            startObserved(out);
        } else if (signal == Signal.NOT_STARTED) {
            runs.postpone();
        } else if (signal == Signal.BEGUN && !isEnded()) {
            life = Life.LIVE;
            if (!timeline.begun) {
                timeline.begin(declared.initialDelay());
            }
        } else if (signal == Signal.CANCELLED && out.driver.keepsState()) {
            life = life == Life.ENDED ? life : Life.SUSPENDED;
        } else if (signal == Signal.REPLACED || (signal == Signal.CANCELLED && !isEnded())) {
            end(null, out);
        }
    }

    /** Our scheduler may have shut down before the other. The call then goes through, with nothing left to count it. */
    private void startObserved(Effects out) {
        if (!isFinished()) {
            runs.startObserved(out);
        } else if (!record.isPaused() && settings().enabled() && !schedule().skips(timeline.wall)) {
            out.start = new AttemptStart(
                    new OpenRun(timeline.wall, false), 1, LogEntry.Started.NO_FIRE, Long.MIN_VALUE, true);
        }
    }

    /** A run that a shutdown cuts off has crashed, however it ends, if a later process can repeat it. */
    private void endAttempt(TaskEvent.AttemptEnded ended, Effects out) {
        if (ended.cutOff() && out.driver.keepsState() && ended.run().equals(runs.open)) {
            runs.crash("shut down", false, out);
        } else {
            runs.endAttempt(ended.run(), ended.result(), life != Life.ENDED, out);
        }
    }

    private void takeRare(TaskEvent event, Moment now, Effects out) {
        if (event instanceof TaskEvent.Restarted restarted) {
            restart(restarted, now, out);
            return;
        } else if (event instanceof TaskEvent.Declared anew) {
            declare(anew.declaration(), anew.isBelated(), now, out);
            return;
        }
        pass(now, out);
        if (event instanceof TaskEvent.TriggerAnswered answer) {
            timeline.answerTrigger(answer.next());
        } else if (event instanceof TaskEvent.ReturnedEarly early) {
            // Only a retry, a group or a claim needs the work waited for.
            if (settings().retry().isLast(1)
                    && settings().group() == null
                    && settings().scope() == Scope.NODE) {
                runs.detach(early.run());
            }
        } else if (event instanceof TaskEvent.Asked asked) {
            steer(asked, out);
        } else if (event instanceof TaskEvent.ClaimLost) {
            runs.crash("lost its claim", true, out);
        } else if (event instanceof TaskEvent.Faulted faulted && !isFinished()) {
            end(faulted.fault(), out);
            out.log(new LogEntry.EndedByFault(timeline.wall, faulted.fault()));
        } else if (event instanceof TaskEvent.Reseeded reseeded) {
            timeline.seed = reseeded.seed();
        }
    }

    /** An attempt in progress goes on, with no retry. */
    private void end(@Nullable Failure fault, Effects out) {
        life = Life.ENDED;
        endedBy = fault;
        runs.dropWaitingRun(out);
        timeline.end(out);
    }

    private void restart(TaskEvent.Restarted restarted, Moment now, Effects out) {
        runs.crash("ended", true, out);
        if (record.isShared) {
            forgetOtherTasks(out);
        }
        life = Life.DOWN;
        // A stop has ended with the process that made it, so the fires since then came in downtime.
        stopped = restarted.wasLeftOut();
        review(out);
        Declaration declaration = restarted.declaration();
        if (out.driver.onlyWatches()) {
            // The other scheduler begins afresh on the declared schedule, and makes no late run.
            pass(now, out);
            timeline.loseWaiting(MissReason.DOWNTIME, out);
        }
        declare(declaration, false, now, out);
        if (out.driver.onlyWatches() || (!schedule().repeats() && !restarted.isKey() && runs.open == null)) {
            timeline.admitJittered(out);
            timeline.loseWaiting(MissReason.DOWNTIME, out);
            if (isRescheduled || !schedule().followsWallClock()) {
                follow(null, out);
            }
            timeline.begin(declaration.initialDelay());
            // The other scheduler calls for every fire from here on, so none of them is downtime.
            life = out.driver.onlyWatches() ? Life.LIVE : life;
        } else if (schedule().trigger() != null && timeline.waiting == 0) {
            timeline.begin(declaration.initialDelay());
        }
    }

    private void forgetOtherTasks(Effects out) {
        long others = record.waiting - timeline.waiting;
        record.isShared = false;
        record.missedIsLowerBound = true;
        record.waiting -= others;
        record.skipped += others;
        out.log(
                new LogEntry.Warning(
                        timeline.wall,
                        timeline.wall,
                        false,
                        "Several tasks share the name '" + record.name
                                + "', and the state directory keeps the next fire of only one. Fires that the others had during the restart are neither run nor counted. Give each a name of its own with PunctualTaskScheduler.named, or use keyed schedules."));
    }

    /** A declaration that has changed ends a reschedule, but the next fire stays if the schedule does. */
    private void declare(Declaration anew, boolean isBelated, Moment now, Effects out) {
        Schedule schedule = anew.schedule();
        boolean changed = !declared.agreesWith(anew);
        boolean replaces = changed && !(isBelated && schedule.equals(declared.schedule()));
        boolean moves = replaces && !schedule.equals(schedule()) && !isEnded();
        boolean continues = moves && schedule.continues(schedule(), now.wall());
        boolean carries =
                moves && !continues && schedule.namesFires() && schedule().namesFires() && timeline.begun;
        out.keepsOutageFires = carries;
        boolean makesUpNothing =
                life == Life.DOWN && out.driver.hasStandIns() && anew.settings().misfire() == null;
        if (changed || makesUpNothing) {
            // Whether the task was on during the outage is a fact, and no new setting changes it.
            TaskSettings after = anew.settings().with("enabled", settings().enabled());
            out.afterOutage = makesUpNothing ? after.with("misfire", TaskSettings.Misfire.DROP) : after;
            out.keepsOutageFires &= !makesUpNothing;
        }
        pass(now, out);
        boolean changesGroup =
                !Objects.equals(settings().group(), anew.settings().group());
        declared = schedule.equals(declared.schedule()) ? anew.with(declared.schedule()) : anew;
        timeline.use(anew.settings());
        if (replaces) {
            record.rescheduled = null;
            isRescheduled = false;
        }
        if (carries) {
            if (timeline.isDeferred) {
                out.outageFrom = Math.min(out.outageFrom, record.lastPausedAt());
            }
            timeline.carryOver(schedule, out);
        } else if (continues) {
            timeline.moveBounds(schedule);
        } else if (moves) {
            timeline.follow(schedule, out);
            if (!schedule.repeats() && timeline.begun) {
                timeline.begin(anew.initialDelay());
            }
        }
        if (!anew.settings().enabled()) {
            runs.dropRequests();
        }
        if (changesGroup) {
            // The pause of the group that it has left may have no end to wake it.
            findSharedPauses(out.driver, timeline.wall);
            record.sharedPause = SharedPauses.at(sharedPauses, timeline.wall, timeline.wall);
            record.lastSharedPauseAt = SharedPauses.latestStart(sharedPauses, timeline.wall);
        }
    }

    private void steer(TaskEvent.Asked asked, Effects out) {
        TaskAction action = asked.action();
        List<Long> replays;
        try {
            if (asked.isFirst()) {
                check(action);
            }
            replays =
                    action.kind() == Kind.REPLAY ? Replays.firesOf(action, timeline, runs.replaysWaiting()) : List.of();
        } catch (IllegalStateException | IllegalArgumentException refusal) {
            out.refusal = asked.isFirst() ? refusal : null;
            return;
        }
        if (asked.isFirst()) {
            record(action, out);
        }
        if (asked.restarted() != null) {
            declared = declared.with(asked.restarted());
        }
        switch (action.kind()) {
            case RUN -> runs.askForRun(action.by());
            case REPLAY -> runs.askForReplays(replays, action.by());
            case INTERRUPT -> {
                out.interrupts = true;
                runs.interrupt(action.by(), out);
            }
            case RESCHEDULE, RESET -> {
                if (!isOver(false) && (isRescheduled || action.kind() == Kind.RESCHEDULE)) {
                    follow(action.schedule(), out);
                }
            }
            case PAUSE, RESUME -> {}
        }
    }

    /** Changes what all the tasks of the name share. */
    private void record(TaskAction action, Effects out) {
        int dropped = action.kind() == Kind.INTERRUPT ? runs.replaysWaiting() : 0;
        switch (action.kind()) {
            case PAUSE -> record.pause = action.toPause(timeline.wall, null);
            case RESUME -> record.pause = null;
            case RESCHEDULE, RESET -> record.rescheduled = action.schedule();
            case RUN, REPLAY, INTERRUPT -> {}
        }
        String consequence = "dropped " + dropped + (dropped == 1 ? " replay" : " replays") + " that waited";
        log(action, dropped == 0 ? action.detail() : consequence, timeline.wall, out);
    }

    private static void log(TaskAction action, @Nullable String detail, long time, Effects out) {
        out.log(new LogEntry.Steered(
                time, new RecordedAction(action.by(), Nanos.toInstant(time), action.verb(), detail)));
    }

    /** Follows an operator's schedule, or with null the declared one. */
    private void follow(@Nullable Schedule operators, Effects out) {
        record.rescheduled = operators;
        isRescheduled = operators != null;
        timeline.follow(Objects.requireNonNullElse(operators, declared.schedule()), out);
    }

    private void check(TaskAction action) {
        String finished = isFinished() ? "it has finished" : null;
        String obstacleToRun = finished != null || settings().enabled() ? finished : "its settings disable it";
        String obstacle = switch (action.kind()) {
            case PAUSE, RESET -> null;
            case RESUME ->
                record.pause == null && record.sharedPause != null
                        ? "it has no pause of its own, and shares that of '" + record.sharedPause.scope()
                                + "'. Resume that"
                        : null;
            case RESCHEDULE -> isOver(false) ? finished : null;
            case RUN -> obstacleToRun;
            case REPLAY ->
                obstacleToRun == null && runs.isHeldBack()
                        ? "a run that crashed or failed waits to be repeated. Resume the task, or interrupt that run"
                        : obstacleToRun;
            case INTERRUPT ->
                runs.open != null || !record.detached.isEmpty() || runs.replaysWaiting() > 0
                        ? null
                        : "no run is in progress";
        };
        if (obstacle != null) {
            throw new IllegalStateException("Cannot " + action.verb() + " task '" + record.name + "': " + obstacle);
        }
        action.checkEnd(timeline.wall);
    }
}
