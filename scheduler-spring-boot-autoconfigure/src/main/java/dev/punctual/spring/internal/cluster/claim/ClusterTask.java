package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.engine.NamedTask;
import dev.punctual.internal.log.Log;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.claim.TaskRow.Opened;
import dev.punctual.spring.internal.cluster.store.TaskTable.Row;
import dev.punctual.spring.internal.cluster.store.UnreadableRowException;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.LongPredicate;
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
        long silence = replica.clock().now() - row.view().past().lastSuccess();
        return row.tally().read(Duration.ofNanos(Math.max(0, silence)));
    }

    @Override
    public void pause() {
        steer("pause", task -> task.setPaused(true));
    }

    @Override
    public void resume() {
        steer("resume", task -> task.setPaused(false));
    }

    @Override
    public void run() {
        steer("run", SharedTask::askForRun);
    }

    @Override
    public void reschedule(Schedule schedule) {
        steer("reschedule", task -> task.reschedule(schedule));
    }

    @Override
    public void reset() {
        steer("reset", SharedTask::reset);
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
        if (local.spec().schedule() instanceof Schedule.Once
                && row.read().isPresent()
                && row.view().isFinished()) {
            registrations.finish(null);
        }
    }

    /** A replica that has disabled a task never runs it, whatever the others declare. */
    boolean isClaimable() {
        return local.declaration().enabled()
                && registrations.isLive()
                && local.berth().openedAt() != Nanos.NEVER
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
            opened.task().publish(local.declaration(), local.spec().initialDelay());
            if (row.store(opened, false).isPresent()) {
                return true;
            }
        }
        return false;
    }

    /** Frees a row whose claim has not been renewed, and records its run as crashed. */
    void reap(Row dead) {
        Opened opened = row.open(dead);
        TaskSnapshot.Run crashed = opened.task().crash();
        if (row.store(opened, true).isPresent() && crashed != null) {
            reportCrash(crashed, opened.task().hasOpenRun());
        }
    }

    void reportCrash(TaskSnapshot.Run run, boolean repeated) {
        Log.warn("Task '%s' crashed: replica %s lost its claim during the run due at %s, which is %s."
                .formatted(name(), run.replica(), run.due(), repeated ? "to be repeated" : "abandoned"));
        replica.listeners().ended(name(), run.outcome(), Nanos.of(run.duration()), null);
    }

    void shun(UnreadableRowException unreadable) {
        if (shunnedUntil == 0) {
            Log.warn("Task '%s' cannot run on this replica: %s. %s"
                    .formatted(name(), unreadable.getMessage(), unreadable.fix()));
        }
        shunnedUntil = replica.clock().now() + replica.timings().heartbeatLimit();
    }

    private void steer(String action, Consumer<SharedTask> step) {
        String refusal = "Cannot " + action + " task '" + name() + "': ";
        if (replica.contact().hasFailed()) {
            throw new IllegalStateException(refusal + "the database is down");
        }
        try {
            Opened opened;
            do {
                opened = row.open(row.read().orElseThrow(() -> new IllegalStateException(refusal + "its row is gone")));
                step.accept(opened.task());
            } while (row.store(opened, false).isEmpty());
        } catch (DataAccessException | UnreadableRowException failure) {
            throw new IllegalStateException(refusal + failure.getMessage(), failure);
        }
    }

    private void retire() {
        turn.withdraw();
        local.berth().retire();
    }

    private long nanosToNextFire() {
        TaskSnapshot snapshot = snapshot();
        Instant fire = snapshot.waitingSince() != null ? snapshot.waitingSince() : snapshot.nextFire();
        return fire == null ? 0 : Nanos.sinceEpoch(fire) - replica.clock().now();
    }
}
