package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.log.Log;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.ClusterSetupErrors;
import dev.punctual.spring.internal.cluster.store.ClusterThreads;
import dev.punctual.spring.internal.cluster.store.ClusterTimings;
import dev.punctual.spring.internal.cluster.store.DatabaseClock;
import dev.punctual.spring.internal.cluster.store.DatabaseHealth;
import dev.punctual.spring.internal.cluster.store.HistoryTable;
import dev.punctual.spring.internal.cluster.store.ReplicaTable;
import dev.punctual.spring.internal.cluster.store.Schema;
import dev.punctual.spring.internal.cluster.store.Sql;
import dev.punctual.spring.internal.cluster.store.TaskTable;
import dev.punctual.spring.internal.cluster.store.TaskTable.Row;
import dev.punctual.spring.internal.cluster.store.UnreadableRowException;
import dev.punctual.spring.internal.config.PunctualProperties.InitializeSchema;
import dev.punctual.spring.internal.keyed.KeyedSpec;
import dev.punctual.spring.internal.keyed.MethodKeys;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;

/** Puts the parts of one replica together, starts them with its first task, and stops them. */
public final class DatabaseCluster implements Cluster {

    private static final int LONGEST_TASK_NAME = 500;

    private final String name;
    private final Engine engine;
    private final Sql sql;
    private final Sql reserved;
    private final boolean createsTables;
    private final List<ClusterKeys> keyed = new CopyOnWriteArrayList<>();
    private final ReplicaContext replica;
    private final DeclarationPublisher publisher;
    private final ClaimScheduler claims;
    private final Map<String, ClusterTask> tasks = new ConcurrentHashMap<>();
    private final ScheduledExecutorService sweeper = ClusterThreads.timer("upkeep", 2);
    private final EndedTasks ended;

    /** When the views last read all rows. Written by whichever thread did. */
    private volatile Instant readAt;

    /** Guarded by this. */
    private boolean started;

    /** Guarded by this. */
    private boolean stopped;

    DatabaseCluster(
            String name,
            Engine engine,
            Sql sql,
            Sql reserved,
            HistoryTable history,
            ClusterTimings timings,
            boolean createsTables) {
        this.sql = sql;
        this.createsTables = createsTables;
        this.name = name;
        this.engine = engine;
        this.reserved = reserved;
        DatabaseClock clock = new DatabaseClock(reserved::now, System::nanoTime);
        TaskTable table = new TaskTable(sql, name);
        DatabaseHealth health = new DatabaseHealth(clock::now, timings);
        PollWaiter waiter = new PollWaiter(clock, timings.longestScanGap());
        ExecutorService helpers = Executors.newCachedThreadPool(ClusterThreads.named("claim", true));
        DueRowPoller poller = new DueRowPoller(table, health, waiter, timings);
        RowRefresher refresher = new RowRefresher(this::readAll, health, helpers);
        this.replica = new ReplicaContext(
                new ReplicaName(),
                timings,
                clock,
                table,
                new TaskTable(reserved, name),
                health,
                poller,
                refresher,
                new TaskHistories(history, health),
                new RestoreWarning(),
                engine.listeners(),
                engine::publish,
                helpers,
                ReplicaCounts::new,
                state -> {});
        ReplicaTable replicas = new ReplicaTable(reserved, name, replica::name, timings);
        this.publisher = new DeclarationPublisher(replica, replicas, tasks.values());
        this.ended = new EndedTasks(replica, replicas, this::forget);
        this.readAt = clock.instant();
        this.claims = ClaimScheduler.of(name, replica, sql, waiter, tasks::get, engine::isRunning);
    }

