package dev.punctual.spring.internal.cluster.store;

import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.TaskTable.Summary;
import java.nio.charset.StandardCharsets;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.dao.DuplicateKeyException;

/**
 * One cluster's rows in db-scheduler's table.
 *
 * <p>{@code version} is db-scheduler's: a claim holds for as long as it does not move. {@code revision} is ours, and
 * moves with each write of the text. With two counters an operator can pause a task in mid-run without breaking its
 * claim, and the run's last write cannot undo the pause. db-scheduler's own {@code reschedule} allows neither.
 */
public sealed class TaskTable permits KeyedTable {

    public static final String NAME = "punctual_tasks";

    private static final String CLAIMING = "version = version + 1, picked = true, picked_by = ?, last_heartbeat = ?, ";
    private static final String FREEING =
            "execution_time = ?, version = version + 1, picked = false, picked_by = null, last_heartbeat = null, ";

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
            long declaration) {}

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

    final Sql sql;

    /** What the rows have in {@code task_name}. */
    final String cluster;

    private final String table;
    private final String rows;
    private final String free;
    private final @Nullable WriteBatcher batcher;

    public TaskTable(Sql sql, String cluster) {
        this(sql, NAME, cluster);
    }

    TaskTable(Sql sql, String table, String cluster) {
        this.sql = sql;
        this.table = table;
        this.cluster = cluster;
        this.batcher =
                sql.dialect() == Dialect.POSTGRESQL && table.equals(NAME) ? new WriteBatcher(sql, cluster) : null;
        this.rows = "select task_instance, task_data, picked, last_heartbeat, version, revision, declaration from "
                + table + " where task_name = ?";
        this.free = "select task_instance, execution_time, version from " + table
                + " where task_name = ? and picked = false";
    }

    public String name() {
        return table;
    }

    public Optional<Row> read(String task) {
        return select(" and task_instance = ?", task).stream().findFirst();
    }

    public List<Row> readAll() {
        return select("");
    }

    /** Returns the claimed rows whose last heartbeat is no later than the given time. */
    public List<Row> readSilentSince(Instant time) {
        return select(" and picked = true and last_heartbeat <= ?", time);
    }

    /** Returns the unclaimed rows that are due, and the first that is not. */
    public List<Candidate> scan(long now) {
        return scan(now, "");
    }

    /** Takes a clause that limits the rows that are due. */
    List<Candidate> scan(long now, String limit) {
        Instant time = Nanos.toInstant(now).truncatedTo(ChronoUnit.MICROS);
        return sql.query(
                "(" + free + " and execution_time <= ?" + limit + ") union all (" + free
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
            insert(task, content, now, "");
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
        if (seen.claimed() && !release) {
            return update("", List.of(), seen, content, "")
                    ? Optional.of(after(seen, content, true, seen.lastHeartbeat(), seen.version()))
                    : Optional.empty();
        }
        Instant wakeAt = wakeAt(content);
        boolean stored = (seen.claimed() && batcher != null && batcher.free(seen, content, wakeAt))
                || update(FREEING, List.of(wakeAt), seen, content, "");
        return stored ? Optional.of(after(seen, content, false, Nanos.NEVER, seen.version() + 1)) : Optional.empty();
    }

    /**
     * Claims a free row as db-scheduler's pick would, and rewrites it in the same statement, unless it has changed since it
     * was read. The time of a claimed row means nothing, and leaving it alone spares the index.
     */
    public Optional<Row> claim(Row seen, Content content, String replica, long now) {
        Instant time = Nanos.toInstant(now);
        boolean stored = (batcher != null && batcher.claim(seen, content, replica, time))
                || update(CLAIMING, List.of(replica, time), seen, content, " and picked = false");
        return stored ? Optional.of(after(seen, content, true, now, seen.version() + 1)) : Optional.empty();
    }

    /** Renews a claim, and says whether it still holds. After a restore, another's claim can have the same version. */
    public boolean renew(String task, long version, String replica, Instant time) {
        return sql.update(
                        "update " + table
                                + " set last_heartbeat = ? where task_name = ? and task_instance = ? and version = ? and picked_by = ?",
                        time,
                        cluster,
                        task,
                        version,
                        replica)
                > 0;
    }

    /** Returns the rows that the rest of a where clause accepts. */
    List<Row> select(String condition, Object... arguments) {
        return sql.query(rows + condition, this::row, withCluster(arguments));
    }

    Object[] withCluster(Object... arguments) {
        return Stream.concat(Stream.of(cluster), Stream.of(arguments)).toArray();
    }

    /** Returns the columns that each write sets. */
    Map<String, Object> columnsOf(Content content) {
        Map<String, Object> columns = new LinkedHashMap<>();
        columns.put("task_data", content.text().getBytes(StandardCharsets.UTF_8));
        columns.put("declaration", content.declaration());
        return columns;
    }

    int insert(String task, Content content, long now, String onConflict) {
        Map<String, Object> columns = columnsOf(content);
        columns.put("task_name", cluster);
        columns.put("task_instance", task);
        columns.put("execution_time", wakeAt(content));
        columns.put("version", now);
        columns.put("revision", now);
        return sql.update(
                "insert into " + table + " (picked, " + String.join(", ", columns.keySet()) + ") values (false"
                        + ", ?".repeat(columns.size()) + ")" + onConflict,
                columns.values().toArray());
    }

    /** Sets the content after the given assignments, and says whether the row was still as seen. */
    private boolean update(String assignments, List<Object> values, Row seen, Content content, String condition) {
        Map<String, Object> columns = columnsOf(content);
        List<Object> arguments = new ArrayList<>(values);
        arguments.addAll(columns.values());
        arguments.addAll(List.of(cluster, seen.task(), seen.version(), seen.revision()));
        String update = "update " + table + " set " + assignments + String.join(" = ?, ", columns.keySet())
                + " = ?, revision = revision + 1 where task_name = ? and task_instance = ? and version = ? and revision = ?"
                + condition;
        try {
            return sql.update(update, arguments.toArray()) > 0;
        } catch (ConcurrencyFailureException another) {
            // How a lost race shows under an isolation level above "read committed".
            return false;
        }
    }

    private static Row after(Row seen, Content content, boolean claimed, long lastHeartbeat, long version) {
        return new Row(
                seen.task(),
                content.text(),
                claimed,
                lastHeartbeat,
                version,
                seen.revision() + 1,
                content.declaration());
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

    /** Rounds up to what the column holds, so that no row is claimed before its time. "Never" is in the year 2262. */
    private static Instant wakeAt(Content content) {
        return Nanos.toInstant(content.wakeAt()).plusNanos(999).truncatedTo(ChronoUnit.MICROS);
    }
}
