package dev.punctual.spring.internal.cluster.claim;

import com.github.kagkarlsson.scheduler.PollingStrategyConfig;
import com.github.kagkarlsson.scheduler.Scheduler;
import com.github.kagkarlsson.scheduler.TaskRepository;
import com.github.kagkarlsson.scheduler.TaskResolver;
import com.github.kagkarlsson.scheduler.event.SchedulerListeners;
import com.github.kagkarlsson.scheduler.logging.LogLevel;
import com.github.kagkarlsson.scheduler.task.CompletionHandler;
import com.github.kagkarlsson.scheduler.task.Execution;
import com.github.kagkarlsson.scheduler.task.Task;
import com.github.kagkarlsson.scheduler.task.helper.Tasks;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.ClusterThreads;
import dev.punctual.spring.internal.cluster.store.ClusterTimings;
import dev.punctual.spring.internal.cluster.store.Sql;
import dev.punctual.spring.internal.cluster.store.TaskTable.Row;
import dev.punctual.spring.internal.cluster.store.UnreadableRowException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;

/**
 * db-scheduler, which has a row picked for one replica, renews that claim, and finds the claims of the dead. To it the cluster
 * is one task, and our tasks are its instances. So no row is ever "unresolved", which is what it deletes.
 */
final class ClaimScheduler extends Scheduler {

    private static final Duration LONGEST_WAIT_FOR_RELEASE = Duration.ofSeconds(5);

    /** Keeps db-scheduler's own paging out of the way: it is given every due row at once. */
    private static final int NOMINAL_THREADS = 1_000_000;

    private ClaimScheduler(
            ReplicaContext replica,
            TaskRepository repository,
            TaskResolver resolver,
            ClaimExecutor executor,
            PollWaiter waiter) {
        super(
                replica.clock()::instant,
                repository,
                repository,
                resolver,
                NOMINAL_THREADS,
                executor,
                replica.identity(),
                waiter,
                Duration.ofNanos(replica.timings().heartbeat()),
                ClusterTimings.MISSED_HEARTBEATS,
                new ArrayList<>(),
                List.of(),
                new PollingStrategyConfig(PollingStrategyConfig.Type.FETCH, 0, 1),
                Duration.ofDays(Integer.MAX_VALUE),
                LONGEST_WAIT_FOR_RELEASE,
                LogLevel.WARN,
                true,
                List.of(),
                // No daemon, so that an application with only cluster tasks and no web server stays up.
                Executors.newSingleThreadExecutor(ClusterThreads.named("poller", false)),
                ClusterThreads.timer("heartbeat", 2));
    }

    static ClaimScheduler of(
            String cluster,
            ReplicaContext replica,
            Sql sql,
            PollWaiter waiter,
            Function<String, @Nullable ClusterTask> tasks,
            BooleanSupplier running) {
        DbSchedulerVersion.requireOverridden(ClaimRepository.class, PollWaiter.class);
        Task<Row> all = Tasks.custom(cluster, Row.class)
                .onDeadExecution((dead, operations) -> takeOver(dead.getExecution(), replica, tasks))
                .execute((instance, context) -> hold(instance.getData(), replica, tasks));
        TaskResolver resolver = new TaskResolver(SchedulerListeners.NOOP, replica.clock()::instant, List.of(all));
        ClaimExecutor executor = new ClaimExecutor(replica.helpers());
        TaskRepository repository = new ClaimRepository(cluster, replica, sql, resolver, tasks, executor, running);
        return new ClaimScheduler(replica, repository, resolver, executor, waiter);
    }

    /** Waits a few seconds at most for the claims to end, renewing them meanwhile. */
    void awaitRuns() {
        long deadline = System.nanoTime() + LONGEST_WAIT_FOR_RELEASE.toNanos();
        while (!getCurrentlyExecuting().isEmpty()
                && System.nanoTime() - deadline < 0
                && !Thread.currentThread().isInterrupted()) {
            LockSupport.parkNanos(Nanos.SECOND / 100);
        }
    }

    private static CompletionHandler<Row> hold(
            Row picked, ReplicaContext replica, Function<String, @Nullable ClusterTask> tasks) {
        ClusterTask task = Objects.requireNonNull(tasks.apply(picked.task()));
        try {
            Objects.requireNonNull(task.queuedClaim().claim()).hold();
        } catch (UnreadableRowException unreadable) {
            task.markUnreadable(unreadable);
            return (complete, operations) ->
                    operations.reschedule(complete, complete.getExecution().getExecutionTime());
        } catch (DataAccessException failure) {
            // The claim lapses, and the row is freed as a dead replica's would be.
            replica.health().statementFailed("store a run of task '" + task.name() + "'", failure);
        }
        return (complete, operations) -> {};
    }

    private static void takeOver(
            Execution dead, ReplicaContext replica, Function<String, @Nullable ClusterTask> tasks) {
        ClusterTask task = Objects.requireNonNull(tasks.apply(dead.getId()));
        try {
            task.takeOver((Row) dead.taskInstance.getData());
        } catch (UnreadableRowException unreadable) {
            task.markUnreadable(unreadable);
        } catch (DataAccessException failure) {
            replica.health().statementFailed("take over task '" + task.name() + "'", failure);
        }
    }
}
