package dev.punctual.spring.internal.cluster.store;

import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Run;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.keyed.KeyTotals;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.springframework.dao.CannotAcquireLockException;
import org.springframework.dao.DuplicateKeyException;

/**
 * The rows of one method's keys. Each query that a replica repeats by itself reads a bounded number of them, by an index.
 *
 * <p>Unlike a task's row, a key's can stay locked for long, by an application's transaction that has put or removed it.
 * The reserved connection never waits for such a lock, and a claim that could not be renewed for one is not taken for dead.
 */
public final class KeyedTable extends TaskTable {

    static final String KEYED = "punctual_keyed_tasks";

    private final Function<String, TaskState> parser;
    private final boolean mayWait;

    /** The claims that the last look found silent. One thread at a time looks. */
    private volatile Set<Row> suspected = Set.of();

    /**
     * Names a method's rows.
     *
     * @param group the cluster's name and the method's
     * @param mayWait false on the reserved connection
     */
    public KeyedTable(Sql sql, String group, Function<String, TaskState> parser, boolean mayWait) {
        super(sql, KEYED, group);
        this.parser = parser;
        this.mayWait = mayWait;
    }

    /** Returns this table in the thread's transaction, or itself if there is none to join. */
    public KeyedTable forCaller() {
        Sql joined = sql.inCallersTransaction();
        return joined == null ? this : new KeyedTable(joined, cluster, parser, true);
    }

    /** Returns the oldest of the unclaimed rows that are due, and the first that is not. */
    public List<Candidate> scanOldest(long now, int limit) {
        return scan(now, " order by execution_time" + sql.dialect().limit(limit));
    }

    /** Reads the row as it is now, whatever the transaction's snapshot, and locks it for as long as that lasts. */
    public Optional<Row> lock(String task) {
        return select(" and task_instance = ? for update", task).stream().findFirst();
    }

    public void remove(String task) {
        sql.update("delete from " + KEYED + " where task_name = ? and task_instance = ?", cluster, task);
    }

    /** Leaves a transaction usable if the row is there. On MySQL it returns nothing, since the count does not tell. */
    @Override
    public Optional<Row> insert(String task, Content content, long now) {
        String onConflict = switch (sql.dialect()) {
            case POSTGRESQL -> " on conflict do nothing";
            case MYSQL -> " on duplicate key update revision = revision";
            case H2 -> "";
        };
        try {
            return insert(task, content, now, onConflict) > 0 && sql.dialect() != Dialect.MYSQL
                    ? Optional.of(new Row(task, content.text(), false, Nanos.NEVER, now, now, content.declaration()))
                    : Optional.empty();
        } catch (DuplicateKeyException present) {
            return Optional.empty();
        }
    }

    /** The end of a run whose key has been removed counts as stored, so that meters and listeners hear of it. */
    @Override
    public Optional<Row> write(Row seen, Content content, boolean release) {
        if (!mayWait && !isUnlocked(seen.task()) && read(seen.task()).isPresent()) {
            throw new CannotAcquireLockException("An open transaction has put or removed the key of " + seen.task());
        }
        return super.write(seen, content, release)
                .or(() -> release && read(seen.task()).isEmpty() ? Optional.of(seen) : Optional.empty());
    }

    /** Nobody can take over a row that is locked or removed, so the run may go on. */
    @Override
    public boolean renew(String task, long version, String replica, Instant time) {
        return isUnlocked(task)
                ? super.renew(task, version, replica, time)
                : read(task).map(row -> row.version() == version).orElse(true);
    }

    /** A claim counts as silent if two looks in a row find it so, and unlocked: its holder has then had time to renew it. */
    @Override
    public List<Row> readSilentSince(Instant time) {
        Set<Row> before = suspected;
        // A row is claimed only when it is due, which lets this use the index.
        suspected =
                select(" and execution_time <= ? and picked = true and last_heartbeat <= ?", time.plusSeconds(1), time)
                        .stream()
                        .filter(row -> isUnlocked(row.task()))
                        .collect(Collectors.toSet());
        return suspected.stream().filter(before::contains).toList();
    }

    @Override
    Map<String, Object> columnsOf(Content content) {
        TaskState state = parser.apply(content.text());
        long now = state.now().wall();
        TaskSnapshot key = state.snapshot(List.of(), now);
        List<Run> runs = key.recentRuns();
        Map<String, Object> columns = super.columnsOf(content);
        columns.put("silent_since", KeyTotals.owesSuccess(key) ? now - Nanos.of(key.silence()) : Nanos.NEVER);
        columns.put("trouble_rank", -KeyTotals.troubleOf(key));
        columns.put(
                "last_run",
                runs.isEmpty() ? 0L : Nanos.sinceEpoch(runs.get(runs.size() - 1).start()));
        columns.put("fires_started", key.fires().started());
        columns.put("fires_skipped", key.fires().skipped());
        for (MissReason reason : MissReason.values()) {
            columns.put(columnOf(reason), key.fires().missed(reason));
        }
        columns.put("missed_lower_bound", key.fires().missedIsLowerBound() ? 1L : 0L);
        columns.put("manual_runs", key.manualRuns());
        columns.put("retries", key.retries());
        columns.put("locked_out", key.lockedOut());
        return columns;
    }

    static String columnOf(MissReason reason) {
        return "missed_" + reason.name().toLowerCase(Locale.ROOT);
    }

    private boolean isUnlocked(String task) {
        return !select(" and task_instance = ? for update skip locked", task).isEmpty();
    }
}
