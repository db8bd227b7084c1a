package dev.punctual.spring.internal.cluster.claim;

import com.github.kagkarlsson.scheduler.Scheduler;
import dev.punctual.internal.engine.NamedRunnable;
import dev.punctual.internal.engine.PoolAccess;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.ClusterThreads;
import dev.punctual.spring.internal.cluster.store.ClusterTimings;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * One db-scheduler, for the tasks that share a pool here or for the keys of one method. It polls, claims, renews and
 * finds dead claims. This class only says when to poll and for how many rows, and is the executor that it is given.
 *
 * <p>A poll asks for as many rows as the pool has threads free, so a busy replica leaves a fire to a free one. With none
 * free, the lane takes a <i>turn</i> in the pool's queue, and polls when a worker reaches that. Only while it
 * works through a backlog of short runs does it claim ahead, since a poll for each would cost more than the run. Should
 * the replica be killed, nobody can tell such a claim from a run that has begun, so a lane in which a crashed fire is
 * abandoned never claims ahead.
 *
 * <p>The fields are guarded by this object's lock, which is not held during a statement.
 */
final class Lane extends AbstractExecutorService {

    /**
     * What this replica would claim in a lane.
     *
     * @param most at once
     */
    record Offer(String condition, boolean claimsAhead, int most) {}

    /** A claim that db-scheduler has handed over, and that waits for a worker. */
    private final class Queued implements NamedRunnable {

        final Runnable execution;
        final long since = System.nanoTime();
        final AtomicBoolean isTaken = new AtomicBoolean();

        Queued(Runnable execution) {
            this.execution = execution;
        }

        @Override
        public String taskName() {
            return firstDue;
        }

        @Override
        public void run() {
            long start = System.nanoTime();
            if (!take()) {
                pollIfWanted(1);
                return;
            }
            if (!threads.whileOpen(() -> runner.onWorker(execution))) {
                ClusterThreads.execute(execution);
            }
            long length = System.nanoTime() - start;
            long usual = usualLength;
            usualLength = usual == 0 ? length : usual + (length - usual) / RUNS_AVERAGED;
            pollIfWanted(1);
        }

        boolean take() {
            boolean isFirst = isTaken.compareAndSet(false, true);
            if (isFirst) {
                synchronized (Lane.this) {
                    queued.remove(this);
                }
            }
            return isFirst;
        }
    }

    static final int MOST_AT_ONCE = 100;

    /** A lane claims ahead no more than its threads are likely to start in this time. */
    private static final long CLAIMED_AHEAD = Nanos.SECOND / 50;

    private static final int RUNS_AVERAGED = 16;

    /** Keeps db-scheduler's own count of threads out of the way, since ours also have other work. */
    private static final int NOMINAL_THREADS = 1_000_000;

    /** Fires closer together than this share a poll. */
    private static final long SHORTEST_GAP = Nanos.SECOND / 200;

    /** How long a worker that has reached the lane's turn waits for what the poll brings. */
    private static final long LONGEST_TURN = Nanos.SECOND / 10;

    final PoolAccess threads;

    /** Gives null if this replica runs no row of the lane. */
    final Supplier<@Nullable Offer> offer;

    /** Is {@link #offer}, but gives null while nothing may be claimed. */
    private final Supplier<@Nullable Offer> claimable;

    private final ClaimRunner runner;
    private final Rows rows;
    private final ScheduledExecutorService timer;
    private final Scheduler scheduler;

    private final Set<Queued> queued = new LinkedHashSet<>();
    private final NavigableSet<Long> expected = new TreeSet<>();

    /** Whether a row has come due since the last poll began. */
    private boolean isWanted;

    // Of the last poll. If it got all that it asked for, more may be due.
    private boolean claimsAhead;
    private int asked;
    private int got;

    /** How many of those had a thread free, or had waited their turn for one. */
    private int withThread;

    private int workersFreed;

    /** How long a claim has lately held its worker, or zero. Workers write it with no lock, and may lose a reading. */
    private volatile long usualLength;

    private long turnQueuedAt = Nanos.NEVER;
    private @Nullable CountDownLatch turn;

    private volatile String firstDue = "a cluster task";
    private volatile boolean isShutdown;

