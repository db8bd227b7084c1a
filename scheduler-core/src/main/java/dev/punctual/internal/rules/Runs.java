package dev.punctual.internal.rules;

import dev.punctual.internal.rules.TaskSettings.OnCrash;
import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.Timeline.Activity;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A task's runs, one at a time: those of fires and manual ones, with their retries, interrupts and crashes. */
final class Runs {

    /** A fire that kills its process is given up after this many tries. */
    static final int MOST_CRASHES = 3;

    /** A past fire to run again, and who asked. An earlier release stored no name. */
    record Replay(long due, @Nullable String by) {}

    @Nullable
    OpenRun open;

    /** Requests for a run that come before it starts are one request. */
    boolean runWanted;

    /** Who made the first of those requests. */
    @Nullable
    String runWantedBy;

    /** The past fires to run again, in order. Null until there are some, since most tasks never have any. */
    @Nullable
    Deque<Replay> replays;

    /** The monotonic time of the oldest request, which is its place in the queue, or {@link Nanos#NEVER} for none. */
    long askedAt = Nanos.NEVER;

    private final TaskRecord record;
    private final Timeline timeline;

    Runs(TaskRecord record, Timeline timeline) {
        this.record = record;
        this.timeline = timeline;
    }

    int replaysWaiting() {
        return replays == null ? 0 : replays.size();
    }

    boolean isInAttempt() {
        return open != null && open.isInAttempt();
    }

    /** Says whether a manual run, a replay or the repeat of a crashed run waits. */
    boolean hasRequest() {
        return askedAt != Nanos.NEVER || (open != null && open.attempts == 0);
    }

    /**
     * Says whether a pause holds back a retry, or the repeat of a crashed run. That is how an operator stops a fire that
     * fails, or kills its process. A manual run that was asked for during the pause has its retries.
     */
    boolean isHeldBack() {
        if (open == null || open.isInAttempt() || !timeline.startsNoFire()) {
            return false;
        }

        return open.attempts == 0 || !open.manual || record.lastPausedAt() > open.start;
    }

    /** Returns the monotonic time from which an attempt may start, or {@link Nanos#NEVER}. */
    long deadline() {
        if (open == null) {
            return Math.min(timeline.deadline(), askedAt);
        }
        if (isHeldBack()) {
            return runWanted ? askedAt : Nanos.NEVER;
        }
        return open.resumeAt;
    }

    /** Starts whatever is due: the rest of an open run, else a fire or a request, in the order in which they came. */
    void start(Effects out) {
        if (open != null) {
            if (deadline() <= timeline.nanos) {
                resume(open, out);
            }
        } else if (!out.driver.onlyWatches()
                && timeline.hasDueFire()
                && (askedAt == Nanos.NEVER || timeline.deadline() <= askedAt)) {
            startFire(out);
        } else if (askedAt != Nanos.NEVER) {
            startRequested(out);
        }
    }

    /** Starts the fire for which another scheduler has called. The repeat of a crashed run takes its place. */
    void startObserved(Effects out) {
        if (!timeline.admitObserved(out)) {
            return;
        }
        if (open == null) {
            startFire(out);
        } else {
            timeline.skipOldest(false, out);
            start(out);
        }
    }

    /** Takes back an attempt whose work was not called, so that it is made again. */
    void postpone() {
        if (open != null && open.isInAttempt()) {
            record.retries -= --open.attempts > 0 ? 1 : 0;
            open.resumeAt = timeline.nanos;
        }
    }

    void endAttempt(OpenRun run, AttemptResult given, boolean mayRetry, Effects out) {
        boolean isOpen = run.equals(open) && run.isInAttempt();
        if (!isOpen && !run.isDetached) {
            return;
        }
        AttemptResult result = run.resultOf(given, timeline.wall);
        noteIfStuck(run, out);
        if (isOpen
                && mayRetry
                && result.allowsRetry()
                && run.interruptedBy == null
                && !timeline.settings.retry().isLast(run.attempts)) {
            record.noteFailure(run, result, timeline.wall, out);
            run.resumeAt = Moment.reachable(
                    Nanos.plus(timeline.nanos, timeline.settings.retry().waitAfter(run.attempts)));
            return;
        }
        if (isOpen) {
            close();
        }
        record.endRun(run, result, timeline.nanos, timeline.wall, out);
        if (!record.lastRunFailed) {
            timeline.excuseMovedFires();
        }
    }

    /** Lets the timeline go on without waiting for the run. */
    void detach(OpenRun run) {
        if (run.equals(open) && run.isInAttempt()) {
            record.detach(run);
            close();
        }
    }

    /** Ends a run that is between attempts. A crashed one that waits to be repeated has been recorded already. */
    void dropWaitingRun(Effects out) {
        OpenRun run = open;
        if (run != null && !run.isInAttempt()) {
            close();
            if (run.attempts > 0) {
                AttemptResult result = run.resultOf(AttemptResult.failed(Outcome.FAILURE, null), timeline.wall);
                record.endRun(run, result, timeline.nanos, timeline.wall, out);
            }
        }
    }

    void askForRun(String by) {
        askedAt = Math.min(askedAt, timeline.nanos);
        runWantedBy = runWanted ? runWantedBy : by;
        runWanted = true;
    }

    void askForReplays(List<Long> fires, @Nullable String by) {
        askedAt = Math.min(askedAt, timeline.nanos);
        if (replays == null) {
            replays = new ArrayDeque<>();
        }
        for (long fire : fires) {
            replays.add(new Replay(fire, by));
        }
    }

