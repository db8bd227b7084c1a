package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.PoolAccess;
import dev.punctual.internal.engine.StoreProblem;
import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.log.Log;
import dev.punctual.internal.rules.StateCodec;
import dev.punctual.internal.rules.TaskSettings.Scope;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.ClusterSetupErrors;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Stored;
import dev.punctual.spring.internal.cluster.store.ClusterThreads;
import dev.punctual.spring.internal.cluster.store.ClusterTimings;
import dev.punctual.spring.internal.cluster.store.DatabaseHealth;
import dev.punctual.spring.internal.cluster.store.Sql;
import dev.punctual.spring.internal.cluster.store.Tables;
import dev.punctual.spring.internal.cluster.store.UnreadableRowException;
import dev.punctual.spring.internal.config.PunctualProperties;
import dev.punctual.spring.internal.config.PunctualProperties.InitializeSchema;
import dev.punctual.spring.internal.keys.KeyedSpec;
import dev.punctual.spring.internal.keys.MethodKeys;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;

/** Puts the parts of one replica together, starts them with its first task, and stops them. */
public final class DatabaseCluster implements Cluster {

    private static final int LONGEST_TASK_NAME = 500;
    private static final long LONGEST_WAIT_FOR_CLAIMS = 5 * Nanos.SECOND;

    private final Replica replica;
    private final Declarations declarations;
    private final EndedTasks ended;
    private final Upkeep upkeep;
    private final RowRefresher refresher;
    private final Map<String, ClusterTask> tasks = new ConcurrentHashMap<>();
    private final List<ClusterKeys> keyed = new CopyOnWriteArrayList<>();
    private final List<Lane> lanes;

    /** By the pool that they use. Written under this object's lock. */
    private final Map<Object, TaskLane> taskLanes = new ConcurrentHashMap<>();

    /** When the views last read all rows. Written by whichever thread did. */
    private volatile Instant readAt;

    /** Guarded by this. */
    private boolean started;

    private DatabaseCluster(Replica replica) {
        this.replica = replica;
        this.declarations = new Declarations(replica, tasks.values());
        this.ended = new EndedTasks(replica, this::forget);
        this.lanes = replica.lanes;
        this.upkeep = new Upkeep(replica);
        this.refresher = new RowRefresher(this::readAll, replica.health, Nanos.SECOND);
        this.readAt = replica.clock.instant();
        replica.engine.fleet().join(replica.fleet);
        replica.engine.fleet().followCluster();
        replica.store
                .otherClusterIfNew()
                .filter(other -> !replica.oldTables.haveRows())
                .ifPresent(other -> Log.warn(
                        ("Cluster '%s' is starting with no rows, in tables that hold those of cluster '%s'. The two share nothing, so each runs every"
                                        + " fire of its own tasks. If they are to be one, as web and worker replicas or a renamed application are, give"
                                        + " both the same scheduling.cluster.name.")
                                .formatted(replica.cluster, other)));
    }

    /** Connects, and sees to the tables. */
    public static Cluster open(
            String name,
            PunctualProperties.Cluster settings,
            Engine engine,
            DataSource dataSource,
            ClusterTimings timings) {
        Sql sql = new Sql(dataSource);
        try {
            InitializeSchema initialize = settings.initializeSchema();
            boolean creates = initialize == InitializeSchema.ALWAYS
                    || (initialize == InitializeSchema.EMBEDDED && sql.isEmbedded());
            return new DatabaseCluster(
                    new Replica(name, engine, sql, Tables.open(sql, settings.tablePrefix(), creates), timings));
        } catch (RuntimeException | LinkageError failure) {
            sql.connections().close();
            throw failure;
        }
    }

    @Override
    public synchronized ScheduledFuture<?> schedule(TaskSpec spec, Engine runsOn, boolean fromMethod) {
        if (replica.engine.isShutdown() || replica.timer.isShutdown()) {
            throw new RejectedExecutionException("Task '" + spec.name() + "' is refused: the scheduler is shut down");
        }
        if (spec.name().length() > LONGEST_TASK_NAME) {
            throw ClusterSetupErrors.because(
                    "the name '" + spec.name() + "' is longer than " + LONGEST_TASK_NAME + " characters",
                    "Give it a shorter one with @TaskName.");
        }
        ClusterTask task = taskFor(spec, runsOn, fromMethod);
        ended.trim();
        ScheduledFuture<?> future = task.futures.add(spec.work());
        if (task.isFinished()) {
            task.futures.finish(null);
        }
        task.local.lane().changed();
        start(task.lane());
        return future;
    }