    Lane(Replica replica, PoolAccess threads, Supplier<@Nullable Offer> rowsHere) {
        this.threads = threads;
        this.offer = () -> replica.isDraining() ? null : rowsHere.get();
        this.claimable = () -> replica.health.isUp() && !replica.isStopped ? offer.get() : null;
        this.rows = replica.rows;
        this.timer = replica.timer;
        this.runner = replica.runner;
        ClusterTimings timings = rows.timings;
        this.scheduler = Scheduler.create(replica.sql.connections(), runner.asTask(replica.cluster, threads))
                .tableName(replica.tables.schedules())
                .jdbcCustomization(new LaneDialect(replica.sql.dialect(), this::beginPoll))
                .serializer(LaneDialect.TEXT)
                .schedulerName(replica.identity)
                .clock(replica.clock::instant)
                .threads(NOMINAL_THREADS)
                .executorService(this)
                .pollUsingLockAndFetch(0, 1)
                .pollingInterval(Duration.ofHours(1))
                .heartbeatInterval(Duration.ofNanos(timings.heartbeat()))
                .missedHeartbeatsLimit(ClusterTimings.MISSED_HEARTBEATS)
                .deleteUnresolvedAfter(Duration.ofDays(1_000_000))
                // No daemon, so that an application with only cluster tasks and no web server stays up.
                .dueExecutor(Executors.newSingleThreadExecutor(ClusterThreads.named("poller", false)))
                .housekeeperExecutor(onlyWhile(replica::isConnected, ClusterThreads.timer("heartbeat", 2)))
                .build();
    }

    /** db-scheduler would log each failure of an outage with its stack, and connect again after a stop. */
    private static ScheduledExecutorService onlyWhile(BooleanSupplier condition, ScheduledExecutorService timer) {
        return (ScheduledExecutorService) Proxy.newProxyInstance(
                Lane.class.getClassLoader(),
                new Class<?>[] {ScheduledExecutorService.class},
                (proxy, method, arguments) -> {
                    if (arguments != null && arguments[0] instanceof Runnable step) {
                        arguments[0] = (Runnable) () -> {
                            if (condition.getAsBoolean()) {
                                step.run();
                            }
                        };
                    }
                    return ReflectionUtils.invokeMethod(method, timer, arguments);
                });
    }

    void start() {
        scheduler.start();
    }

    void stop() {
        handBackAfter(0);
        scheduler.stop();
    }

    /** Hears of a row that is due then. A far one is left to a later look at the table. */
    @SuppressWarnings("FutureReturnValueIgnored")
    void expect(long time) {
        long wait = Nanos.minus(time, rows.replica.now());
        if (wait <= 0) {
            synchronized (this) {
                isWanted = true;
            }
            pollIfWanted(0);
            return;
        }
        long at = time - time % SHORTEST_GAP + SHORTEST_GAP;
        synchronized (this) {
            Long sooner = expected.ceiling(time);
            if (wait > 2 * rows.timings.longestScanGap() || (sooner != null && sooner <= at)) {
                return;
            }
            // Only a row that falls between two that are expected has to wait for the end of its gap.
            at = expected.subSet(time - time % SHORTEST_GAP, time).isEmpty() ? time : at;
            expected.add(at);
        }
        long planned = at;
        try {
            timer.schedule(() -> reached(planned), planned - time + wait, TimeUnit.NANOSECONDS);
        } catch (RejectedExecutionException closed) {
            // Nothing is claimed any more.
        }
    }

    /** Takes the name under which the lane's wait for a thread is reported. */
    void waitsFor(String task) {
        firstDue = task;
    }

    /** Says whether the lane has been waiting for a thread for this many nanoseconds. */
    synchronized boolean hasWaitedFor(long nanos) {
        return turnQueuedAt != Nanos.NEVER && System.nanoTime() - turnQueuedAt >= nanos;
    }

    /** Gives back the claims that have waited this long for a worker. They are not renewed while they do. */
    void handBackAfter(long nanos) {
        List<Queued> overdue;
        synchronized (this) {
            overdue = queued.stream()
                    .filter(claim -> System.nanoTime() - claim.since >= nanos)
                    .toList();
        }
        overdue.stream().filter(Queued::take).forEach(claim -> ClusterThreads.execute(claim.execution));
    }

