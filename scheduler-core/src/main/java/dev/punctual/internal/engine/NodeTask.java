package dev.punctual.internal.engine;

import dev.punctual.internal.log.Log;
import dev.punctual.internal.rules.Ledger;
import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.MissedFires;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.RecentMisses;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.Timeline;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * All that is kept by name: the ledger, the history, and what an operator has set. A name can be live twice (prototype
 * beans), or go and come back (refresh scope), and the record outlasts both.
 *
 * <p>This object is the lock for its own fields and for those of its live tasks. Since {@code anonymous} may have very
 * many, they are settled one at a time, with the lock let go in between; the ledger balances after each.
 */
final class NodeTask implements NamedTask {

    private final String name;
    private final EngineContext shared;
    private final Set<LiveTask> live = new LinkedHashSet<>(2);

    private final Ledger ledger = new Ledger(this::lost);
    private final RecentMisses misses = new RecentMisses();
    private final History history;
    private long cronMissed;
    private boolean paused;
    private @Nullable Schedule rescheduled;

    // Of the latest task to leave, for when none is live.
    private Schedule lastSchedule = new Schedule.None();
    private TaskSettings lastSettings = TaskSettings.DEFAULTS;

    // The settling in progress, which gives a loss its culprits.
    private @Nullable LiveTask settling;
    private long settlingFrom;
    private long settlingTo;

