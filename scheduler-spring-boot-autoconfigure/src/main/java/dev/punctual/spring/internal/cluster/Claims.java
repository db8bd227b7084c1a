package dev.punctual.spring.internal.cluster;

import com.github.kagkarlsson.scheduler.PollingStrategyConfig;
import com.github.kagkarlsson.scheduler.Scheduler;
import com.github.kagkarlsson.scheduler.SchedulerName;
import com.github.kagkarlsson.scheduler.TaskRepository;
import com.github.kagkarlsson.scheduler.TaskResolver;
import com.github.kagkarlsson.scheduler.event.SchedulerListeners;
import com.github.kagkarlsson.scheduler.logging.LogLevel;
import com.github.kagkarlsson.scheduler.task.CompletionHandler;
import com.github.kagkarlsson.scheduler.task.Execution;
import com.github.kagkarlsson.scheduler.task.Task;
import com.github.kagkarlsson.scheduler.task.helper.Tasks;
import dev.punctual.spring.internal.cluster.TaskTable.Row;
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
final class Claims extends Scheduler {

    private static final Duration LONGEST_WAIT_FOR_RELEASE = Duration.ofSeconds(5);

    /** Keeps db-scheduler's own paging out of the way: it is given every due row at once. */
    private static final int NOMINAL_THREADS = 1_000_000;

    private Claims(
            Replica replica, TaskRepository repository, TaskResolver resolver, Dispatcher dispatcher, Alarm alarm) {
        super(
                replica.clock()::instant,
                repository,
                repository,
                resolver,
                NOMINAL_THREADS,
                dispatcher,
                new SchedulerName.Fixed(replica.name()),
                alarm,
                Duration.ofNanos(replica.timings().heartbeat()),
                Timings.MISSED_HEARTBEATS,
                new ArrayList<>(),
                List.of(),
                new PollingStrategyConfig(PollingStrategyConfig.Type.FETCH, 0, 1),
                Duration.ofDays(Integer.MAX_VALUE),
                LONGEST_WAIT_FOR_RELEASE,
                LogLevel.WARN,
                true,
                List.of(),
                // No daemon, so that an application with only cluster tasks and no web server stays up.
                Executors.newSingleThreadExecutor(Threads.named("poller", false)),
                Threads.timer("heartbeat", 2));
    }

    static Claims of(
            String cluster,
            Replica replica,
            Sql sql,
            Alarm alarm,
            Map<String, ClusterTask> tasks,
            BooleanSupplier running) {
        Task<Row> all = Tasks.custom(cluster, Row.class)
                .onDeadExecution((dead, operations) -> reap(dead.getExecution(), replica, tasks))
                .execute((instance, context) -> hold(instance.getData(), replica, tasks));
        TaskResolver resolver = new TaskResolver(SchedulerListeners.NOOP, replica.clock()::instant, List.of(all));
        Dispatcher dispatcher = new Dispatcher(replica.helpers());
        TaskRepository repository = new ClaimRepository(cluster, replica, sql, resolver, tasks, dispatcher, running);
        return new Claims(replica, repository, resolver, dispatcher, alarm);
    }

    private static CompletionHandler<Row> hold(Row picked, Replica replica, Map<String, ClusterTask> tasks) {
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

    private static void reap(Execution dead, Replica replica, Map<String, ClusterTask> tasks) {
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