    @Override
    public MethodKeys open(KeyedSpec method) {
        ClusterKeys keys = new ClusterKeys(method, replica, this::start);
        replica.members.put(method.name(), keys);
        keyed.add(keys);
        replica.sweepsSoon = true;
        try {
            replica.oldTables.moveKeys(keys.job());
        } catch (DataAccessException failure) {
            throw ClusterSetupErrors.because(
                    "the keys of '" + method.name() + "' cannot be moved from the tables of format 1",
                    failure,
                    "Check that the database is up, and start again: the move goes on where it stopped.");
        }
        return keys;
    }

    @Override
    public Map<String, String> storedSchedules() {
        Map<String, String> schedules = new HashMap<>();
        for (Stored stored : replica.store.readTasks()) {
            if (stored.row() != null) {
                schedules.put(
                        stored.instance(), StateCodec.scheduleIn(stored.row().data()));
            }
        }
        return schedules;
    }

    @Override
    public Map<String, Object> health() {
        Map<String, Object> details = new LinkedHashMap<>();
        details.put("name", replica.cluster);
        details.put("replica", replica.name());
        details.put("database", replica.isStopped ? "not in use" : "up");
        details.put("readAt", readAt.toString());
        replica.health.problem().filter(problem -> !replica.isStopped).ifPresent(problem -> {
            details.put("database", "down");
            details.put("error", problem);
        });
        Map<String, Object> damaged = new TreeMap<>();
        keyed.stream()
                .filter(method -> !method.damaged().isEmpty())
                .forEach(method -> damaged.put(method.name(), method.damaged()));
        if (!damaged.isEmpty()) {
            details.put("damaged", damaged);
        }
        return Map.of("cluster", details);
    }

    @Override
    public List<StoreProblem> problems() {
        List<StoreProblem> problems = new ArrayList<>(replica.health.outages());
        if (replica.isStopped) {
            problems.removeIf(problem -> problem.until() == null);
        } else if (replica.health.isUp() && refresher.isBehind()) {
            problems.add(new StoreProblem(null, "The cluster's tasks could not be read in time", readAt, null));
        }
        return problems;
    }

    /** For after the scheduler has waited for its runs: gives those that are left a moment, then cuts them off. */
    @Override
    public synchronized void close() {
        replica.isStopped = true;
        tasks.values().forEach(task -> task.futures.cancelAll());
        lanes.forEach(lane -> lane.handBackAfter(0));
        awaitClaims();
        replica.runner.all().forEach(claim -> claim.interrupt(true));
        awaitClaims();
        lanes.forEach(Lane::stop);
        // A poll that was under way has its claims handed back.
        awaitClaims();
        replica.runner.close();
        replica.timer.shutdownNow();
        if (!replica.health.hasFailed()) {
            declarations.leave();
        }
        replica.sql.connections().close();
    }

    @Override
    public synchronized void stop() {
        replica.isStopped = true;
        if (!replica.health.hasFailed()) {
            await(replica.runner.ends::areStored);
        }
        if (replica.runner.isIdle()) {
            if (!replica.health.hasFailed()) {
                declarations.leave();
                await(replica.sql.connections()::areUnused);
            }
            replica.sql.connections().disconnect();
        }
    }

    @Override
    public synchronized void restart() {
        if (replica.isStopped) {
            replica.identity.chooseAnew();
            try {
                replica.clock.synchronize();
            } catch (DataAccessException failure) {
                replica.health.failed(DatabaseHealth.Probe.WRITE, failure);
            }
            replica.isStopped = false;
            replica.looksSoon = true;
            logJoined();
        }
    }

    private void awaitClaims() {
        await(replica.runner::isIdle);
    }

    private static void await(BooleanSupplier condition) {
        long deadline = System.nanoTime() + LONGEST_WAIT_FOR_CLAIMS;
        while (!condition.getAsBoolean()
                && System.nanoTime() - deadline < 0
                && !Thread.currentThread().isInterrupted()) {
            LockSupport.parkNanos(Nanos.SECOND / 100);
        }
    }

    private void logJoined() {
        Log.info("Replica " + replica.name() + " has joined cluster '" + replica.cluster + "'.");
    }

