package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.engine.ForecastInput.ForecastTask;
import dev.punctual.internal.engine.ManagedTask;
import dev.punctual.internal.engine.Placement;
import dev.punctual.internal.engine.RunLocation;
import dev.punctual.internal.engine.StoreUnavailableException;
import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.SharedPauses;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskEvent;
import dev.punctual.internal.rules.TaskHistory;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskSnapshot.Run;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Covered;
import dev.punctual.spring.internal.cluster.store.ClusterStore.LogPart;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Stored;
import dev.punctual.spring.internal.cluster.store.UnreadableRowException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;

/** One row as the views read and steer it, a task's and a key's alike. Any thread may call it. */
class RowView implements ManagedTask {

    /** What was stored at a time. */
    private record Seen(Stored stored, long time) {}

    /** The parts of a log, as they were when so many lines were in its table. */
    private record Parts(long logId, long lines, List<LogPart> all) {}

    /** What a glance found, and all that it was worked out from but the time. */
    private record Glance(
            Seen seen, SharedPauses pauses, Declaration own, long time, TaskSnapshot snapshot, Duration sinceSuccess) {}

    final Replica replica;
    final ClusterJob job;
    final String instance;

    /** Of all that has been read. A later reading that finds a lower one has found a restored backup. */
    final AtomicLong highestVersion = new AtomicLong();

    /** Guarded by this, as is the next. */
    private Seen seen;

    /** What the last readable text gave, so that a view answers whatever becomes of a task's row. */
    private @Nullable Seen lastReadable;

    private volatile @Nullable Parts parts;

    /** One listing or scrape looks at each task several times, and opens its row once. */
    private volatile @Nullable Glance glanced;

    private final Supplier<Placement> placement;

    RowView(Replica replica, ClusterJob job, Stored stored, Supplier<Placement> placement) {
        this.replica = replica;
        this.job = job;
        this.instance = stored.instance();
        this.seen = new Seen(stored, replica.now());
        this.placement = placement;
    }

    /** Brings what was seen up to date, as far as that can be done quickly. */
    void refresh() {}

    /** Takes note of what was read no earlier than the time. Answers can overtake one another. */
    final synchronized void see(Stored stored, long time) {
        if (stored.row() != null) {
            highestVersion.accumulateAndGet(stored.row().version(), Math::max);
        }
        if (time >= seen.time()) {
            seen = new Seen(stored, time);
        }
    }

    /** Reads the row now. */
    final Stored read() {
        long now = replica.now();
        Stored stored = replica.rows.read(job, instance);
        see(stored, now);
        return stored;
    }

    /** Says whether the row was there when it was seen, for this thread's transaction. */
    final boolean exists() {
        try {
            return open(latest()) != null;
        } catch (UnreadableRowException unreadable) {
            return true;
        }
    }

    /** Returns the task as of when it was last seen: what has happened since is not known. */
    final OpenRow open() {
        Seen latest = latest();
        String problem = "its row is gone";
        try {
            OpenRow task = open(latest);
            if (task != null) {
                synchronized (this) {
                    lastReadable = latest;
                }
                return task;
            }
        } catch (UnreadableRowException unreadable) {
            problem = unreadable.getMessage() + ". " + unreadable.fix();
        }
        Seen before;
        synchronized (this) {
            before = lastReadable;
        }
        OpenRow task = before == null ? null : open(before);
        if (task == null) {
            task = OpenRow.fresh(
                    job,
                    instance,
                    Command.declaring(Command.Kind.PUT, job.declaration.with(Schedule.NONE), latest.time())
                            .body(),
                    0);
        }
        if (latest.stored().row() != null) {
            task.send(
                    new TaskEvent.Faulted(new Failure(Nanos.toInstant(latest.time()), "unreadable", problem)),
                    task.time());
        }
        return task;
    }

    @Override
    public final String name() {
        return ClusterJob.taskNameOf(instance);
    }

    @Override
    public final TaskSnapshot snapshot() {
        refresh();
        OpenRow task = open();
        return snapshotOf(task, Objects.requireNonNullElse(partsOf(task), List.of()));
    }

    @Override
    public final TaskSnapshot glance() {
        return takeGlance().snapshot();
    }

    @Override
    public final Counts counts() {
        return job.counts.read(0, takeGlance().sinceSuccess());
    }

    @Override
    public final boolean isInCluster() {
        return true;
    }

    @Override
    public final Placement placement() {
        return placement.get();
    }

    @Override
    public final TaskHistory history() {
        return past().history();
    }