    /** Connects, and sees to the tables. */
    public static Cluster open(
            String name, InitializeSchema initialize, Engine engine, DataSource dataSource, ClusterTimings timings) {
        Sql sql = new Sql(dataSource);
        boolean creates =
                initialize == InitializeSchema.ALWAYS || (initialize == InitializeSchema.EMBEDDED && sql.isEmbedded());
        Schema schema = new Schema(sql);
        schema.prepare(creates);
        HistoryTable history = new HistoryTable(schema.prepareHistory(creates) ? sql : null, name);
        Sql reserved = sql.reserveConnection();
        try {
            return new DatabaseCluster(name, engine, sql, reserved, history, timings, creates);
        } catch (RuntimeException | LinkageError failure) {
            reserved.close();
            throw failure;
        }
    }

    @Override
    public synchronized ScheduledFuture<?> schedule(TaskSpec spec, @Nullable Engine runsOn, boolean fromMethod) {
        if (engine.isShutdown() || sweeper.isShutdown()) {
            throw new RejectedExecutionException("Task '" + spec.name() + "' is refused: the scheduler is shut down");
        }
        if (spec.name().length() > LONGEST_TASK_NAME) {
            throw ClusterSetupErrors.because(
                    "the name '" + spec.name() + "' is longer than " + LONGEST_TASK_NAME + " characters",
                    "Give it a shorter one with @TaskName.");
        }
        ClusterTask task = taskFor(spec, Objects.requireNonNullElse(runsOn, engine), fromMethod);
        ended.remove(task);
        ended.trim();
        ScheduledFuture<?> future = task.registrations().add(spec.work());
        task.noticeFinish();
        start();
        replica.poller().scanSoon();
        return future;
    }

    @Override
    public MethodKeys open(KeyedSpec method) {
        new Schema(sql).prepareKeyed(createsTables);
        ClusterKeys keys = new ClusterKeys(method, name, engine, replica, sql, reserved, this::startWith);
        keyed.add(keys);
        return keys;
    }

    @Override
    public Map<String, Object> health() {
        Map<String, Object> details = new LinkedHashMap<>();
        details.put("name", name);
        details.put("replica", replica.name());
        details.put("database", "up");
        details.put("readAt", readAt.toString());
        replica.health().problem().ifPresent(problem -> {
            details.put("database", "down");
            details.put("error", problem);
        });
        return Map.of("cluster", details);
    }

    /** For after the scheduler has waited for its runs: gives those that are left a moment, then cuts them off. */
    @Override
    public synchronized void close() {
        tasks.values().forEach(task -> task.registrations().cancelAll());
        keyed.forEach(ClusterKeys::stopClaiming);
        claims.awaitRuns();
        keyed.forEach(ClusterKeys::close);
        tasks.values()
                .forEach(task -> Optional.ofNullable(task.queuedClaim().claim())
                        .ifPresent(claim -> claim.handoff().cutOff()));
        sweeper.shutdown();
        claims.stop();
        if (!replica.health().hasFailed()) {
            publisher.leave();
        }
        reserved.close();
    }

    @Override
    public synchronized void stop() {
        stopped = true;
        if (claims.getCurrentlyExecuting().isEmpty() && keyed.stream().noneMatch(ClusterKeys::holdsClaim)) {
            if (!replica.health().hasFailed()) {
                publisher.leave();
            }
            reserved.disconnect();
        }
    }

    @Override
    public synchronized void restart() {
        if (stopped) {
            stopped = false;
            replica.identity().chooseAnew();
            try {
                replica.clock().synchronize();
            } catch (DataAccessException failure) {
                replica.health().failed(DatabaseHealth.Probe.WRITE, failure);
            }
            logJoined();
        }
    }

    private void logJoined() {
        Log.info("Replica " + replica.name() + " has joined cluster '" + name + "'.");
    }

