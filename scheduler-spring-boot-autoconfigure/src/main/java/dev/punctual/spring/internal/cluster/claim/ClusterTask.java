package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.PoolAccess;
import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.engine.Work;
import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.TaskLog;
import dev.punctual.internal.rules.TaskSettings.Scope;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.ClusterSetupErrors;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Stored;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** One cluster task as this replica declares it. Reading and steering go through its row, and so concern all. */
final class ClusterTask extends RowView implements Replica.Member {

    /**
     * Where and how the task is scheduled here.
     *
     * @param fromMethod whether it is a {@code @Scheduled} method, rather than a call from code
     */
    record Local(Engine engine, PoolAccess threads, TaskLane lane, boolean fromMethod) {}

    final Local local;
    final TaskFutures futures;

    private final RowRefresher refresher;
    private final Consumer<ClusterTask> publisher;
    private volatile long digest;

    // The sweep's alone: by that max-silence, the task cannot fall silent before the time.
    private @Nullable Duration watchedSilence;
    private long notSilentBefore;

    /**
     * Makes the task.
     *
     * @param publisher puts a changed declaration in force
     * @param whenEnded is called when the last of its futures is done
     */
    ClusterTask(
            Replica replica,
            TaskSpec spec,
            Local local,
            RowRefresher refresher,
            Consumer<ClusterTask> publisher,
            Consumer<ClusterTask> whenEnded) {
        super(
                replica,
                new ClusterJob(
                        spec.name(),
                        false,
                        replica.store.laneOf(""),
                        spec.declaration(),
                        replica.threadsOf(local.threads()),
                        replica::pauses),
                new Stored(spec.name(), null, List.of()),
                local.threads()::placement);
        job.groupedAt = replica.now();
        this.local = local;
        this.digest = digestOf(spec);
        this.refresher = refresher;
        this.publisher = publisher;
        this.futures = new TaskFutures(this::nanosToNextFire, this::interruptForCancel, () -> {
            local.lane().changed();
            local.threads().retire();
            whenEnded.accept(this);
        });
    }

    static long digestOf(TaskSpec spec) {
        if (!spec.schedule().isStorable()) {
            String key = "scheduling.tasks." + spec.name();
            throw ClusterSetupErrors.because(
                    "the schedule of '" + spec.name() + "' is a Trigger built in code, which cannot be stored",
                    "Give it " + key + ".cron (and zone), fixed-rate or fixed-delay, or set " + key + ".scope=node.");
        }
        return OpenRow.CODEC.digest(spec.name(), spec.declaration());
    }

    @Override
    public ClusterJob job() {
        return job;
    }

    @Override
    public Lane lane() {
        return local.lane().lane;
    }

    @Override
    public Replica.@Nullable Code codeFor(String own) {
        Work work = futures.work();
        return work == null || !mayRun() ? null : new Replica.Code(job, work, failure -> futures.finish(failure));
    }

    @Override
    public void offerChanged() {
        local.lane().changed();
    }

    @Override
    public boolean isUnattended() {
        if (!replica.fleet.runsNowhere(job)) {
            return false;
        }
        refresh();
        TaskState state = open().state;
        return futures.isLive()
                && state.settings().enabled()
                && state.schedule().hasFires()
                && !state.isFinished();
    }

    @Override
    void refresh() {
        refresher.refresh();
    }

    @Override
    public void redeclare(UnaryOperator<Declaration> change) {
        Declaration anew = change.apply(job.declaration);
        replica.engine.fleet().declare(name(), anew.settings(), Scope.CLUSTER);
        boolean changesRole = anew.isLeftToOthers() != job.isLeftToOthers();
        long before = digest;
        digest = OpenRow.CODEC.digest(name(), anew);
        job.redeclare(anew, replica.now());
        local.lane().changed();
        if (digest != before || changesRole) {
            publisher.accept(this);
        }
    }

    long digest() {
        return digest;
    }

    /** A replica that has disabled a task never runs it, whatever the others declare. */
    boolean mayRun() {
        return job.runsHere() && futures.isLive() && local.threads().openedAt() != Nanos.NEVER;
    }

    /** Says whether a caller has asked for one run at an instant. A method's initial delay names no instant. */
    boolean isAtInstant() {
        return !local.fromMethod() && !job.declaration.schedule().repeats();
    }

    boolean isFinished() {
        return open().state.isOver(false);
    }

    /** Ends the futures of a one-time task once some replica has run it. */
    void noticeFinish() {
        if (!job.declaration.schedule().repeats() && read().row() != null && isFinished()) {
            futures.finish(null);
        }
    }

    /** Has listeners hear of a silence for which the row is not claimed. It reads the row only if there may be one. */
    void noticeSilence() {
        Duration most = job.declaration.settings().maxSilence();
        long now = replica.now();
        if (most == null || !mayRun() || (most.equals(watchedSilence) && now < notSilentBefore)) {
            return;
        }
        boolean isNoted = replica.rows.noteSilence(job, read());
        Duration left = most.minus(TaskSnapshot.of(List.of(open().state), new TaskLog(), List.of(), now)
                .silence());
        long wait = !left.isNegative() ? Nanos.of(left) : isNoted ? Nanos.of(most) : 0;
        watchedSilence = most;
        notSilentBefore = Nanos.plus(now, Math.max(wait, replica.rows.timings.heartbeat()));
    }

    /** At shutdown, that leaves the fire to another replica. */
    private void interruptForCancel() {
        HeldClaim held = replica.runner.find(instance);
        if (held != null) {
            held.interrupt(local.engine().isShutdown());
        }
    }

    private long nanosToNextFire() {
        refresh();
        TaskState state = open().state;
        long fire = Math.min(state.waitingSince(), state.nextFire());
        return fire == Nanos.NEVER ? 0 : fire - replica.now();
    }
}
