package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.rules.Ledger;
import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.MissedFires;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.Retries;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSettings.OnCrash;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.Run;
import dev.punctual.internal.rules.Timeline;
import dev.punctual.internal.rules.Timeline.Activity;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.claim.StoredTask.OpenRun;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A stored task, opened to take one step by the task rules: read, settle, step, store. It has no thread, no clock and no
 * database. Its time never goes back, whichever replica supplies it, so no fire is planned twice. Not thread-safe.
 */
final class SharedTask {

    /**
     * An attempt that is starting.
     *
     * @param arrival from when it counts as late; null unless this is the first start of a fire
     */
    record Start(Instant due, int attempt, @Nullable Long arrival) {}

    private final String name;
    private final TaskSettings own;
    private final Supplier<List<String>> blockers;
    private final Chronicle chronicle;
    private final Ledger ledger;

    private Declaration declaration;
    private @Nullable Schedule rescheduled;
    private boolean paused;
    private boolean runWanted;
    private @Nullable OpenRun open;
    private Moment now;
    private Timeline course;

    /**
     * Opens a stored task.
     *
     * @param own this replica's settings
     * @param blockers names the tasks that keep this one from a thread here
     */
    SharedTask(String name, StoredTask stored, TaskSettings own, Supplier<List<String>> blockers) {
        this.name = name;
        this.own = own;
        this.blockers = blockers;
        this.chronicle = new Chronicle(stored.past());
        this.ledger = new Ledger(stored.fires(), this::missed);
        this.declaration = stored.declaration();
        this.rescheduled = stored.rescheduled();
        this.paused = stored.paused();
        this.runWanted = stored.runWanted();
        this.open = stored.openRun();
        this.now = Moment.at(stored.settled());
        this.course = restore(rescheduled != null ? rescheduled : declaration.schedule(), declaration, stored.course());
    }

    static SharedTask begin(String name, Declaration declaration, TaskSettings own, Duration initialDelay, long now) {
        Timeline.State unplanned =
                new Timeline.State(Nanos.NEVER, Nanos.NEVER, 0, Activity.IDLE, !declaration.enabled());
        StoredTask blank = new StoredTask(
                declaration,
                null,
                false,
                false,
                now,
                unplanned,
                new Ledger(loss -> {}).read(),
                null,
                Chronicle.empty(now));
        SharedTask task = new SharedTask(name, blank, own, List::of);
        task.course.begin(task.now, initialDelay);
        return task;
    }

    StoredTask store() {
        return new StoredTask(
                declaration,
                rescheduled,
                paused,
                runWanted,
                now.wall(),
                course.state(),
                ledger.read(),
                open,
                chronicle.read());
    }

    void settle(long until) {
        course.settle(moveTo(until), MissReason.STARVED);
    }

    /** Accounts for a time in which no replica could claim the task. No run goes on in it, so none overruns. */
    void settleAsDowntime(long until) {
        Activity activity = course.state().activity();
        Timeline absent = restore(course.schedule(), declaration.inDowntime(), with(course.state(), Activity.IDLE));
        absent.settle(moveTo(until), MissReason.DOWNTIME);
        course = restore(course.schedule(), declaration, with(absent.state(), activity));
    }

    boolean wasLeftBefore(long time) {
        return now.wall() < time && wakeAt() < time;
    }

    long wakeAt() {
        if (open != null) {
            return isRepeatHeld(open) ? Nanos.NEVER : open.resumeAt();
        }
        // Not "now", which may be a little ahead of another replica's clock.
        return runWanted ? 0 : course.deadline(now);
    }

    @Nullable
    Start start(String replica) {
        if (wakeAt() > now.wall()) {
            return null;
        }
        if (open != null) {
            if (open.attempts() > 0) {
                chronicle.retried();
            }
            return attempt(open, replica, null);
        }
        if (runWanted) {
            runWanted = false;
            course.startManual();
            chronicle.startedManually();
            return attempt(new OpenRun(now.wall(), now.wall(), 0, true, replica, 0), replica, null);
        }
        Timeline.Fire fire = course.start(now);
        return fire == null
                ? null
                : attempt(
                        new OpenRun(fire.due(), now.wall(), 0, false, replica, 0),
                        replica,
                        now.wall() - fire.lateness());
    }

    void postpone() {
        OpenRun run = Objects.requireNonNull(open);
        open = run.waitingUntil(0, run.attempts() - 1);
    }

    @Nullable
    Run endAttempt(Outcome outcome, @Nullable Failure failure) {
        OpenRun run = Objects.requireNonNull(open);
        if (failure != null) {
            chronicle.failed(failure);
        }
        if (outcome != Outcome.SUCCESS && !Retries.isLast(own, run.attempts())) {
            open = run.waitingUntil(Nanos.plus(now.wall(), Retries.backoffAfter(own, run.attempts())), run.attempts());
            return null;
        }
        close();
        return chronicle.ended(run, outcome, now.wall());
    }