    @Override
    public void execute(Runnable execution) {
        Queued claim = new Queued(execution);
        boolean hasWaited;
        synchronized (this) {
            queued.add(claim);
            hasWaited = got++ < withThread;
        }
        // One that has had its wait before the poll goes to the front.
        if (threads.queue(hasWaited ? 0 : threads.now(), claim) == null && claim.take()) {
            ClusterThreads.execute(execution);
        }
        endTurn();
    }

    private void reached(long time) {
        synchronized (this) {
            expected.remove(time);
        }
        expect(time);
    }

    /** Polls if a row may be due, or else takes a turn. The caller may be a worker that is about to come free. */
    void pollIfWanted(int comingFree) {
        boolean hasTurn;
        int ahead;
        synchronized (this) {
            ahead = ahead();
            if (!(isWanted || isBehind()) || isShutdown || (ahead > 0 && queued.size() > ahead / 2)) {
                return;
            }
            hasTurn = turn != null;
        }
        if (runner.ends.areBehind() || claimable.get() == null) {
            return;
        }
        if (hasTurn || threads.freeThreads() + comingFree + ahead / 2 > 0) {
            synchronized (this) {
                workersFreed = Math.max(workersFreed, comingFree);
            }
            scheduler.triggerCheckForDueExecutions();
            return;
        }
        synchronized (this) {
            // A claim that waits will come here again when it ends.
            if (turnQueuedAt != Nanos.NEVER || !queued.isEmpty()) {
                return;
            }
            turnQueuedAt = System.nanoTime();
        }
        threads.queue(threads.now(), new Turn());
    }

    /** For db-scheduler's polling thread. */
    private LaneDialect.Wanted beginPoll() {
        Offer rowsHere = claimable.get();
        int free = threads.freeThreads();
        synchronized (this) {
            claimsAhead = rowsHere != null && rowsHere.claimsAhead();
            withThread = Math.max(free, queued.isEmpty() ? workersFreed : 0);
            asked = rowsHere == null ? 0 : Math.min(rowsHere.most(), Math.max(withThread, free + ahead()));
            isWanted = rowsHere != null && asked == 0;
            workersFreed = 0;
            got = 0;
            return new LaneDialect.Wanted(asked == 0 || rowsHere == null ? "1 = 0" : rowsHere.condition(), asked);
        }
    }

    private synchronized boolean isBehind() {
        return asked > 0 && got == asked;
    }

    /** Returns how many claims may wait for a thread. */
    private synchronized int ahead() {
        long length = usualLength;
        return length == 0 || length > CLAIMED_AHEAD || !isBehind() || !claimsAhead
                ? 0
                : (int) Math.min(MOST_AT_ONCE, threads.placement().threads() * CLAIMED_AHEAD / length);
    }

    private synchronized void endTurn() {
        if (turn != null) {
            turn.countDown();
            turn = null;
        }
    }

    /** The lane's place in the pool's queue. Its worker never touches the database, and leaves if the poll is slow. */
    private final class Turn implements NamedRunnable {

        @Override
        public String taskName() {
            return firstDue;
        }

        @Override
        public void run() {
            CountDownLatch arrived = new CountDownLatch(1);
            boolean othersWait = threads.freeThreads() < 0;
            synchronized (Lane.this) {
                turnQueuedAt = Nanos.NEVER;
                turn = othersWait ? arrived : turn;
            }
            pollIfWanted(1);
            try {
                if (othersWait && claimable.get() != null) {
                    arrived.await(LONGEST_TURN, TimeUnit.NANOSECONDS);
                }
            } catch (InterruptedException shuttingDown) {
                Thread.currentThread().interrupt();
            }
            endTurn();
        }
    }

    // The threads are the scheduler's, which ends them itself.

    @Override
    public void shutdown() {
        isShutdown = true;
    }

    @Override
    public List<Runnable> shutdownNow() {
        shutdown();
        return List.of();
    }

    @Override
    public boolean isShutdown() {
        return isShutdown;
    }

    @Override
    public boolean isTerminated() {
        return isShutdown;
    }

    @Override
    public boolean awaitTermination(long timeout, TimeUnit unit) {
        return isShutdown;
    }
}
