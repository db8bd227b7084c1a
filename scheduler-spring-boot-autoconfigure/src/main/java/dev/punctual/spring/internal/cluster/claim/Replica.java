package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.PoolAccess;
import dev.punctual.internal.engine.StoreUnavailableException;
import dev.punctual.internal.engine.Work;
import dev.punctual.internal.rules.LogEntry;
import dev.punctual.internal.rules.SharedPauses;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Row;
import dev.punctual.spring.internal.cluster.store.ClusterThreads;
import dev.punctual.spring.internal.cluster.store.ClusterTimings;
import dev.punctual.spring.internal.cluster.store.DatabaseClock;
import dev.punctual.spring.internal.cluster.store.DatabaseHealth;
import dev.punctual.spring.internal.cluster.store.JdbcStore;
import dev.punctual.spring.internal.cluster.store.PauseTable;
import dev.punctual.spring.internal.cluster.store.PlaceTable;
import dev.punctual.spring.internal.cluster.store.ReplicaTable;
import dev.punctual.spring.internal.cluster.store.Sql;
import dev.punctual.spring.internal.cluster.store.Tables;
import dev.punctual.spring.internal.cluster.store.UnreadableRowException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;

/** The parts of this process's share in its cluster, and what they ask of each other. Any thread may call it. */
final class Replica implements Rows.Host {

    /**
     * What this replica runs for a row.
     *
     * @param finish ends the futures of a task that has had its last run, and says whether it has any
     */
    record Code(ClusterJob job, Work work, Predicate<@Nullable Throwable> finish) {}

    /** A task or a keyed method that this replica has. */
    interface Member {

        ClusterJob job();

        Lane lane();

        /** Hears that what it may be claimed for has changed. */
        default void offerChanged() {}

        /** Returns null while this replica does not run it. */
        @Nullable
        Code codeFor(String instance);
    }

    final String cluster;
    final Engine engine;
    final Sql sql;
    final Tables tables;
    final ReplicaName identity = new ReplicaName();
    final DatabaseClock clock;
    final DatabaseHealth health;
    final JdbcStore store;
    final PauseTable pauses;
    final ReplicaTable replicas;
    final Format1Tables oldTables;
    final Rows rows;
    final ClaimRunner runner;
    final ClusterFleet fleet;
    final ScheduledExecutorService timer = ClusterThreads.timer("upkeep", 4);

    /** By the name of the task or method. */
    final Map<String, Member> members = new ConcurrentHashMap<>();

    /** Those that have been started. */
    final List<Lane> lanes = new CopyOnWriteArrayList<>();

    /** The tasks that have a row which may come due, whoever runs them. */
    final Set<String> knownTasks = ConcurrentHashMap.newKeySet();

    /** The rows for which this replica has left a command waiting. */
    final Set<String> withCommands = ConcurrentHashMap.newKeySet();

    /** Whether the context is stopped, or closing. */
    volatile boolean isStopped;

    // Whether the table is to be looked at, and the others told of this replica, before that is due.
    volatile boolean looksSoon;
    volatile boolean sweepsSoon;

    private volatile long drainedUntil;

    Replica(String cluster, Engine engine, Sql sql, Tables tables, ClusterTimings timings) {
        this.cluster = cluster;
        this.engine = engine;
        this.sql = sql;
        this.tables = tables;
        this.clock = new DatabaseClock(sql::now, System::nanoTime);
        this.health = new DatabaseHealth(clock::now, timings);
        this.store = new JdbcStore(sql, tables, cluster, clock::now);
        this.oldTables = new Format1Tables(this, timings);
        this.pauses = new PauseTable(store);
        this.replicas = new ReplicaTable(store, this::name, timings);
        ClusterGroups groups = new ClusterGroups(new PlaceTable(store), clock::now, timings, this::offerChanged);
        this.rows = new Rows(oldTables.before(store), groups, this, timings);
        this.runner = new ClaimRunner(this, timings);
        this.fleet = new ClusterFleet(this);
    }

    @Override
    public String name() {
        return identity.getName();
    }

    @Override
    public long now() {
        return clock.now();
    }

    @Override
    public long inTouchSince() {
        return isDraining() ? Nanos.NEVER : Math.max(drainedUntil, health.unbrokenSince());
    }

    @Override
    public long runElsewhereSince(ClusterJob job, long heardAfter) {
        return isAtRest() ? Nanos.NEVER : fleet.runElsewhereSince(job, heardAfter);
    }

    /** A UUID comes from the one generator that is seeded again after a CRaC restore. */
    @Override
    public long newLogId() {
        return (UUID.randomUUID().getLeastSignificantBits() & Long.MAX_VALUE) | 1;
    }

