package dev.punctual.spring.internal.cluster.store;

import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.TaskTable.Summary;
import java.nio.charset.StandardCharsets;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.dao.DuplicateKeyException;

/**
 * One cluster's rows in db-scheduler's table.
 *
 * <p>{@code version} is db-scheduler's: a claim holds for as long as it does not move. {@code revision} is ours, and
 * moves with each write of the text. With two counters an operator can pause a task in mid-run without breaking its
 * claim, and the run's last write cannot undo the pause. db-scheduler's own {@code reschedule} allows neither.
 */
public final class TaskTable {

    public static final String NAME = "punctual_tasks";

    private static final String ROWS = "select task_instance, task_data, picked, last_heartbeat, version, revision,"
            + " declaration from punctual_tasks where task_name = ?";
    private static final String FREE =
            "select task_instance, execution_time, version from punctual_tasks where task_name = ? and picked = false";
    private static final String UPDATE = "update punctual_tasks set %s task_data = ?, declaration = ?,"
            + " revision = revision + 1 where task_name = ? and task_instance = ? and version = ? and revision = ?";
    private static final String KEEPING_CLAIM = UPDATE.formatted("");
    private static final String LEAVING_FREE = UPDATE.formatted(
            "execution_time = ?, version = version + 1, picked = false, picked_by = null, last_heartbeat = null,");

    /**
     * A row as it was read.
     *
     * @param lastHeartbeat {@link Nanos#NEVER} unless it is claimed
     */
    public record Row(
            String task,
            String text,
            boolean claimed,
            long lastHeartbeat,
            long version,
            long revision,
            long declaration) {

        /** Returns the row as db-scheduler's pick leaves it. */
        public Row pickedAt(long time) {
            return new Row(task, text, true, time, version + 1, revision, declaration);
        }
    }

    /**
     * What is written to a row.
     *
     * @param wakeAt when a replica should next claim it
     * @param declaration the digest of the declaration in the text
     */
    public record Content(String text, long wakeAt, long declaration) {}

    /** The digest of a row's declaration, and its revision. */
    public record Summary(long declaration, long revision) {}

    /** An unclaimed row, with what it takes to claim it. */
    public record Candidate(String task, long wakeAt, long version) {}

    private final Sql sql;

    private final String cluster;

    public TaskTable(Sql sql, String cluster) {
        this.sql = sql;

        this.cluster = cluster;
    }

    public Optional<Row> read(String task) {
        return sql.query(ROWS + " and task_instance = ?", this::row, cluster, task).stream()
                .findFirst();
    }

    public List<Row> readAll() {
        return sql.query(ROWS, this::row, cluster);
    }

    /** Returns the claimed rows whose last heartbeat is no later than the given time. */
    public List<Row> readSilentSince(Instant time) {
        return sql.query(ROWS + " and picked = true and last_heartbeat <= ?", this::row, cluster, time);
    }

    /** Returns the unclaimed rows that are due, and the first that is not. */
    public List<Candidate> scan(long now) {
        Instant time = Nanos.toInstant(now).truncatedTo(ChronoUnit.MICROS);
        return sql.query(
                "(" + FREE + " and execution_time <= ?) union all (" + FREE
                        + " and execution_time > ? order by execution_time"
                        + sql.dialect().limit(1) + ")",
                (result, index) -> new Candidate(
                        result.getString("task_instance"), time(result, "execution_time"), result.getLong("version")),
                cluster,
                time,
                cluster,
                time);
    }

    /** Returns the summary of each row, by task. */
    public Map<String, Summary> summaries() {
        return sql
                .query(
                        "select task_instance, declaration, revision from punctual_tasks where task_name = ?",
                        (result, index) ->
                                Map.entry(result.getString(1), new Summary(result.getLong(2), result.getLong(3))),
                        cluster)
                .stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    /** Deletes a row unless it has changed since it was read, and says whether it did. */
    public boolean delete(Row seen) {
        return sql.update(
                        "delete from punctual_tasks where task_name = ? and task_instance = ? and version = ?",
                        cluster,
                        seen.task(),
                        seen.version())
                > 0;
    }

    /**
     * Adds a row unless it is there. Its version starts at the time, so that a claim on a deleted row does
     * not fit the row that replaces it.
     */
    public Optional<Row> insert(String task, Content content, long now) {
        try {
            sql.update(
                    "insert into punctual_tasks (task_name, task_instance, task_data, execution_time, declaration,"
                            + " picked, version, revision) values (?, ?, ?, ?, ?, false, ?, ?)",
                    cluster,
                    task,
                    bytes(content),
                    wakeAt(content),
                    content.declaration(),
                    now,
                    now);
            return Optional.of(new Row(task, content.text(), false, Nanos.NEVER, now, now, content.declaration()));
        } catch (DuplicateKeyException | ConcurrencyFailureException another) {
            return Optional.empty();
        }
    }

    /**
     * Rewrites a row unless it has changed since it was read, and returns it as it then is.
     *
     * @param release whether a claim on the row ends
     */
    public Optional<Row> write(Row seen, Content content, boolean release) {
        boolean claimed = seen.claimed() && !release;
        List<Object> arguments = new ArrayList<>(
                List.of(bytes(content), content.declaration(), cluster, seen.task(), seen.version(), seen.revision()));
        if (!claimed) {
            // The time of a claimed row means nothing, and leaving it alone spares the index.
            arguments.add(0, wakeAt(content));
        }
        try {
            if (sql.update(claimed ? KEEPING_CLAIM : LEAVING_FREE, arguments.toArray()) == 0) {
                return Optional.empty();
            }
        } catch (ConcurrencyFailureException another) {
            // How a lost race shows under an isolation level above "read committed".
            return Optional.empty();
        }
        return Optional.of(new Row(
                seen.task(),
                content.text(),
                claimed,
                claimed ? seen.lastHeartbeat() : Nanos.NEVER,
                claimed ? seen.version() : seen.version() + 1,
                seen.revision() + 1,
                content.declaration()));
    }

    /** Renews a claim, and says whether it still holds. After a restore, another's claim can have the same version. */
    public boolean renew(String task, long version, String replica, Instant time) {
        return sql.update(
                        "update punctual_tasks set last_heartbeat = ? where task_name = ? and task_instance = ? and version = ? and picked_by = ?",
                        time,
                        cluster,
                        task,
                        version,
                        replica)
                > 0;
    }

    private Row row(ResultSet result, int index) throws SQLException {
        return new Row(
                result.getString("task_instance"),
                new String(result.getBytes("task_data"), StandardCharsets.UTF_8),
                result.getBoolean("picked"),
                time(result, "last_heartbeat"),
                result.getLong("version"),
                result.getLong("revision"),
                result.getLong("declaration"));
    }

    private long time(ResultSet result, String column) throws SQLException {
        return sql.dialect().time(result, column);
    }

    private static byte[] bytes(Content content) {
        return content.text().getBytes(StandardCharsets.UTF_8);
    }

    /** Rounds up to what the column holds, so that no row is claimed before its time. "Never" is in the year 2262. */
    private static Instant wakeAt(Content content) {
        return Nanos.toInstant(content.wakeAt()).plusNanos(999).truncatedTo(ChronoUnit.MICROS);
    }
}
