package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.engine.Engine;
import dev.punctual.internal.engine.EngineListener;
import dev.punctual.internal.engine.NamedTask;
import dev.punctual.internal.engine.Placement;
import dev.punctual.internal.engine.PoolAccess;
import dev.punctual.internal.engine.StoreUnavailableException;
import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.StateCodec;
import dev.punctual.internal.rules.TaskEvent;
import dev.punctual.internal.rules.TaskHistory;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.claim.TaskRow.Opened;
import dev.punctual.spring.internal.cluster.store.ClusterThreads;
import dev.punctual.spring.internal.cluster.store.KeyedQueries;
import dev.punctual.spring.internal.cluster.store.KeyedTable;
import dev.punctual.spring.internal.cluster.store.Sql;
import dev.punctual.spring.internal.cluster.store.TaskTable.Row;
import dev.punctual.spring.internal.cluster.store.UnreadableRowException;
import dev.punctual.spring.internal.keyed.KeyedSpec;
import dev.punctual.spring.internal.keyed.MethodKeys;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.springframework.dao.DataAccessException;

/**
 * A method's keys in cluster scope. A key is a row, and becomes a {@link ClusterTask} only while it is run, put or looked
 * at, so it is claimed, steered and taken over by the same code as any task. Each method has a db-scheduler of its own,
 * which sees that method's rows alone.
 */
final class ClusterKeys implements MethodKeys {

    private final Engine engine;
    private final PoolAccess threads;
    private final KeyedTable table;
    private final KeyedQueries queries;
    private final KeyPoller poller;
    private final ReplicaContext replica;
    private final KeySummary summary;
    private final ClaimScheduler claims;
    private final Consumer<Runnable> startUpkeep;
    private final ReplicaCounts counts = new ReplicaCounts();
    private final AtomicBoolean started = new AtomicBoolean();

    /** What this replica has stored of all keys. Guarded by itself. */
    private final TaskHistory history = new TaskHistory();

    // Any thread may write these.
    private volatile KeyedSpec method;
    private volatile boolean closing;

    /**
     * Reads no key.
     *
     * @param shared the context of the replica's other tasks
     * @param startUpkeep starts the replica, and has it repeat a step
     */
    ClusterKeys(
            KeyedSpec method,
            String cluster,
            Engine engine,
            ReplicaContext shared,
            Sql sql,
            Sql reserved,
            Consumer<Runnable> startUpkeep) {
        this.method = method;
        this.engine = engine;
        this.startUpkeep = startUpkeep;
        this.threads = engine.poolAccess(method.asTask());
        String group = cluster + "/" + method.name();
        PollWaiter waiter = new PollWaiter(shared.clock(), shared.timings().longestScanGap());
        this.table = new KeyedTable(sql, group, this::parse, true);
        this.queries = new KeyedQueries(table);
        this.poller = new KeyPoller(
                table,
                shared.health(),
                waiter,
                shared.timings(),
                threads.placement().threads(),
                this::runnableTask);
        this.replica = new ReplicaContext(
                shared.identity(),
                shared.timings(),
                shared.clock(),
                table,
                new KeyedTable(reserved, group, this::parse, false),
                shared.health(),
                poller,
                // A key's task is made from a row that has just been read.
                new RowRefresher(() -> {}, shared.health(), Runnable::run),
                TaskHistories.keptInRows(shared.health()),
                shared.warnOfRestore(),
                new ByMethod(method.name(), shared.listeners()),
                this::publish,
                Executors.newCachedThreadPool(ClusterThreads.named("key", true)),
                () -> counts,
                this::applySettings);
        this.summary = new KeySummary(queries, replica, this::views);
        this.claims = ClaimScheduler.of(group, replica, sql, waiter, poller::task, this::mayClaim);
    }

    @Override
    public void start() {
        if (started.compareAndSet(false, true)) {
            startUpkeep.accept(new RowReview(replica, poller.tasks())::run);
            claims.start();
        }
    }

    @Override
    public boolean joinsTransaction() {
        return !table.equals(table.forCaller());
    }

    @Override
    public void put(String key, Schedule schedule) {
        KeyedTable callers = table.forCaller();
        TaskSpec spec = asStored(key, schedule);
        TaskRow row = taskOf(spec).row();
        while (!row.create(callers)) {
            Opened opened = callers.lock(spec.name()).map(row::open).orElse(null);
            if (opened == null) {
                continue;
            }
            if (opened.task().declaration().schedule().toString().equals(schedule.toString())) {
                return;
            }
            opened.task().declare(spec.schedule(), spec.initialDelay(), spec.settings());
            if (row.store(opened, false, callers).isPresent()) {
                return;
            }
        }
    }

    @Override
    public void remove(String key) {
        table.forCaller().remove(method.nameOf(key));
    }

    @Override
    public String name() {
        return method.name();
    }

    @Override
    public Optional<NamedTask> key(String key) {
        if (!KeyedSpec.isKey(key)) {
            return Optional.empty();
        }
        ClusterTask task = poller.task(method.nameOf(key));
        return reading(task.row()::read).map(found -> task);
    }