    @Override
    public void report(ClusterJob job, String task, List<LogEntry> entries) {
        engine.report(task, job.name, entries);
    }

    @Override
    public void expect(ClusterJob job, long wakeAt) {
        Member member = members.get(job.name);
        if (member != null && wakeAt != Nanos.NEVER) {
            member.lane().expect(wakeAt);
        }
    }

    @Override
    public long startOf(Row row) {
        HeldClaim held = runner.find(row.instance());
        return held != null && held.claim.row.version() == row.version() ? held.claim.startedAt() : 0;
    }

    @Override
    public void commandWaits(ClusterJob job, String instance) {
        withCommands.add(instance);
        HeldClaim held = runner.find(instance);
        if (held != null) {
            held.reviewSoon();
        }
    }

    /** Says whether statements are worth trying. Claims are renewed through a stop, for as long as there are any. */
    boolean isConnected() {
        return !health.hasFailed() && !isAtRest();
    }

    /** Says whether the context is stopped, and no claim is left that needs the database. */
    boolean isAtRest() {
        return isStopped && runner.isIdle();
    }

    @Nullable
    ClusterJob jobOf(String instance) {
        Member member = members.get(ClusterJob.ownerOf(instance));
        return member == null ? null : member.job();
    }

    @Nullable
    Code runnable(String instance) {
        Member member = members.get(ClusterJob.ownerOf(instance));
        return member == null ? null : member.codeFor(instance);
    }

    /** Hears that a row was claimed which this replica cannot run. */
    void leaveToOthers(String instance) {
        if (ClusterJob.ownerOf(instance).equals(instance)) {
            knownTasks.add(instance);
        }
    }

    SharedPauses pauses() {
        return pauses.known();
    }

    boolean isDraining() {
        return engine.fleet().isDraining();
    }

    void drainChanged() {
        drainedUntil = now();
        sweepsSoon = true;
        looksSoon = true;
    }

    /** Hears that pauses have changed. */
    void offersChanged() {
        members.values().forEach(Member::offerChanged);
        looksSoon = true;
    }

    /** Hears that claims have ended, which may have freed threads and places. */
    void afterClaims() {
        reviewGroups();
        lanes.forEach(lane -> lane.pollIfWanted(0));
    }

    void reviewGroups() {
        try {
            if (isConnected()) {
                rows.groups.review(job -> job.runsHere() && !isDraining() && !isStopped);
            }
        } catch (DataAccessException failure) {
            health.statementFailed("read the places of a group", failure);
        }
    }

    private void offerChanged(ClusterJob job) {
        Member member = members.get(job.name);
        if (member != null) {
            member.offerChanged();
            member.lane().expect(now());
        }
    }

    void claimEnded(String instance) {
        if (withCommands.contains(instance)) {
            ClusterThreads.execute(() -> applyCommands(List.of(instance)));
        }
    }

    /** Applies the commands that wait for these rows, or has their holders here do so. A failure leaves them waiting. */
    void applyCommands(List<String> instances) {
        instances.stream()
                .sorted()
                .collect(Collectors.groupingBy(ClusterJob::ownerOf))
                .forEach((owner, ofOwner) -> {
                    ClusterJob job = jobOf(owner);
                    ofOwner.forEach(withCommands::remove);
                    try {
                        for (List<String> some : job == null ? List.<List<String>>of() : Sql.inBatches(ofOwner)) {
                            withCommands.addAll(rows.applyWaiting(Objects.requireNonNull(job), some));
                        }
                    } catch (DataAccessException failure) {
                        health.statementFailed("apply a put or an action to '" + owner + "'", failure);
                    }
                });
    }

    /** Tells the rules of a job's threads, on the database's clock. */
    ClusterJob.Threads threadsOf(PoolAccess threads) {
        return new ClusterJob.Threads() {
            @Override
            public long openSince() {
                long opened = threads.openedAt();
                return opened == Nanos.NEVER ? opened : opened + now() - threads.now();
            }

            @Override
            public List<String> blockersSince(long time) {
                return threads.culprits(time == Nanos.NEVER ? time : time - now() + threads.now());
            }
        };
    }

    /** Takes a step that a user waits for, and refuses it if the database is out of reach. */
    <T> T forUser(String refusal, Supplier<T> step) {
        if (health.hasFailed()) {
            throw new StoreUnavailableException(refusal + ": the database is down", null);
        }
        try {
            return step.get();
        } catch (DataAccessException failure) {
            throw new StoreUnavailableException(refusal + ": " + Sql.reason(failure), failure);
        } catch (UnreadableRowException failure) {
            throw new IllegalStateException(refusal + ": " + failure.getMessage(), failure);
        }
    }
}