    @Override
    public final Past past() {
        refresh();
        OpenRow task = open();
        List<LogPart> stored = partsOf(task);
        if (stored == null || replica.health.hasFailed()) {
            throw new StoreUnavailableException(
                    "Cannot read the history of task '" + name() + "' from the database", null);
        }
        RunLog.Contents past = RunLog.read(stored, task.linesStored, task.lines());
        return Past.of(past.log(), past.history());
    }

    @Override
    public final List<Run> runLog() {
        return replica.forUser("Cannot read the runs of task '" + name() + "'", () -> {
            read();
            OpenRow task = open();
            List<LogPart> stored = task.linesStored == 0 ? List.of() : replica.store.log(task.logId, Covered.ALL);
            long since = Nanos.minus(replica.now(), replica.rows.timings.runLogRetention());
            return RunLog.runs(stored, task.linesStored, task.lines(), Nanos.toInstant(since));
        });
    }

    @Override
    public final Optional<RunLocation> locate() {
        return Optional.ofNullable(replica.runner.find(instance)).flatMap(HeldClaim::locate);
    }

    /** An action on a key that this thread's transaction has put joins that transaction. Any other is applied at once. */
    @Override
    public final void steer(TaskAction action) {
        Command command = Command.asking(action, replica.now());
        replica.forUser("Cannot " + action.verb() + " task '" + name() + "'", () -> {
            List<Command> uncommitted = TransactionCommands.of(replica, instance);
            if (uncommitted.isEmpty()) {
                replica.rows.submit(job, instance, command);
                Optional.ofNullable(replica.runner.find(instance)).ifPresent(HeldClaim::review);
            } else {
                replica.rows.check(job, read(), uncommitted, command);
                TransactionCommands.add(replica, job, instance, command);
            }
            return read();
        });
    }

    @Override
    public void redeclare(UnaryOperator<Declaration> change) {
        throw new IllegalStateException("The key '" + name() + "' has the settings of its method");
    }

    @Override
    public List<ForecastTask> forecastTasks(Moment clocks) {
        refresh();
        OpenRow task = open();
        List<LogPart> stored = job.isKeyed ? null : partsOf(task);
        return List.of(ForecastTask.of(
                task.state, snapshotOf(task, stored == null ? List.of() : stored), placement(), clocks));
    }

    @SuppressWarnings("ReferenceEquality") // A change replaces each of these.
    private Glance takeGlance() {
        refresh();
        Seen latest = latest();
        SharedPauses pauses = replica.pauses();
        Declaration own = job.declaration;
        long now = replica.now();
        boolean followsFromRow = replica.runner.find(instance) == null
                && TransactionCommands.of(replica, instance).isEmpty();
        Glance known = glanced;
        if (followsFromRow
                && known != null
                && known.seen() == latest
                && known.pauses() == pauses
                && known.own() == own
                && Math.abs(now - known.time()) < replica.rows.timings.shortestScanGap()) {
            return known;
        }
        OpenRow task = open();
        Glance fresh = new Glance(
                latest,
                pauses,
                own,
                now,
                snapshotOf(task, List.of()),
                task.state.record().sinceSuccess(now));
        glanced = followsFromRow ? fresh : null;
        return fresh;
    }

    private synchronized Seen latest() {
        return seen;
    }

    private @Nullable OpenRow open(Seen at) {
        return replica.rows.view(job, at.stored(), TransactionCommands.of(replica, instance), at.time());
    }

    private TaskSnapshot snapshotOf(OpenRow task, List<LogPart> stored) {
        Optional.ofNullable(replica.runner.find(instance)).ifPresent(held -> held.claim.copyReportTo(task));
        long wakeAt = task.state.wakeAt();
        return TaskSnapshot.of(
                List.of(task.state),
                RunLog.read(stored, task.linesStored, task.lines()).log(),
                wakeAt < task.time() ? task.blockers(wakeAt, task.time()) : List.of(),
                replica.now());
    }

    /** Returns the log's parts, or in an outage those that were last read, if any were. */
    private @Nullable List<LogPart> partsOf(OpenRow task) {
        Parts known = parts;
        boolean isKnown = known != null && known.logId() == task.logId;
        if (task.linesStored == 0) {
            return List.of();
        }
        if ((known == null || !isKnown || known.lines() != task.linesStored) && replica.health.isUp()) {
            try {
                known = new Parts(task.logId, task.linesStored, replica.store.log(task.logId, Covered.NOTHING));
                parts = known;
                isKnown = true;
            } catch (DataAccessException failure) {
                replica.health.statementFailed("read the log of task '" + name() + "'", failure);
            }
        }
        return known != null && isKnown ? known.all() : null;
    }
}