    private ClusterTask taskFor(TaskSpec spec, Engine runsOn, boolean fromMethod) {
        ClusterTask known = tasks.get(spec.name());
        long digest = ClusterTask.digestOf(spec);
        if (known != null && known.futures.isLive()) {
            if (!fromMethod || !known.local.fromMethod() || known.digest() != digest) {
                throw ClusterSetupErrors.because(
                        "'" + spec.name() + "' is scheduled twice on this replica, and a fire runs only one of them",
                        "Give each its own name, or cancel the first.");
            }
            if (known.futures.count() == 1) {
                Log.warn("Cluster task '" + spec.name()
                        + "' belongs to several instances of a bean. Each fire runs on the oldest alone.");
            }
            return known;
        }
        replica.engine.fleet().declare(spec.name(), spec.settings(), Scope.CLUSTER);
        PoolAccess threads = runsOn.poolAccess(spec);
        TaskLane lane = taskLanes.computeIfAbsent(threads.pool(), pool -> new TaskLane(replica, threads.forAnyTask()));
        ClusterTask task = new ClusterTask(
                replica,
                spec,
                new ClusterTask.Local(runsOn, threads, lane, fromMethod),
                refresher,
                this::republish,
                ended::add);
        join(task, known);
        replica.engine.adopt(task);
        if (known != null) {
            ended.remove(known);
            known.local.lane().tasks.remove(known);
        }
        lane.tasks.add(task);
        tasks.put(spec.name(), task);
        return task;
    }

    private void join(ClusterTask task, @Nullable ClusterTask earlier) {
        replica.members.put(task.name(), task);
        replica.knownTasks.add(task.name());
        boolean hasJoined = false;
        try {
            if (!declarations.join(task)) {
                reportHadItsRun(task, earlier != null);
            }
            hasJoined = true;
        } catch (UnreadableRowException unreadable) {
            throw ClusterSetupErrors.because("for '" + task.name() + "' " + unreadable.getMessage(), unreadable.fix());
        } catch (DataAccessException failure) {
            throw ClusterSetupErrors.because(
                    "the row of '" + task.name() + "' cannot be stored",
                    failure,
                    "Check that the database is up, and that its user may write to Punctual's tables.");
        } finally {
            if (!hasJoined) {
                replica.members.compute(task.name(), (name, refused) -> earlier);
            }
        }
    }

    /** Each replica, and each start-up, may schedule a one-time task again. A second call in one process means a second run. */
    private static void reportHadItsRun(ClusterTask task, boolean scheduledHereBefore) {
        String fact = "'" + task.name() + "' runs once in its cluster, and has had its run";
        if (task.local.fromMethod()) {
            Log.info("Task " + fact + ".");
        } else if (scheduledHereBefore) {
            throw ClusterSetupErrors.because(fact, "Give each run its own name.");
        } else {
            Log.warn("Task " + fact + ", so this call does nothing. Give each run its own name.");
        }
    }

    private void republish(ClusterTask task) {
        try {
            declarations.join(task);
        } catch (DataAccessException | UnreadableRowException failure) {
            replica.health.statementFailed("store the new settings of task '" + task.name() + "'", failure);
        }
    }

    /** Drops a task that has ended, and says whether it is gone. A run in progress keeps it. */
    private synchronized boolean forget(ClusterTask task) {
        if (!task.futures.isLive() && replica.runner.find(task.name()) == null && tasks.remove(task.name(), task)) {
            if (replica.engine.task(task.name()).filter(task::equals).isPresent()) {
                replica.engine.forget(task.name());
            }
            replica.members.remove(task.name(), task);
            replica.rows.groups.forget(task.job);
            task.local.lane().tasks.remove(task);
        }
        return !task.equals(tasks.get(task.name()));
    }

    private synchronized void start(Lane lane) {
        if (!lanes.contains(lane)) {
            lanes.add(lane);
            lane.start();
        }
        replica.looksSoon = true;
        if (!started) {
            started = true;
            logJoined();
            upkeep.start(this::sweep);
        }
    }

    private void sweep() {
        if (replica.isStopped) {
            return;
        }
        declarations.sweepIfDue();
        replica.sql.connections().trim();
        ended.trim();
        stopRetiredLanes();
        try {
            if (replica.health.isUp()) {
                ended.deleteRows();
                keyed.forEach(ClusterKeys::dropFinished);
                replica.oldTables.followOldReplicas();
                tasks.values().forEach(ClusterTask::noticeSilence);
                keyed.forEach(ClusterKeys::noticeSilences);
            }
        } catch (DataAccessException failure) {
            replica.health.statementFailed("keep the tables in order", failure);
        }
    }

    /** The lane of a dedicated thread ends with that thread. */
    private void stopRetiredLanes() {
        taskLanes.forEach((pool, retired) -> {
            if (retired.lane.threads.hasEnded() && taskLanes.remove(pool, retired) && lanes.remove(retired.lane)) {
                ClusterThreads.execute(retired.lane::stop);
            }
        });
    }

    private void readAll() {
        long now = replica.now();
        for (Stored stored : replica.store.readTasks()) {
            ClusterTask task = tasks.get(stored.instance());
            if (task != null) {
                task.see(stored, now);
            }
        }
        readAt = Nanos.toInstant(now);
    }
}