    private ClusterTask taskFor(TaskSpec spec, Engine runsOn, boolean fromMethod) {
        ClusterTask known = tasks.get(spec.name());
        if (known != null && known.registrations().isLive()) {
            if (!fromMethod || !known.local().fromMethod() || known.digest() != LocalTask.digestOf(spec)) {
                throw ClusterSetupErrors.because(
                        "'" + spec.name() + "' is scheduled twice on this replica, and a fire runs only one of them",
                        "Give each its own name, or cancel the first.");
            }
            if (known.registrations().count() == 1) {
                Log.warn("Cluster task '" + spec.name()
                        + "' belongs to several instances of a bean. Each fire runs on the oldest alone.");
            }
            return known;
        }
        LocalTask local = LocalTask.of(spec, runsOn, fromMethod);
        ClusterTask task = known != null ? known : new ClusterTask(local, replica, this::republish, ended::add);
        task.declare(local);
        try {
            boolean isNew = publisher.join(task);
            // Also gives the views a reading to fall back on, should the row become unreadable.
            boolean finished = task.row().isFinished();
            if (!isNew && (local.isAtInstant() ? !task.moveFire() : finished)) {
                reportHadItsRun(local, known != null);
            }
        } catch (UnreadableRowException unreadable) {
            throw ClusterSetupErrors.because("for '" + spec.name() + "' " + unreadable.getMessage(), unreadable.fix());
        } catch (DataAccessException failure) {
            throw ClusterSetupErrors.because(
                    "the row of '" + spec.name() + "' cannot be stored",
                    failure,
                    "Check that the database is up, and that its user may write to the punctual_ tables.");
        }
        engine.adopt(task);
        tasks.put(spec.name(), task);
        return task;
    }

    /** Each replica, and each start-up, may schedule a one-time task again. A second call in one process means a second run. */
    private static void reportHadItsRun(LocalTask local, boolean scheduledHereBefore) {
        String fact = "'" + local.spec().name() + "' runs once in its cluster, and has had its run";
        if (local.fromMethod()) {
            Log.info("Task " + fact + ".");
        } else if (scheduledHereBefore) {
            throw ClusterSetupErrors.because(fact, "Give each run its own name.");
        } else {
            Log.warn("Task " + fact + ", so this call does nothing. Give each run its own name.");
        }
    }

    private void republish(ClusterTask task) {
        try {
            publisher.join(task);
        } catch (UnreadableRowException unreadable) {
            task.markUnreadable(unreadable);
        } catch (DataAccessException failure) {
            replica.health().statementFailed("store the new settings of task '" + task.name() + "'", failure);
        }
    }

    /** Drops a task that has ended, and says whether it is gone. A run in progress keeps it. */
    private synchronized boolean forget(ClusterTask task) {
        if (!task.registrations().isLive() && task.queuedClaim().claim() == null && tasks.remove(task.name(), task)) {
            if (engine.task(task.name()).filter(task::equals).isPresent()) {
                engine.forget(task.name());
            }
            replica.poller().forget(task.name());
            replica.histories().table().forget(task.name());
        }
        return !task.equals(tasks.get(task.name()));
    }

    private synchronized void startWith(Runnable upkeep) {
        start();
        repeat(upkeep);
    }

    private void start() {
        if (!started) {
            started = true;
            logJoined();
            claims.start();
            repeat(this::sweep);
            repeat(new RowReview(replica, tasks.values())::run);
        }
    }

    private void repeat(Runnable upkeep) {
        Runnable guarded = () -> {
            try {
                upkeep.run();
            } catch (RuntimeException | Error failure) {
                // An executor ends a repetition that throws.
                Log.error("The upkeep of cluster '" + name + "' failed, and will be tried again.", failure);
            }
        };
        sweeper.scheduleWithFixedDelay(guarded, 0, replica.timings().longestScanGap(), TimeUnit.NANOSECONDS);
    }

    private void sweep() {
        if (engine.isRunning()) {
            publisher.sweepIfDue();
            ended.trim();
            try {
                ended.deleteRows();
            } catch (DataAccessException failure) {
                replica.health().statementFailed("delete the rows of cancelled tasks", failure);
            }
        }
    }

    private void readAll() {
        long now = replica.clock().now();
        for (Row row : replica.table().readAll()) {
            ClusterTask task = tasks.get(row.task());
            if (task != null) {
                task.row().see(row, now);
            }
        }
        readAt = Nanos.toInstant(now);
    }
}