    NodeTask(String name, EngineContext shared) {
        this.name = name;
        this.shared = shared;
        this.history = new History(shared.timebase().nanoTime());
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public TaskSnapshot snapshot() {
        List<Reading> readings = liveTasks().stream().map(this::read).toList();
        synchronized (this) {
            // A lone task is read again, so that its state and the ledger are of one instant.
            Reading reading = live.size() == 1
                    ? read(live.iterator().next())
                    : readings.stream().reduce(Reading::and).orElse(Reading.finished(lastSchedule, lastSettings));
            List<TaskSnapshot.Miss> recentMisses = misses.list();
            Set<String> blockedBy = new LinkedHashSet<>(reading.blockedBy());
            recentMisses.forEach(miss -> blockedBy.addAll(miss.blockedBy()));
            return new TaskSnapshot(
                    name,
                    reading.schedule(),
                    rescheduled != null,
                    reading.state(),
                    reading.settings(),
                    ledger.read(),
                    history.manualRuns(),
                    history.retries(),
                    0,
                    List.copyOf(blockedBy),
                    history.lastError(),
                    null,
                    null,
                    reading.running(),
                    null,
                    0,
                    history.runs(),
                    recentMisses,
                    List.of(),
                    reading.waitingSince(),
                    reading.nextFire(),
                    history.unexcusedSilence(shared.timebase().nanoTime()));
        }
    }

    @Override
    public Counts counts() {
        settleAll();
        synchronized (this) {
            long blocking = history.blocking();
            for (LiveTask task : live) {
                Run run = task.run();
                blocking += run == null || run.attempt == null ? 0 : run.attempt.blockingNanos();
            }
            Duration silence = history.sinceSuccess(shared.timebase().nanoTime());
            return new Counts(ledger.read(), cronMissed, Duration.ofNanos(blocking), silence);
        }
    }

    @Override
    public void pause() {
        setPaused(true);
    }

    @Override
    public void resume() {
        setPaused(false);
    }

    @Override
    public void run() {
        List<LiveTask> tasks = steerable("run");
        if (!shared.gate().isOpen()) {
            throw new IllegalStateException("Cannot run task '" + name + "': the scheduler is stopped");
        }
        tasks.forEach(LiveTask::askForManualRun);
    }

    @Override
    public void reschedule(Schedule schedule) {
        List<LiveTask> tasks = steerable("reschedule");
        synchronized (this) {
            rescheduled = schedule;
        }
        tasks.forEach(task -> task.follow(task.spec().schedule()));
    }

    @Override
    public void reset() {
        requireName("reset");
        synchronized (this) {
            if (rescheduled == null) {
                return;
            }
            rescheduled = null;
        }
        liveTasks().forEach(task -> task.follow(afresh(task.spec().schedule())));
    }

    synchronized LiveTask attach(TaskSpec spec, Attempts attempts) {
        LiveTask task = new LiveTask(spec, this, attempts, shared);
        live.add(task);
        return task;
    }

    synchronized List<LiveTask> liveTasks() {
        return List.copyOf(live);
    }

    synchronized boolean hasLiveTask() {
        return !live.isEmpty();
    }

    void settleAll() {
        for (LiveTask task : liveTasks()) {
            synchronized (this) {
                task.settle();
            }
        }
    }

    // The rest is called by a live task, under the lock.

    void settle(LiveTask task, Moment now) {
        Timeline course = task.course();
        settling = task;
        settlingFrom = course.deadline(now);
        settlingTo = now.nanos();
        course.settle(now, () -> task.busySince(now));
        settling = null;
    }

    void changed(LiveTask task, boolean leaves, Moment now) {
        if (leaves) {
            live.remove(task);
            lastSchedule = task.course().schedule();
            lastSettings = task.spec().settings();
        }
        if (live.size() <= 1 || task.isExpectedToRun()) {
            boolean expected = task.isExpectedToRun()
                    || (!live.isEmpty() && live.iterator().next().isExpectedToRun());
            history.excuse(!expected, now.nanos());
        } else if (paused) {
            history.excuse(true, now.nanos());
        }
    }

    Schedule scheduleOver(Schedule declared) {
        return rescheduled != null ? rescheduled : declared;
    }

    boolean isPaused() {
        return paused;
    }

    Ledger ledger() {
        return ledger;
    }

    History history() {
        return history;
    }

    private void lost(MissedFires loss) {
        LiveTask task = settling;
        if (task == null) {
            return;
        }
        boolean starved = loss.reason() == MissReason.STARVED;
        misses.add(loss, ledger.started(), starved ? task.lane().culprits(name, settlingFrom, settlingTo) : List.of());
        if (task.course().schedule() instanceof Schedule.Cron) {
            cronMissed += loss.count();
            shared.cronMissed().add(loss.count());
        }
    }

    private synchronized Reading read(LiveTask task) {
        return Reading.of(task, task.settle(), paused);
    }

    private void setPaused(boolean pause) {
        requireName(pause ? "pause" : "resume");
        synchronized (this) {
            paused = pause;
        }
        liveTasks().forEach(LiveTask::refresh);
    }

    private List<LiveTask> steerable(String action) {
        requireName(action);
        List<LiveTask> tasks = liveTasks();
        if (tasks.isEmpty()) {
            throw new IllegalStateException("Cannot " + action + " task '" + name + "': it has finished");
        }
        if (!tasks.get(0).spec().settings().enabled()) {
            throw new IllegalStateException("Cannot " + action + " task '" + name + "': its settings disable it");
        }
        return tasks;
    }

    private void requireName(String action) {
        if (name.equals(TaskSpec.ANONYMOUS)) {
            throw new IllegalStateException("Cannot " + action + " work with no name: it may be another library's");
        }
    }

    /** A custom trigger's first answer is long past, so it is asked as if a run had just ended. */
    private Schedule afresh(Schedule declared) {
        if (!(declared instanceof Schedule.Custom custom)) {
            return declared;
        }
        Instant now = shared.timebase().clock().instant();
        try {
            Instant next = custom.trigger().next(now, now, now);
            return next == null
                    ? new Schedule.Once()
                    : new Schedule.Custom(custom.description(), next, custom.trigger());
        } catch (RuntimeException failure) {
            Log.error("The trigger of task '" + name + "' failed, so the task has ended.", failure);
            return new Schedule.Once();
        }
    }
}
