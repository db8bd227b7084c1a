package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.engine.NamedTask;
import dev.punctual.internal.engine.Placement;
import dev.punctual.internal.engine.RunLocation;
import dev.punctual.internal.engine.StoreUnavailableException;
import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.log.Log;
import dev.punctual.internal.rules.Crash;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskHistory;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Running;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.claim.TaskRow.Opened;
import dev.punctual.spring.internal.cluster.store.Sql;
import dev.punctual.spring.internal.cluster.store.TaskTable;
import dev.punctual.spring.internal.cluster.store.TaskTable.Row;
import dev.punctual.spring.internal.cluster.store.UnreadableRowException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;

/** One cluster task as this replica declares it. Reading and steering go through its row, and so concern all. */
final class ClusterTask implements NamedTask {

    private final ReplicaContext replica;
    private final TaskFutures registrations;
    private final QueuedClaim queuedClaim;
    private final TaskRow row;
    private final Consumer<ClusterTask> publisher;

    /** What the last reading of the history gave, for an outage. Any thread may write it. */
    private volatile @Nullable TaskHistory lastHistory;

    /** Until when the task is not tried for, since its row could not be read. Any thread may write it. */
    private volatile long unreadableUntil;

    /** Replaced, under the cluster's lock, when the name is scheduled anew after all its tasks were cancelled. */
    private volatile LocalTask local;

    /**
     * Makes the task.
     *
     * @param publisher puts a changed declaration in force
     * @param whenEnded is called when the last of its futures is done
     */
    ClusterTask(
            LocalTask local, ReplicaContext replica, Consumer<ClusterTask> publisher, Consumer<ClusterTask> whenEnded) {
        this.publisher = publisher;
        this.local = local;
        this.replica = replica;
        this.queuedClaim = new QueuedClaim(this, replica);
        this.row = new TaskRow(replica, this::local, queuedClaim::blockers);
        this.registrations = new TaskFutures(this::nanosToNextFire, queuedClaim::interrupt, () -> {
            retire();
            whenEnded.accept(this);
        });
    }

    @Override
    public String name() {
        return local.spec().name();
    }

    @Override
    public TaskSnapshot snapshot() {
        replica.refresher().refresh();
        return row.snapshot();
    }

    @Override
    public Counts counts() {
        replica.refresher().refresh();
        return row.counts().read(row.sinceSuccess());
    }

    @Override
    public Placement placement() {
        return local.threads().placement();
    }

    @Override
    public TaskHistory history() {
        TaskHistory known = lastHistory;
        try {
            Optional<Row> found = replica.health().isUp() ? row.read() : Optional.empty();
            if (found.isPresent()) {
                Opened opened = row.open(found.get());
                known = replica.histories()
                        .table()
                        .read(
                                name(),
                                RowExtras.of(opened.task()).history(),
                                replica.clock().instant());
                opened.events().forEach(known::add);
                lastHistory = known;
            }
        } catch (DataAccessException failure) {
            replica.health().statementFailed("read the history of task '" + name() + "'", failure);
        } catch (IllegalArgumentException damage) {
            throw new IllegalStateException(
                    "The history of task '" + name() + "' is damaged. Delete its row from punctual_history.", damage);
        }
        if (known == null) {
            throw new StoreUnavailableException(
                    "Cannot read the history of task '" + name() + "' from the database", null);
        }
        return known.copy();
    }

    @Override
    public Optional<RunLocation> locate() {
        return Optional.ofNullable(queuedClaim.claim())
                .flatMap(claim -> claim.handoff().locate());
    }

    @Override
    public void redeclare(Schedule schedule, Duration initialDelay, TaskSettings settings) {
        long before = digest();
        local = local.with(local.spec().with(schedule, initialDelay, settings));
        if (digest() != before) {
            publisher.accept(this);
        }
    }

    TaskRow row() {
        return row;
    }

    QueuedClaim queuedClaim() {
        return queuedClaim;
    }

    TaskFutures registrations() {
        return registrations;
    }

    LocalTask local() {
        return local;
    }

    void declare(LocalTask anew) {
        local = anew;
    }

    long digest() {
        return local.digest();
    }

    /** Ends the futures of a one-time task once some replica has run it. */
    void noticeFinish() {
        if (local.spec().schedule() instanceof Schedule.Once && row.read().isPresent() && row.isFinished()) {
            registrations.finish(null);
        }
    }

    /** A replica that has disabled a task never runs it, whatever the others declare. */
    boolean isClaimable() {
        return local.spec().settings().enabled()
                && registrations.isLive()
                && local.threads().openedAt() != Nanos.NEVER
                && !isUnreadable();
    }

    boolean isUnreadable() {
        return replica.clock().now() < unreadableUntil;
    }