    void dropRequests() {
        runWanted = false;
        dropReplays();
    }

    /** Marks every run in progress, for the driver to interrupt, and drops the replays that wait. */
    void interrupt(String by, Effects out) {
        record.detached.forEach(run -> run.interruptedBy = by);
        if (open != null) {
            open.interruptedBy = by;
            dropWaitingRun(out);
        }
        dropReplays();
    }

    /**
     * Records the attempts in progress as crashed. Of several, the oldest is repeated as the open run, and the others as
     * replays.
     *
     * @param cause what became of their process, such as "lost its claim"
     * @param countsAsTry false if the run cannot have been the cause, as in a shutdown
     */
    void crash(String cause, boolean countsAsTry, Effects out) {
        if (open != null && open.isInAttempt() && !crash(open, cause, countsAsTry, out)) {
            close();
        }
        for (OpenRun run : List.copyOf(record.detached)) {
            boolean repeated = crash(run, cause, countsAsTry, out);
            if (repeated && open == null) {
                open = run;
                timeline.activity = Activity.MANUAL_RUN;
            } else if (repeated) {
                askForReplays(List.of(run.due), run.by);
            }
        }
    }

    /** Returns whether the run is to be repeated. */
    private boolean crash(OpenRun run, String cause, boolean countsAsTry, Effects out) {
        run.crashes += countsAsTry ? 1 : 0;
        boolean wanted = timeline.settings.onCrash() == OnCrash.RERUN && run.interruptedBy == null;
        boolean givenUp = wanted && run.crashes >= MOST_CRASHES;
        String process = run.replica == null ? "The process " : "Replica " + run.replica + " ";
        String message = process + cause + " during the run"
                + (givenUp ? ". The fire has crashed " + MOST_CRASHES + " times, and is given up" : "");
        Failure failure = new Failure(Nanos.toInstant(timeline.wall), "crashed", message);
        record.endRun(run, AttemptResult.failed(Outcome.CRASHED, failure), timeline.nanos, timeline.wall, out);
        String fate = wanted ? " It is to be repeated." : " It is abandoned.";
        out.log(new LogEntry.Warning(
                timeline.wall,
                run.due,
                givenUp,
                "Task '%s' crashed in the run due at %s. %s.%s"
                        .formatted(record.name, Nanos.toInstant(run.due), message, givenUp ? "" : fate)));
        run.attempts = 0;
        run.resumeAt = timeline.nanos;
        run.failure = null;
        return wanted && !givenUp;
    }

    /** Judges one attempt, since the wait for a retry is no hang. */
    private void noteIfStuck(OpenRun run, Effects out) {
        long from = run.attempts == 1 ? run.startNanos : run.attemptNanos;
        long length = Nanos.minus(timeline.nanos, from);
        if (length <= Setbacks.LONG_RUN) {
            return;
        }
        Duration expected = timeline.settings.expectedDuration();
        Duration normal = expected != null ? expected : TaskLog.usualDuration(out.driver.recentRuns());
        if (Setbacks.isStuck(length, normal)) {
            long start = run.start + (from - run.startNanos);
            record.setbacks = record.setbacks.plus(Setbacks.stuckBetween(start, start + length));
        }
    }

    private void startFire(Effects out) {
        OpenRun run = new OpenRun(timeline.due(), false);
        long lateness = Math.max(0, timeline.lateness());
        timeline.startFire(out);
        startAttempt(run, lateness, out);
    }

    /** The requests that remain go to the back of the queue, so that a long replay starves nobody. */
    private void startRequested(Effects out) {
        Replay asked = runWanted || replays == null ? new Replay(timeline.wall, runWantedBy) : replays.removeFirst();
        OpenRun run = new OpenRun(asked.due(), true);
        run.by = asked.by();
        runWanted = false;
        askedAt = replaysWaiting() > 0 ? timeline.nanos : Nanos.NEVER;
        timeline.activity = Activity.MANUAL_RUN;
        record.manualRuns++;
        startAttempt(run, LogEntry.Started.NO_FIRE, out);
    }

    private void resume(OpenRun run, Effects out) {
        if (isHeldBack()) {
            // This attempt is the run that was asked for.
            runWanted = false;
            askedAt = replaysWaiting() > 0 ? askedAt : Nanos.NEVER;
        }
        record.retries += run.attempts > 0 ? 1 : 0;
        startAttempt(run, LogEntry.Started.NO_FIRE, out);
    }

    private void startAttempt(OpenRun run, long lateness, Effects out) {
        open = run;
        run.replica = out.driver.replica();
        run.resumeAt = Nanos.NEVER;
        run.attemptNanos = timeline.nanos;
        run.secondsToNominal = (int) ((timeline.nominalOf(run.due) - run.due) / Nanos.SECOND);
        run.setReport(run.attempts == 0 ? null : run.note(), null);
        if (run.attempts++ == 0) {
            run.start = timeline.wall;
            run.startNanos = timeline.nanos;
            out.log(new LogEntry.Started(timeline.wall, run.due, run.manual, lateness));
        }
        out.start = new AttemptStart(
                run,
                run.attempts,
                lateness,
                record.lastSuccessfulDue,
                timeline.settings.retry().isLast(run.attempts));
        if (out.driver.letsRunsOverlap()) {
            detach(run);
        }
    }

    private void dropReplays() {
        replays = null;
        askedAt = runWanted ? askedAt : Nanos.NEVER;
    }

    private void close() {
        timeline.finishRun();
        open = null;
    }
}