    @Override
    public Page keys(String search, boolean worstFirst, long offset, int limit) {
        if (!KeyedSpec.couldBeInName(search)) {
            return new Page(0, List.of());
        }
        String part = method.nameOf("").toLowerCase(Locale.ROOT).contains(search) ? "" : search;
        Duration maxSilence = method.settings().maxSilence();
        Long silentBefore =
                worstFirst && maxSilence != null && snapshotWithoutTotals().silenceExceeded()
                        ? replica.clock().now() - Nanos.of(maxSilence)
                        : null;
        return reading(() -> {
            List<Row> rows = queries.page(part, worstFirst, silentBefore, offset, limit);
            long total = rows.isEmpty() ? 0 : offset + rows.size();
            if (rows.size() == limit || (rows.isEmpty() && offset > 0)) {
                if (part.isEmpty()) {
                    total = Math.max(total, keyCount());
                } else if (worstFirst || rows.isEmpty()) {
                    total = queries.count(part, "");
                } else {
                    // The page has searched the names up to its last.
                    total += queries.count(part, rows.get(limit - 1).task());
                }
            }
            return new Page(total, List.copyOf(views(rows)));
        });
    }

    @Override
    public long keyCount() {
        return summary.totals().keys();
    }

    @Override
    public TaskSnapshot snapshot() {
        return summary.totals().snapshot(method, summary.notableKeys());
    }

    @Override
    public TaskSnapshot snapshotWithoutTotals() {
        return summary.lastTotals().snapshot(method, summary.notableKeys());
    }

    @Override
    public Counts counts() {
        return counts.read(snapshotWithoutTotals().silence());
    }

    @Override
    public Placement placement() {
        return threads.placement();
    }

    @Override
    public TaskHistory history() {
        synchronized (history) {
            return history.copy();
        }
    }

    @Override
    public void redeclare(Schedule none, Duration initialDelay, TaskSettings settings) {
        method = method.with(initialDelay, settings);
    }

    boolean holdsClaim() {
        return !claims.getCurrentlyExecuting().isEmpty();
    }

    void stopClaiming() {
        closing = true;
        poller.tasks().forEach(task -> task.registrations().cancelAll());
    }

    /** Gives the runs that are left a moment, then cuts them off. */
    void close() {
        claims.awaitRuns();
        poller.tasks()
                .forEach(task -> Optional.ofNullable(task.queuedClaim().claim())
                        .ifPresent(claim -> claim.handoff().cutOff()));
        claims.stop();
    }

    private boolean mayClaim() {
        return !closing && engine.isRunning() && method.settings().enabled() && threads.openedAt() != Nanos.NEVER;
    }

    private ClusterTask taskOf(TaskSpec spec) {
        long digest = 0; // Replicas declare no key, so there is nothing to compare.
        return new ClusterTask(new LocalTask(spec, digest, threads, engine, true), replica, changed -> {}, ended -> {});
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Nobody waits for a key.
    private ClusterTask runnableTask(String name) {
        TaskSpec spec = method.taskOf(method.keyOf(name), new Schedule.None());
        ClusterTask task = taskOf(spec);
        task.registrations().add(spec.work());
        return task;
    }

    /** Leaves out a row that cannot be read. The claim that meets it reports it. */
    private List<ClusterTask> views(List<Row> rows) {
        long now = replica.clock().now();
        List<ClusterTask> views = new ArrayList<>();
        for (Row row : rows) {
            ClusterTask task = runnableTask(row.task());
            task.row().see(row, now);
            try {
                task.snapshot();
                views.add(task);
            } catch (UnreadableRowException unreadable) {
                // Left out.
            }
        }
        return views;
    }

    /** A replica that has the method disabled does not run its keys, but stores them for those that do. */
    private TaskSpec asStored(String key, Schedule schedule) {
        TaskSpec spec = method.taskOf(key, schedule);
        TaskSettings own = spec.settings();
        Declaration enabled = new Declaration(
                schedule, true, own.misfire(), own.grace(), own.catchUpLimit(), own.jitter(), own.dst(), own.onCrash());
        return spec.with(spec.schedule(), spec.initialDelay(), enabled.over(own));
    }

    /** Settings reach a key when its row is next opened, so that a deploy need not rewrite every row. */
    private void applySettings(TaskState state) {
        TaskSpec spec = asStored("", state.declaration().schedule());
        if (!state.declaration().sameAs(Declaration.of(spec.schedule(), spec.settings()))) {
            state.declare(spec.schedule(), spec.initialDelay(), spec.settings());
        }
    }

    private TaskState parse(String text) {
        return TaskRow.CODEC.read(
                text,
                new StateCodec.Opener(name(), new Schedule.None(), method.settings(), 0, Moment::at, event -> {}));
    }

    private void publish(String name, TaskEvent event) {
        synchronized (history) {
            history.add(event);
        }
        engine.publish(name, event);
    }

    private <T> T reading(Supplier<T> query) {
        String refusal = "Cannot read the keys of '" + name() + "': ";
        if (replica.health().hasFailed()) {
            throw new StoreUnavailableException(refusal + "the database is down", null);
        }
        try {
            return query.get();
        } catch (DataAccessException failure) {
            throw new StoreUnavailableException(refusal + Sql.reason(failure), failure);
        }
    }

    /** Has meters count every key under its method. */
    private record ByMethod(String method, EngineListener meters) implements EngineListener {
        @Override
        public void started(String name, long latenessNanos) {
            meters.started(method, latenessNanos);
        }

        @Override
        public void ended(String name, Outcome outcome, long durationNanos) {
            meters.ended(method, outcome, durationNanos);
        }
    }
}