    /** Makes the row unless it is there, and says whether this call did. */
    boolean createRow() {
        return row.read().isEmpty() && row.create();
    }

    /** Puts this replica's declaration in force over one whose digest is accepted, and says whether it did. */
    boolean publish(LongPredicate replaceable) {
        for (Optional<Row> found = row.read(); found.isPresent(); found = row.read()) {
            long stored = found.get().declaration();
            if (stored == digest() || !replaceable.test(stored)) {
                return false;
            }
            Opened opened = row.open(found.get());
            opened.task()
                    .declare(
                            local.spec().schedule(),
                            local.spec().initialDelay(),
                            local.spec().settings());
            if (row.store(opened, false).isPresent()) {
                return true;
            }
        }
        return false;
    }

    /** Frees a row whose claim has not been renewed, and records its run as crashed. */
    void takeOver(Row dead) {
        Opened opened = row.open(dead);
        Runnable reportCrash = crash(opened.task(), false);
        if (row.store(opened, true).isPresent()) {
            reportCrash.run();
        }
    }

    /** Records that the attempt in progress, if there is one, was cut off. Returns what to do once that is stored. */
    Runnable crash(TaskState state, boolean byShutdown) {
        Running running = state.isInAttempt() ? state.snapshot(List.of(), 0).running() : null;
        if (running == null) {
            return () -> {};
        }
        String cause = running.replica() + (byShutdown ? " shut down" : " lost its claim");
        Crash crash = Objects.requireNonNull(state.crash("Replica " + cause, !byShutdown));
        String line = crash.describe(name(), "replica " + cause);
        return () -> Log.about(
                name(), crash.run().due(), crash.givenUp() ? () -> Log.error(line, null) : () -> Log.warn(line));
    }

    /** Moves a one-time task's fire to this replica's instant, unless its run has begun. Says whether a run is to come. */
    boolean moveFire() {
        TaskSpec spec = local.spec();
        for (Optional<Row> found = row.read(); found.isPresent(); found = row.read()) {
            Opened opened = row.open(found.get());
            TaskState state = opened.task();
            long before = Math.min(state.waitingSince(), state.nextFire());
            if (before == Nanos.NEVER && state.record().fires().started() > 0) {
                return false;
            }
            state.declare(new Schedule.None(), Duration.ZERO, spec.settings());
            state.declare(spec.schedule(), spec.initialDelay(), spec.settings());
            long after = Math.min(state.waitingSince(), state.nextFire());
            if (row.store(opened, false).isPresent()) {
                if (before != Nanos.NEVER && Math.abs(after - before) > Nanos.SECOND) {
                    Log.info("Task '%s' was due at %s, and is now due at %s, for all replicas."
                            .formatted(name(), Nanos.toInstant(before), Nanos.toInstant(after)));
                }
                return true;
            }
        }
        return true;
    }

    void markUnreadable(UnreadableRowException unreadable) {
        if (unreadableUntil == 0) {
            Log.warn("Task '%s' cannot run on this replica: %s. %s"
                    .formatted(name(), unreadable.getMessage(), unreadable.fix()));
        }
        unreadableUntil = replica.clock().now() + replica.timings().heartbeatLimit();
    }

    @Override
    public void steer(TaskAction action) {
        String refusal = "Cannot " + action.verb() + " task '" + name() + "': ";
        // An interrupt must get through to a job that holds every pooled connection.
        boolean interrupts = action.kind() == TaskAction.Kind.INTERRUPT;
        TaskTable table = interrupts ? replica.reserved() : replica.table();
        if (!interrupts && replica.health().hasFailed()) {
            throw new StoreUnavailableException(refusal + "the database is down", null);
        }
        try {
            Opened opened;
            do {
                opened = row.open(
                        row.read(table).orElseThrow(() -> new IllegalStateException(refusal + "its row is gone")));
                opened.task().steer(action);
            } while (row.store(opened, false, table).isEmpty());
            Claim claim = queuedClaim.claim();
            if (interrupts && claim != null && claim.holds(opened.row())) {
                claim.handoff().interrupt();
            }
        } catch (DataAccessException failure) {
            throw new StoreUnavailableException(refusal + Sql.reason(failure), failure);
        } catch (UnreadableRowException failure) {
            throw new IllegalStateException(refusal + failure.getMessage(), failure);
        }
    }

    private void retire() {
        queuedClaim.withdraw();
        local.threads().retire();
    }

    private long nanosToNextFire() {
        TaskSnapshot snapshot = snapshot();
        Instant fire = snapshot.waitingSince() != null ? snapshot.waitingSince() : snapshot.nextFire();
        return fire == null ? 0 : Nanos.sinceEpoch(fire) - replica.clock().now();
    }
}
