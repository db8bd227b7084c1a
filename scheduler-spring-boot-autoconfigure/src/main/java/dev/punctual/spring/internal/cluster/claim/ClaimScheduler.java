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
import dev.punctual.spring.internal.cluster.store.ClusterThreads;
import dev.punctual.spring.internal.cluster.store.ClusterTimings;
import dev.punctual.spring.internal.cluster.store.Sql;
import dev.punctual.spring.internal.cluster.store.TaskTable.Row;
import dev.punctual.spring.internal.cluster.store.UnreadableRowException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Executors;
import java.util.function.BooleanSupplier;
import org.springframework.dao.DataAccessException;

/**
 * db-scheduler, which picks a row for one replica, renews that claim, and finds the claims of the dead. To it the cluster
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
            ClaimExecutor dispatcher,
            PollWaiter alarm) {
        super(
                replica.clock()::instant,
                repository,
                repository,
                resolver,
                NOMINAL_THREADS,
                dispatcher,
                replica.identity(),
                alarm,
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
            PollWaiter alarm,
            Map<String, ClusterTask> tasks,
            BooleanSupplier running) {
        DbSchedulerVersion.requireOverridden(ClaimRepository.class, PollWaiter.class);
        Task<Row> all = Tasks.custom(cluster, Row.class)
                .onDeadExecution((dead, operations) -> reap(dead.getExecution(), replica, tasks))
                .execute((instance, context) -> hold(instance.getData(), replica, tasks));
        TaskResolver resolver = new TaskResolver(SchedulerListeners.NOOP, replica.clock()::instant, List.of(all));
        ClaimExecutor dispatcher = new ClaimExecutor(replica.helpers());
        TaskRepository repository = new ClaimRepository(cluster, replica, sql, resolver, tasks, dispatcher, running);
        return new ClaimScheduler(replica, repository, resolver, dispatcher, alarm);
    }

    private static CompletionHandler<Row> hold(Row picked, ReplicaContext replica, Map<String, ClusterTask> tasks) {
        ClusterTask task = Objects.requireNonNull(tasks.get(picked.task()));
        Claim claim = task.turn().claim();
        try {
            if (claim != null) {
                claim.hold(picked);
                return (complete, operations) -> {};
            }
        } catch (UnreadableRowException unreadable) {
            task.shun(unreadable);
        } catch (DataAccessException failure) {
            // The claim lapses, and the row is freed as a dead replica's would be.
            replica.contact().stumbled("store a run of task '" + task.name() + "'", failure);
            return (complete, operations) -> {};
        }
        return (complete, operations) ->
                operations.reschedule(complete, complete.getExecution().getExecutionTime());
    }

    private static void reap(Execution dead, ReplicaContext replica, Map<String, ClusterTask> tasks) {
        ClusterTask task = Objects.requireNonNull(tasks.get(dead.getId()));
        try {
            task.reap((Row) dead.taskInstance.getData());
        } catch (UnreadableRowException unreadable) {
            task.shun(unreadable);
        } catch (DataAccessException failure) {
            replica.contact().stumbled("take over task '" + task.name() + "'", failure);
        }
    }
}
