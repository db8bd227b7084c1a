package dev.punctual.spring.internal.cluster.store;

import dev.punctual.internal.rules.Fires;
import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.TaskTable.Row;
import dev.punctual.spring.internal.keyed.KeyTotals;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the views ask about a method's keys. */
public final class KeyedQueries {

    private static final String OWN_ROWS = " from " + KeyedTable.KEYED + " where task_name = ?";
    private static final String FINDING = " and position(? in lower(task_instance)) > 0";
    private static final int FEW = 3;
    private static final int RECENT = 20;

    private final KeyedTable table;
    private final Sql sql;

    public KeyedQueries(KeyedTable table) {
        this.table = table;
        this.sql = table.sql;
    }

    /** Returns the few rows that stand for all: the most silent, the longest due, the next, the worst and the last to run. */
    public List<Row> notable(long now) {
        Instant time = Nanos.toInstant(now);
        String few = sql.dialect().limit(FEW);
        List<String> names = Stream.of(
                        names(" order by silent_since" + sql.dialect().limit(1)),
                        names(" and execution_time <= ? order by execution_time" + few, time),
                        names(" and execution_time > ? order by execution_time" + few, time),
                        names(" order by trouble_rank, task_instance" + few),
                        names(" and last_run > 0 order by last_run desc"
                                + sql.dialect().limit(RECENT)))
                .flatMap(List::stream)
                .distinct()
                .toList();
        return rows(names);
    }

    /** Reads every row. */
    public KeyTotals totals(long now) {
        String sums = Stream.concat(
                        Stream.of(
                                "fires_started",
                                "fires_skipped",
                                "missed_lower_bound",
                                "manual_runs",
                                "retries",
                                "locked_out"),
                        Stream.of(MissReason.values()).map(KeyedTable::columnOf))
                .map(column -> ", sum(" + column + ") as " + column)
                .collect(Collectors.joining());
        return sql.query(
                        "select count(*) as key_count, count(case when picked = false and execution_time <= ? then 1 end) as waiting"
                                + sums + OWN_ROWS,
                        KeyedQueries::readTotals,
                        Nanos.toInstant(now),
                        table.cluster)
                .get(0);
    }

    /** Counts the keys that the search finds, among those whose names come after the given one. */
    public long count(String search, String after) {
        return sql.query(
                        "select count(*)" + OWN_ROWS + FINDING + " and task_instance > ?",
                        (result, index) -> result.getLong(1),
                        table.cluster,
                        search,
                        after)
                .get(0);
    }

    /**
     * Returns a page of rows.
     *
     * @param silentBefore null unless keys that have been silent since before that time are to come first
     */
    public List<Row> page(String search, boolean worstFirst, @Nullable Long silentBefore, long offset, int limit) {
        String silent = silentBefore == null ? "" : "case when silent_since < " + silentBefore + " then 0 else 1 end, ";
        String order = " order by " + (worstFirst ? silent + "trouble_rank, " : "") + "task_instance";
        String range = sql.dialect() == Dialect.MYSQL
                ? sql.dialect().limit(limit) + " offset " + offset
                : " offset " + offset + " rows" + sql.dialect().limit(limit);
        // The names first, so that the rows before the page are passed over in the index alone.
        return rows(search.isEmpty() ? names(order + range) : names(FINDING + order + range, search));
    }

    private List<String> names(String rest, Object... arguments) {
        return sql.query(
                "select task_instance" + OWN_ROWS + rest,
                (result, index) -> result.getString(1),
                table.withCluster(arguments));
    }

    private List<Row> rows(List<String> names) {
        if (names.isEmpty()) {
            return List.of();
        }
        Map<String, Row> found =
                table
                        .select(" and task_instance in (?" + ", ?".repeat(names.size() - 1) + ")", names.toArray())
                        .stream()
                        .collect(Collectors.toMap(Row::task, row -> row));
        return names.stream().map(found::get).filter(Objects::nonNull).toList();
    }

    private static KeyTotals readTotals(ResultSet result, int index) throws SQLException {
        long started = result.getLong("fires_started");
        long skipped = result.getLong("fires_skipped");
        long waiting = result.getLong("waiting");
        long due = started + skipped + waiting;
        Map<MissReason, Long> missed = new EnumMap<>(MissReason.class);
        for (MissReason reason : MissReason.values()) {
            long count = result.getLong(KeyedTable.columnOf(reason));
            missed.put(reason, count);
            due += count;
        }
        return new KeyTotals(
                result.getLong("key_count"),
                new Fires(due, started, missed, skipped, waiting, result.getLong("missed_lower_bound") > 0),
                result.getLong("manual_runs"),
                result.getLong("retries"),
                result.getLong("locked_out"));
    }
}
