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
import dev.punctual.spring.internal.cluster.store.TaskTable;
import dev.punctual.spring.internal.cluster.store.TaskTable.Candidate;
import dev.punctual.spring.internal.cluster.store.TaskTable.Row;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;

/**
 * db-scheduler's repository, with its statement for picking as it is. It is shown only the rows that
 * this replica can run, and no failure: it would log each with a stack trace, several times a second in an outage.
 */
final class ClaimRepository extends JdbcTaskRepository {

    private final String cluster;
    private final ReplicaContext replica;
    private final Map<String, ClusterTask> tasks;
    private final ClaimExecutor dispatcher;
    private final BooleanSupplier running;

    ClaimRepository(
            String cluster,
            ReplicaContext replica,
            Sql sql,
            TaskResolver resolver,
            Map<String, ClusterTask> tasks,
            ClaimExecutor dispatcher,
            BooleanSupplier running) {
        super(
                sql.dataSource(),
                true,
                customization(sql.dialect()),
                TaskTable.NAME,
                resolver,
                replica.identity(),
                false,
                replica.clock()::instant);
        this.cluster = cluster;
        this.replica = replica;
        this.tasks = tasks;
        this.dispatcher = dispatcher;
        this.running = running;
    }

    @Override
    public List<Execution> getDue(Instant now, int limit) {
        List<Candidate> due =
                running.getAsBoolean() ? replica.lookout().look(Nanos.sinceEpoch(now), this::isClaimable) : List.of();
        dispatcher.expect(due.stream().map(row -> task(row.task()).turn()).toList());
        return due.stream()
                .map(row -> execution(row.task(), null, row.version()))
                .toList();
    }

    @Override
    public Optional<Execution> pick(Execution due, Instant time) {
        Optional<Execution> picked = Optional.empty();
        try {
            picked = super.pick(due, time)
                    .flatMap(won -> task(due.getId()).row().readPicked(due.version, Nanos.sinceEpoch(time)))
                    .map(row -> execution(row.task(), row, row.version()));
        } catch (RuntimeException failure) {
            if (!isLostRace(failure)) {
                replica.contact().stumbled("claim task '" + due.getId() + "'", failure);
            }
        }
        replica.lookout().tried(due.getId(), picked.isPresent());
        return picked;
    }

    /** Only {@link #pick} asks, to read back what it has won. That is left to the task, which mostly knows. */
    @Override
    public Optional<Execution> getExecution(String taskName, String task) {
        return Optional.of(new Execution(Instant.EPOCH, new TaskInstance<>(cluster, task))
                .updateToPicked(replica.name(), Instant.EPOCH));
    }

    @Override
    public boolean updateHeartbeatWithRetry(Execution held, Instant time, int tries) {
        Claim claim = task(held.getId()).turn().claim();
        try {
            boolean stillOurs = replica.reserved().renew(held.getId(), held.version, time);
            if (claim != null) {
                claim.heartbeat(held.version, Nanos.sinceEpoch(time), stillOurs);
            }
        } catch (RuntimeException failure) {
            replica.contact().stumbled("renew the claim on task '" + held.getId() + "'", failure);
        }
        return true;
    }

    @Override
    public List<Execution> getDeadExecutions(Instant lastHeartbeat) {
        if (!running.getAsBoolean() || !replica.contact().mayJudgeOthers()) {
            return List.of();
        }
        try {
            return replica.table().readSilentSince(lastHeartbeat).stream()
                    .filter(row -> isClaimable(row.task()))
                    .map(row -> execution(row.task(), row, row.version()))
                    .toList();
        } catch (RuntimeException failure) {
            replica.contact().stumbled("look for crashed runs", failure);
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
        ClusterTask task = tasks.get(name);
        return task != null && task.isClaimable();
    }

    private ClusterTask task(String name) {
        return Objects.requireNonNull(tasks.get(name));
    }

    private Execution execution(String task, @Nullable Row row, long version) {
        TaskInstance<@Nullable Row> instance = new TaskInstance<>(cluster, task, row);
        boolean picked = row != null && row.claimed();
        return new Execution(replica.clock().instant(), instance, picked, null, null, null, 0, null, version);
    }

    /** Above "read committed", the slower of two replicas gets an error of class 40 rather than no row. */
    private static boolean isLostRace(RuntimeException failure) {
        return NestedExceptionUtils.getRootCause(failure) instanceof SQLException cause
                && String.valueOf(cause.getSQLState()).startsWith("40");
    }
}
