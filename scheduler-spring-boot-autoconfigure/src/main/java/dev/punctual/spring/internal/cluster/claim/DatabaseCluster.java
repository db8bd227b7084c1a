package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.log.Log;
import dev.punctual.spring.internal.cluster.store.ClusterSetupErrors;
import dev.punctual.spring.internal.cluster.store.ClusterThreads;
import dev.punctual.spring.internal.cluster.store.ClusterTimings;
import dev.punctual.spring.internal.cluster.store.DatabaseClock;
import dev.punctual.spring.internal.cluster.store.DatabaseHealth;
import dev.punctual.spring.internal.cluster.store.ReplicaTable;
import dev.punctual.spring.internal.cluster.store.Schema;
import dev.punctual.spring.internal.cluster.store.Sql;
import dev.punctual.spring.internal.cluster.store.TaskTable;
import dev.punctual.spring.internal.cluster.store.TaskTable.Row;
import dev.punctual.spring.internal.cluster.store.UnreadableRowException;
import dev.punctual.spring.internal.config.PunctualProperties.InitializeSchema;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import javax.sql.DataSource;
import org.springframework.dao.DataAccessException;

/** Puts the parts of one replica together, starts them with its first task, and stops them. */
public final class DatabaseCluster implements Cluster {

    private static final int LONGEST_TASK_NAME = 500;

    private final String name;
    private final Engine engine;
    private final Sql reserved;
    private final ReplicaContext replica;
    private final DeclarationPublisher upkeep;
    private final ClaimScheduler claims;
    private final Map<String, ClusterTask> tasks = new ConcurrentHashMap<>();
    private final ScheduledExecutorService sweeper = ClusterThreads.timer("upkeep", 1);

    /** Guarded by this. */
    private boolean started;

    /** Guarded by this. */
    private boolean stopped;

    DatabaseCluster(String name, Engine engine, Sql sql, Sql reserved, ClusterTimings timings) {
        this.name = name;
        this.engine = engine;
        this.reserved = reserved;
        DatabaseClock clock = new DatabaseClock(reserved::now, System::nanoTime);
        TaskTable table = new TaskTable(sql, name);
        DatabaseHealth contact = new DatabaseHealth(clock::now, timings);
        PollWaiter alarm = new PollWaiter(clock, timings.longestScanGap());
        ExecutorService helpers = Executors.newCachedThreadPool(ClusterThreads.named("claim", true));
        DueRowPoller lookout = new DueRowPoller(table, contact, alarm, timings);
        RowRefresher readings = new RowRefresher(this::readAll, contact, helpers);
        this.replica = new ReplicaContext(
                new ReplicaName(),
                timings,
                clock,
                table,
                new TaskTable(reserved, name),
                contact,
                lookout,
                readings,
                engine.listeners(),
                engine::publish,
                helpers);
        this.upkeep = new DeclarationPublisher(
                replica, new ReplicaTable(reserved, name, replica::name, timings), tasks.values());
        this.claims = ClaimScheduler.of(name, replica, sql, alarm, tasks, engine::isRunning);
    }

    /** Connects, and sees to the tables. */
    public static Cluster open(
            String name, InitializeSchema initialize, Engine engine, DataSource dataSource, ClusterTimings timings) {
        Sql sql = new Sql(dataSource);
        new Schema(sql)
                .prepare(initialize == InitializeSchema.ALWAYS
                        || (initialize == InitializeSchema.EMBEDDED && sql.isEmbedded()));
        Sql reserved = sql.reserveConnection();
        try {
            return new DatabaseCluster(name, engine, sql, reserved, timings);
        } catch (RuntimeException | LinkageError failure) {
            reserved.close();
            throw failure;
        }
    }

    @Override
    public synchronized ScheduledFuture<?> schedule(TaskSpec spec) {
        if (engine.isShutdown() || sweeper.isShutdown()) {
            throw new RejectedExecutionException("Task '" + spec.name() + "' is refused: the scheduler is shut down");
        }
        if (spec.name().length() > LONGEST_TASK_NAME) {
            throw ClusterSetupErrors.because(
                    "the name '" + spec.name() + "' is longer than " + LONGEST_TASK_NAME + " characters",
                    "Give it a shorter one with @TaskName.");
        }
        ClusterTask task = taskFor(spec);
        ScheduledFuture<?> future = task.registrations().add(spec.work());
        task.noticeFinish();
        start();
        replica.lookout().scanSoon();
        return future;
    }

    @Override
    public Map<String, Object> health() {
        Map<String, Object> details = new LinkedHashMap<>();
        details.put("name", name);
        details.put("replica", replica.name());
        details.put("database", "up");
        replica.contact().problem().ifPresent(problem -> {
            details.put("database", "down");
            details.put("error", problem);
        });
        return Map.of("cluster", details);
    }

    /** For after the scheduler has ended its runs: waits for their ends to be stored, renewing claims meanwhile. */
    @Override
    public synchronized void close() {
        tasks.values().forEach(task -> task.registrations().cancelAll());
        sweeper.shutdown();
        claims.stop();
        if (!replica.contact().hasFailed()) {
            upkeep.leave();
        }
        reserved.close();
    }

    @Override
    public synchronized void stop() {
        stopped = true;
        if (claims.getCurrentlyExecuting().isEmpty()) {
            if (!replica.contact().hasFailed()) {
                upkeep.leave();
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
                replica.contact().failed(DatabaseHealth.Probe.WRITE, failure);
            }
            logJoined();
        }
    }

    private void logJoined() {
        Log.info("Replica " + replica.name() + " has joined cluster '" + name + "'.");
    }

    private ClusterTask taskFor(TaskSpec spec) {

        ClusterTask known = tasks.get(spec.name());
        long digest = LocalTask.digestOf(spec);
        if (known != null && known.registrations().isLive()) {
            if (known.digest() == digest) {
                return known;
            }
            throw ClusterSetupErrors.because(
                    "'" + spec.name() + "' is scheduled twice, in different ways",
                    "Give each its own name, or cancel the first.");
        }
        LocalTask local = new LocalTask(spec, digest, engine.poolAccess(spec));
        ClusterTask task = known != null ? known : new ClusterTask(local, replica);
        task.declare(local);
        try {
            upkeep.join(task);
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

    private void start() {
        if (!started) {
            started = true;
            logJoined();
            claims.start();
            sweeper.scheduleWithFixedDelay(this::sweep, 0, replica.timings().longestScanGap(), TimeUnit.NANOSECONDS);
        }
    }

    private void sweep() {
        try {
            if (engine.isRunning()) {
                upkeep.sweepIfDue();
            }
        } catch (Error failure) {
            // An executor ends a repetition that throws.
            Log.error("The upkeep of cluster '" + name + "' failed, and will be tried again.", failure);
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
    }
}
