package dev.punctual.internal.rules;

import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskSnapshot.LastSuccess;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.Pause;
import dev.punctual.internal.rules.TaskSnapshot.RecordedAction;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * All that is kept under a name: the ledger, recent runs and misses, and what an operator has set. A name can have
 * several tasks at once (prototype beans), or lose its task and get another (refresh scope), and their states share
 * this. Each method changes the record before it tells of the change. Not thread-safe.
 */
public final class TaskRecord {

    static final int RUNS_KEPT = 20;
    private static final int ACTIONS_KEPT = 20;

    /** Work that an executor discards never reports its end, so the oldest runs past this many are lost from view. */
    private static final int DETACHED_KEPT = 1_000;

    final String name;
    final Ledger ledger = new Ledger();
    final RecentMisses misses = new RecentMisses();
    final SilenceTimer silence;
    final Deque<TaskSnapshot.Run> runs = new ArrayDeque<>(0);

    /** The runs that no timeline waits for, oldest first. */
    Set<OpenRun> detached = Set.of();

    List<RecordedAction> actions = List.of();
    long manualRuns;
    long retries;
    long lockedOut;

    @Nullable
    Failure lastError;

    @Nullable
    LastSuccess lastSuccess;

    @Nullable
    Pause pause;

    @Nullable
    Schedule rescheduled;

    /** Text of the driver's own, which is stored with the state. */
    public @Nullable String attachment;

    /** Whether the name has had several tasks at once. The timeline of only one is stored. */
    public boolean isShared;

    // Of the state that is taking a step.
    Moment now;
    Contention contention = Contention.UNKNOWN;
    boolean onCron;

    private final Consumer<TaskEvent> events;
    private long cronMissed;

    /** Makes an empty record. The events come in the middle of a step, so their consumer must not take another. */
    public TaskRecord(String name, Consumer<TaskEvent> events, Moment now) {
        this.name = name;
        this.events = events;
        this.now = now;
        this.silence = new SilenceTimer(now.nanos());
    }

    public Fires fires() {
        return ledger.read();
    }

    /** Returns the fires missed under a cron since this object was made. */
    public long cronMissed() {
        return cronMissed;
    }

    /** Returns the time since the last success or the registration, paused time included. */
    public Duration sinceSuccess(long nanos) {
        return Duration.ofNanos(Math.max(0, nanos - silence.lastSuccess));
    }

    public List<TaskSnapshot.Run> recentRuns() {
        return List.copyOf(runs);
    }

    /** Says that fires may have been lost that nobody could count. */
    public void markMissedAsLowerBound() {
        ledger.markLowerBound();
    }

    public boolean isPaused() {
        return pause != null;
    }

    public boolean isRescheduled() {
        return rescheduled != null;
    }

    /** Counts a fire that has no {@link TaskState} as due and started. End its run with {@link #endDetached}. */
    public OpenRun startDetached(Instant due, long lateness, Moment moment) {
        now = moment;
        OpenRun run = new OpenRun(due, false);
        run.startAttempt(null, now);
        detach(run);
        ledger.arrive(1);
        ledger.start();
        started(run, lateness);
        return run;
    }

    /** Ends a run that no timeline waits for. It has no retry. */
    public void endDetached(OpenRun run, AttemptResult result, Moment moment) {
        now = moment;
        detached.remove(run);
        ended(run, run.resultOf(result, now));
    }

    void detach(OpenRun run) {
        if (detached.isEmpty()) {
            detached = new LinkedHashSet<>(2);
        } else if (detached.size() == DETACHED_KEPT) {
            detached.remove(detached.iterator().next());
        }
        detached.add(run);
    }

    void started(OpenRun run, long lateness) {
        events.accept(new TaskEvent.Started(now.wall(), run.due, run.manual, lateness));
    }

    /** Records the end of a run. One whose retry was locked out ends with the failure of the attempt before. */
    void ended(OpenRun open, AttemptResult result) {
        if (!result.lockedOut()) {
            lastError = result.failure() != null ? result.failure() : lastError;
            ended(open, result.outcome());
            return;
        }
        lockedOut++;
        if (open.attempts > 1) {
            ended(open, Outcome.FAILURE);
        } else {
            silence.lockedOut(now.nanos());
        }
    }

    void ended(OpenRun open, Outcome outcome) {
        TaskSnapshot.Run run = open.ended(outcome, now);
        boolean succeeded = outcome == Outcome.SUCCESS;
        boolean recovered = succeeded
                && (silence.announced || (!runs.isEmpty() && runs.getLast().outcome() != Outcome.SUCCESS));
        silence.runEnded(succeeded, now.nanos());
        if (runs.size() == RUNS_KEPT) {
            runs.removeFirst();
        }
        runs.addLast(run);
        if (succeeded) {
            lastSuccess = after(lastSuccess, run);
        }
        events.accept(new TaskEvent.Ended(now.wall(), run, succeeded ? null : lastError));
        if (recovered) {
            events.accept(new TaskEvent.Recovered(now.wall(), run));
        }
    }

    void skipped(long count) {
        events.accept(new TaskEvent.Skipped(now.wall(), count));
    }

    void skipped(long count, long first, long last) {
        events.accept(new TaskEvent.Skipped(now.wall(), count, first, last));
    }

    void missed(MissedFires lost) {
        cronMissed += onCron ? lost.count() : 0;
        List<String> culprits = lost.reason() == MissReason.STARVED ? contention.blockers() : List.of();
        events.accept(new TaskEvent.Missed(now.wall(), lost, misses.add(lost, ledger.started(), culprits)));
    }

    void noticeSilence(TaskSettings settings) {
        if (settings.maxSilence() != null && !silence.announced) {
            Duration length = Duration.ofNanos(silence.at(now.nanos()));
            if (settings.isTooSilent(length)) {
                silence.announced = true;
                events.accept(new TaskEvent.Silent(now.wall(), length));
            }
        }
    }

    void steered(TaskAction action) {
        RecordedAction recorded =
                new RecordedAction(action.by(), Nanos.toInstant(now.wall()), action.verb(), action.detail());
        actions = withLatest(actions, recorded, ACTIONS_KEPT);
        events.accept(new TaskEvent.Steered(now.wall(), recorded));
    }

    static LastSuccess after(@Nullable LastSuccess earlier, TaskSnapshot.Run success) {
        Instant due = earlier != null && earlier.due().isAfter(success.due()) ? earlier.due() : success.due();
        return new LastSuccess(due, success.start().plus(success.duration()));
    }

    static <T> List<T> withLatest(List<T> earlier, T latest, int kept) {
        List<T> all = new ArrayList<>(earlier.subList(Math.max(0, earlier.size() + 1 - kept), earlier.size()));
        all.add(latest);
        return List.copyOf(all);
    }
}
