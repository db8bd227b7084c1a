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
import dev.punctual.spring.internal.cluster.store.TaskTable.Row;
import dev.punctual.spring.internal.cluster.store.UnreadableRowException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;

/** One cluster task as this replica declares it. Reading and steering go through its row, and so concern all. */
final class ClusterTask implements NamedTask {

    private final ReplicaContext replica;
    private final TaskFutures registrations;
    private final QueuedClaim turn;
    private final TaskRow row;

    /** Until when the task is not tried for, since its row could not be read. Any thread may write it. */
    private volatile long shunnedUntil;

    /** Replaced, under the cluster's lock, when the name is scheduled anew after all its tasks were cancelled. */
    private volatile LocalTask local;

    ClusterTask(LocalTask local, ReplicaContext replica) {
        this.local = local;
        this.replica = replica;
        this.turn = new QueuedClaim(this, replica);
        this.row = new TaskRow(replica, this::local, turn::blockers);
        this.registrations = new TaskFutures(this::nanosToNextFire, turn::interrupt, this::retire);
    }

    @Override
    public String name() {
        return local.spec().name();
    }

    @Override
    public TaskSnapshot snapshot() {
        replica.readings().refresh();
        return row.snapshot();
    }

    @Override
    public Counts counts() {
        replica.readings().refresh();
        return row.tally().read(row.sinceSuccess());
    }

    @Override
    public Placement placement() {
        return local.threads().placement();
    }

    @Override
    public TaskHistory history() {
        return new TaskHistory();
    }

    @Override
    public Optional<RunLocation> locate() {
        return Optional.ofNullable(turn.claim())
                .flatMap(claim -> claim.handover().locate());
    }

    @Override
    public void redeclare(Schedule schedule, Duration initialDelay, TaskSettings settings) {
        TaskSpec spec = local.spec().with(schedule, initialDelay, settings);
        local = new LocalTask(spec, LocalTask.digestOf(spec), local.threads());
        publish(stored -> true);
    }

    TaskRow row() {
        return row;
    }

    QueuedClaim turn() {
        return turn;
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
                && replica.clock().now() >= shunnedUntil;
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
    void reap(Row dead) {
        Opened opened = row.open(dead);
        Crash crash = crash(opened.task());
        if (row.store(opened, true).isPresent() && crash != null) {
            reportCrash(crash);
        }
    }

    /** Records that the attempt in progress, if there is one, has lost its claim. */
    static @Nullable Crash crash(TaskState task) {
        Running running = task.snapshot(List.of(), 0).running();
        return running == null ? null : task.crash("Replica " + running.replica() + " lost its claim", true);
    }

    void reportCrash(Crash crash) {
        String line = crash.describe(name(), "replica " + crash.run().replica() + " lost its claim");
        Log.about(name(), crash.run().due(), crash.givenUp() ? () -> Log.error(line, null) : () -> Log.warn(line));
    }

    void shun(UnreadableRowException unreadable) {
        if (shunnedUntil == 0) {
            Log.warn("Task '%s' cannot run on this replica: %s. %s"
                    .formatted(name(), unreadable.getMessage(), unreadable.fix()));
        }
        shunnedUntil = replica.clock().now() + replica.timings().heartbeatLimit();
    }

    @Override
    public void steer(TaskAction action) {
        String refusal = "Cannot " + action.verb() + " task '" + name() + "': ";
        if (replica.contact().hasFailed()) {
            throw new StoreUnavailableException(refusal + "the database is down", null);
        }
        try {
            Opened opened;
            do {
                opened = row.open(row.read().orElseThrow(() -> new IllegalStateException(refusal + "its row is gone")));
                opened.task().steer(action);
            } while (row.store(opened, false).isEmpty());
        } catch (DataAccessException failure) {
            throw new StoreUnavailableException(refusal + failure.getMessage(), failure);
        } catch (UnreadableRowException failure) {
            throw new IllegalStateException(refusal + failure.getMessage(), failure);
        }
    }

    private void retire() {
        turn.withdraw();
        local.threads().retire();
    }

    private long nanosToNextFire() {
        TaskSnapshot snapshot = snapshot();
        Instant fire = snapshot.waitingSince() != null ? snapshot.waitingSince() : snapshot.nextFire();
        return fire == null ? 0 : Nanos.sinceEpoch(fire) - replica.clock().now();
    }
}