    /** Records that the attempt on a thread, if there is one, has lost its replica, and returns the crashed run. */
    @Nullable
    Run crash() {
        OpenRun run = open;
        if (run == null || !run.isOnThread()) {
            return null;
        }
        if (declaration.onCrash() == OnCrash.RERUN) {
            open = run.waitingUntil(0, 0);
        } else {
            close();
        }
        chronicle.failed(
                new Failure(Nanos.toInstant(now.wall()), "crashed", "Replica " + run.replica() + " lost its claim"));
        return chronicle.ended(run, Outcome.CRASHED, now.wall());
    }

    void publish(Declaration replacement, Duration initialDelay) {
        Schedule before = course.schedule();
        boolean moves = !StoredFormat.same(before, replacement.schedule()) || declaration.dst() != replacement.dst();
        declaration = replacement;
        rescheduled = null;
        course = restore(before, declaration, course.state());
        if (moves) {
            course.follow(declaration.schedule(), now);
            if (declaration.schedule() instanceof Schedule.Once) {
                course.begin(now, initialDelay);
            }
        }
        runWanted &= declaration.enabled();
        setPaused(paused);
    }

    void setPaused(boolean pause) {
        paused = pause;
        course.hold(paused || !declaration.enabled(), now);
    }

    void askForRun() {
        if (isDisabled() || isFinished()) {
            throw new IllegalStateException("Task '" + name + "' is " + (isDisabled() ? "disabled" : "finished"));
        }
        runWanted = true;
    }

    void reschedule(Schedule schedule) {
        if (declaration.schedule() instanceof Schedule.Once) {
            throw new IllegalStateException("Task '" + name + "' runs once in its cluster, and takes no schedule");
        }
        rescheduled = schedule;
        course.follow(schedule, now);
    }

    void reset() {
        if (rescheduled != null) {
            rescheduled = null;
            course.follow(declaration.schedule(), now);
        }
    }

    boolean hasOpenRun() {
        return open != null;
    }

    boolean isOnThread() {
        return open != null && open.isOnThread();
    }

    boolean isFinished() {
        return course.isExhausted();
    }

    /** Returns a reading. Silence goes on to the given time, which is later than the rest while the database is down. */
    TaskSnapshot snapshot(long time) {
        StoredTask.Past past = chronicle.read();
        long unsettled = course.state().held() ? 0 : Math.max(0, time - now.wall());
        return new TaskSnapshot(
                name,
                course.schedule(),
                rescheduled != null,
                state(),
                course.settings(),
                ledger.read(),
                past.manualRuns(),
                past.retries(),
                0,
                blockedBy(past),
                past.lastError(),
                null,
                null,
                running(),
                null,
                0,
                past.runs(),
                past.misses(),
                List.of(),
                instantOrNull(course.waitingSince(now)),
                instantOrNull(course.nextFire(now)),
                Duration.ofNanos(past.silence() + unsettled));
    }

    private TaskSnapshot.State state() {
        if (running() != null) {
            return TaskSnapshot.State.RUNNING;
        }
        if (isDisabled()) {
            return TaskSnapshot.State.DISABLED;
        }
        if (isFinished()) {
            return TaskSnapshot.State.FINISHED;
        }
        if (paused) {
            return TaskSnapshot.State.PAUSED;
        }
        return wakeAt() <= now.wall() ? TaskSnapshot.State.WAITING : TaskSnapshot.State.SCHEDULED;
    }

    private TaskSnapshot.@Nullable Running running() {
        return open == null || open.attempts() == 0
                ? null
                : new TaskSnapshot.Running(
                        Nanos.toInstant(open.due()), Nanos.toInstant(open.start()), open.attempts(), open.replica());
    }

    private List<String> blockedBy(StoredTask.Past past) {
        return Stream.concat(blockers.get().stream(), past.misses().stream().flatMap(miss -> miss.blockedBy().stream()))
                .distinct()
                .toList();
    }

    private boolean isDisabled() {
        return !declaration.enabled() || course.schedule() instanceof Schedule.None;
    }

    /** A pause is how an operator stops a fire that kills each replica in turn. */
    private boolean isRepeatHeld(OpenRun run) {
        return run.attempts() == 0 && course.state().held() && !runWanted;
    }

    private Start attempt(OpenRun run, String replica, @Nullable Long arrival) {
        open = run.nextAttempt(replica, now.wall());
        return new Start(Nanos.toInstant(open.due()), open.attempts(), arrival);
    }

    private void close() {
        open = null;
        course.finish(now);
    }

    private Moment moveTo(long time) {
        if (time > now.wall()) {
            chronicle.elapsed(course.state().held() ? 0 : time - now.wall());
            now = Moment.at(time);
        }
        return now;
    }

    private void missed(MissedFires loss) {
        chronicle.missed(loss, ledger.started(), loss.reason() == MissReason.STARVED ? blockers.get() : List.of());
    }

    private Timeline restore(Schedule schedule, Declaration rules, Timeline.State state) {
        Timeline restored = new Timeline(schedule, rules.over(own), ledger, name.hashCode());
        restored.restore(state, now);
        return restored;
    }

    private static Timeline.State with(Timeline.State state, Activity activity) {
        return new Timeline.State(state.next(), state.oldestWaiting(), state.waiting(), activity, state.held());
    }

    private static @Nullable Instant instantOrNull(long time) {
        return time == Nanos.NEVER ? null : Nanos.toInstant(time);
    }
}
