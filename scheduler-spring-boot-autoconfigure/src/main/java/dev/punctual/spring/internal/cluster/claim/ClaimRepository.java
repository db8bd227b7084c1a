package dev.punctual.spring.internal.cluster.claim;

import com.github.kagkarlsson.scheduler.TaskResolver;
import com.github.kagkarlsson.scheduler.jdbc.DefaultJdbcCustomization;
import com.github.kagkarlsson.scheduler.jdbc.JdbcCustomization;
import com.github.kagkarlsson.scheduler.jdbc.JdbcTaskRepository;
import com.github.kagkarlsson.scheduler.jdbc.MySQLJdbcCustomization;
import com.github.kagkarlsson.scheduler.jdbc.PostgreSqlJdbcCustomization;
import com.github.kagkarlsson.scheduler.task.Execution;
import com.github.kagkarlsson.scheduler.task.TaskInstance;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.Dialect;
import dev.punctual.spring.internal.cluster.store.Sql;
import dev.punctual.spring.internal.cluster.store.TaskTable.Candidate;
import dev.punctual.spring.internal.cluster.store.TaskTable.Row;
import dev.punctual.spring.internal.cluster.store.UnreadableRowException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * db-scheduler's repository, with our statements. It is shown only the rows that this replica can run, and no failure: it
 * would log each with a stack trace, several times a second in an outage.
 */
final class ClaimRepository extends JdbcTaskRepository {

    private final String cluster;
    private final ReplicaContext replica;
    private final Function<String, @Nullable ClusterTask> tasks;
    private final ClaimExecutor executor;
    private final BooleanSupplier running;

    ClaimRepository(
            String cluster,
            ReplicaContext replica,
            Sql sql,
            TaskResolver resolver,
            Function<String, @Nullable ClusterTask> tasks,
            ClaimExecutor executor,
            BooleanSupplier running) {
        super(
                sql.dataSource(),
                true,
                customization(sql.dialect()),
                replica.table().name(),
                resolver,
                replica.identity(),
                false,
                replica.clock()::instant);
        this.cluster = cluster;
        this.replica = replica;
        this.tasks = tasks;
        this.executor = executor;
        this.running = running;
    }

    @Override
    public List<Execution> getDue(Instant now, int limit) {
        List<Candidate> due =
                running.getAsBoolean() ? replica.poller().poll(Nanos.sinceEpoch(now), this::isClaimable) : List.of();
        List<QueuedClaim> claims = new ArrayList<>();
        List<Execution> executions = new ArrayList<>();
        for (Candidate row : due) {
            ClusterTask task = tasks.apply(row.task());
            if (task != null) {
                claims.add(task.queuedClaim());
                executions.add(execution(row.task(), null, row.version()));
            }
        }
        executor.expect(claims);
        return executions;
    }

    /** The write that picks a row also stores the start of its run. */
    @Override
    public Optional<Execution> pick(Execution due, Instant time) {
        ClusterTask task = task(due.getId());
        Claim claim = task.queuedClaim().claim();
        Optional<Row> stored = Optional.empty();
        try {
            stored = claim == null ? stored : task.row().readFree(due.version).flatMap(claim::take);
        } catch (UnreadableRowException unreadable) {
            task.markUnreadable(unreadable);
        } catch (RuntimeException failure) {
            replica.health().statementFailed("claim task '" + due.getId() + "'", failure);
        }
        replica.poller().tried(due.getId(), stored.isPresent());
        return stored.filter(Row::claimed).map(row -> execution(row.task(), row, row.version()));
    }

    @Override
    public boolean updateHeartbeatWithRetry(Execution held, Instant time, int tries) {
        Claim claim = task(held.getId()).queuedClaim().claim();
        try {
            if (claim != null) {
                claim.renew(held.version, time);
            }
        } catch (RuntimeException failure) {
            replica.health().statementFailed("renew the claim on task '" + held.getId() + "'", failure);
        }
        return true;
    }

    @Override
    public List<Execution> getDeadExecutions(Instant lastHeartbeat) {
        if (!running.getAsBoolean() || !replica.health().mayJudgeOthers()) {
            return List.of();
        }
        try {
            return replica.table().readSilentSince(lastHeartbeat).stream()
                    .filter(row -> isClaimable(row.task()))
                    .map(row -> execution(row.task(), row, row.version()))
                    .toList();
        } catch (RuntimeException failure) {
            replica.health().statementFailed("look for crashed runs", failure);
            return List.of();
        }
    }

    private static JdbcCustomization customization(Dialect dialect) {
        return switch (dialect) {
            case POSTGRESQL -> new PostgreSqlJdbcCustomization(false, false);
            case MYSQL -> new MySQLJdbcCustomization(true);
            case H2 -> new DefaultJdbcCustomization(false);
        };
    }

    private boolean isClaimable(String name) {
        ClusterTask task = tasks.apply(name);
        return task != null && task.isClaimable();
    }

    private ClusterTask task(String name) {
        return Objects.requireNonNull(tasks.apply(name));
    }

    private Execution execution(String task, @Nullable Row row, long version) {
        TaskInstance<@Nullable Row> instance = new TaskInstance<>(cluster, task, row);
        boolean picked = row != null && row.claimed();
        return new Execution(replica.clock().instant(), instance, picked, null, null, null, 0, null, version);
    }
}
