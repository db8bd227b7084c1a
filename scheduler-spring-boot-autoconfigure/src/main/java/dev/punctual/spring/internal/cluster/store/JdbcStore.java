package dev.punctual.spring.internal.cluster.store;

import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Change;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Content;
import dev.punctual.spring.internal.cluster.store.ClusterStore.LogPart;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Row;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Stored;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Waiting;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.dao.DuplicateKeyException;

/** One cluster's rows, commands and logs in the database. */
public final class JdbcStore implements ClusterStore {

    /** A free row that is due soon. */
    public record Due(long lane, String instance, long time) {}

    /**
     * What one look at the tables found.
     *
     * @param due numbered by their conditions, in place of a lane
     * @param withCommands the lanes in which commands wait
     * @param pauses the revision of the {@link PauseTable}
     */
    public record Look(List<Due> due, List<Long> withCommands, long pauses) {}

    /** A task's row, without its text. */
    public record Summary(long declaration, long version, boolean hasWakeTime) {}

    private static final String ROW =
            "select task_instance, task_data, picked_by, last_heartbeat, version, 0 as is_command from ";
    private static final String OWN_ROW = " where task_name = ? and task_instance = ? and version = ?";

    private static final String FREED = ", picked = false, picked_by = null, last_heartbeat = null";

    final Sql sql;
    final Tables tables;
    final String cluster;
    private final LongSupplier clock;

    public JdbcStore(Sql sql, Tables tables, String cluster, LongSupplier clock) {
        this.sql = sql;
        this.tables = tables;
        this.cluster = cluster;
        this.clock = clock;
    }

    /** Returns the lane of a method's keys, or for the empty name that of the tasks. */
    public long laneOf(String method) {
        return UUID.nameUUIDFromBytes((cluster + "/" + method).getBytes(StandardCharsets.UTF_8))
                .getLeastSignificantBits();
    }

    /** One statement reads both tables, so a command is seen either waiting or applied. */
    @Override
    public List<Stored> read(long lane, List<String> instances) {
        Map<String, Stored> found = new HashMap<>();
        for (List<String> some : Sql.inBatches(instances.stream().sorted().toList())) {
            // On a table that has grown since its statistics, PostgreSQL would otherwise filter all the cluster's rows.
            String among = " between ? and ? and %s in " + Sql.placeholders(some.size());
            List<String> names = Stream.concat(Stream.of(some.get(0), some.get(some.size() - 1)), some.stream())
                    .toList();
            found.putAll(select(
                    "task_name = ? and task_instance" + among.formatted("task_instance"),
                    "lane = ? and task" + among.formatted("task"),
                    Stream.of(List.of(cluster), names, List.of(lane), names)
                            .flatMap(List::stream)
                            .toArray()));
        }
        return instances.stream()
                .map(instance -> found.getOrDefault(instance, new Stored(instance, null, List.of())))
                .toList();
    }

    /** Reads the rows of all tasks. */
    public Collection<Stored> readTasks() {
        return select(allTasks(), "lane = ?", laneOf("")).values();
    }

    /** Returns the summary of each task's row, by name. */
    public Map<String, Summary> summaries() {
        Map<String, Summary> all = new HashMap<>();
        sql.forEach(
                "select task_instance, declaration, version, execution_time from " + tables.schedules() + " where "
                        + allTasks(),
                result -> all.put(
                        result.getString(1),
                        new Summary(result.getLong(2), result.getLong(3), result.getLong(4) != Nanos.NEVER)));
        return all;
    }

    /** Returns the condition for the rows of a lane that db-scheduler may claim. A command must be applied first. */
    public String claimable(long lane, String condition) {
        return "lane = " + lane + " and picked = false" + condition + " and not exists (select 1 from "
                + tables.commands() + " c where c.lane = " + lane + " and c.task = task_instance)";
    }

    /**
     * Finds in one statement the first rows that come due by a time under each condition, and what else has changed. */
    public Look lookAhead(List<String> conditions, long until, int most, Collection<Long> lanes) {
        StringJoiner query = new StringJoiner(" union all ");
        List<Object> arguments = new ArrayList<>();
        for (int index = 0; index < conditions.size(); index++) {
            query.add("(select " + index + " as place, task_instance, execution_time from " + tables.schedules()
                    + " where " + conditions.get(index) + " and execution_time <= ? order by execution_time"
                    + sql.dialect().limit(most) + ")");
            arguments.add(until);
        }
        for (long lane : lanes) {
            query.add("(select lane, task, " + Nanos.NEVER + " from " + tables.commands() + " where lane = " + lane
                    + " order by task" + sql.dialect().limit(1) + ")");
        }
        query.add("(select -1, '-', revision from " + tables.pauses() + " where cluster_name = ?)");
        arguments.add(cluster);
        List<Due> found = sql.query(
                query.toString(),
                (result, index) -> new Due(result.getLong(1), result.getString(2), result.getLong(3)),
                arguments.toArray());
        return new Look(
                found.stream()
                        .filter(row -> row.time() != Nanos.NEVER && row.lane() >= 0)
                        .toList(),
                found.stream()
                        .filter(row -> row.time() == Nanos.NEVER)
                        .map(Due::lane)
                        .toList(),
                found.stream()
                        .filter(row -> row.time() != Nanos.NEVER && row.lane() < 0)
                        .mapToLong(Due::time)
                        .sum());
    }

    /** Returns some keys of a lane that finished before the time. */
    public List<String> finishedBefore(long lane, long time) {
        return sql.query(
                "select task_instance from " + tables.schedules() + " where lane = " + lane
                        + " and picked = false and last_success < 0 and last_success > ?"
                        + sql.dialect().limit(500),
                (result, index) -> result.getString(1),
                -time);
    }

    /** Returns the name of another cluster in these tables, if this one has no row in them. */
    public Optional<String> otherClusterIfNew() {
        String first = "select task_name from " + tables.schedules();
        boolean isNew = sql.query(
                        first + " where task_name = ?" + sql.dialect().limit(1), (result, index) -> index, cluster)
                .isEmpty();
        return isNew
                ? sql.query(first + sql.dialect().limit(1), (result, index) -> result.getString(1)).stream()
                        .filter(name -> !name.equals(cluster))
                        .findFirst()
                : Optional.empty();
    }

    /** Returns some of the instances after the given one for which commands wait, in order. */
    public List<String> withCommands(long lane, String after) {
        return sql.query(
                "select distinct task from " + tables.commands() + " where lane = ? and task > ? order by task"
                        + sql.dialect().limit(500),
                (result, index) -> result.getString(1),
                lane,
                after);
    }

    @Override
    public void addCommand(long lane, String instance, String command) {
        addCommands(sql, List.<@Nullable Object[]>of(new Object[] {lane, instance, command}));
    }

    /** Inserts rows of a lane, an instance and a command. */
    public void addCommands(Sql through, List<@Nullable Object[]> commands) {
        through.insertAll("insert into " + tables.commands() + " (lane, task, command)", commands);
    }

    @Override
    public boolean commit(long lane, List<Change> changes) {
        return commit(lane, changes, null);
    }

    /** Is {@link #commit(long, List)}, with a step on the tables of format 1 that decides too, and is part of it. */
    public boolean commit(long lane, List<Change> changes, @Nullable Predicate<Sql> onOldTables) {
        return atomically(
                changes,
                onOldTables != null,
                within -> (onOldTables == null || onOldTables.test(within))
                        && write(within, lane, changes, onOldTables != null));
    }

    @Override
    public boolean release(List<Change> changes) {
        return atomically(changes, false, within -> rewrite(within, changes, true));
    }

    /** Makes the changes with the given statements, and says whether all was as it had been seen. */
    public boolean write(Sql within, long lane, List<Change> changes, boolean haveOldRows) {
        List<Long> applied = changes.stream()
                .flatMap(change -> change.seen().commands().stream())
                .map(Waiting::id)
                .sorted()
                .toList();
        for (List<Long> ids : Sql.inBatches(applied)) {
            if (within.update(
                            "delete from " + tables.commands() + " where id in " + Sql.placeholders(ids.size()),
                            ids.toArray())
                    < ids.size()) {
                return false;
            }
        }
        List<@Nullable Object[]> added = new ArrayList<>();
        for (Change change : changes) {
            Row row = change.seen().row();
            Content content = change.content();
            if (row == null && content != null) {
                // The version starts at the time, so that a claim on a deleted row does not fit its successor.
                added.add(new Object[] {
                    cluster,
                    change.seen().instance(),
                    lane,
                    content.declaration(),
                    content.trouble(),
                    haveOldRows,
                    content.wakeAt(),
                    false,
                    content.silentSince(),
                    lastFailureOf(content),
                    clock.getAsLong(),
                    content.data()
                });
            } else if (row != null
                    && content == null
                    && within.update(
                                    "delete from " + tables.schedules() + OWN_ROW,
                                    cluster,
                                    row.instance(),
                                    row.version())
                            == 0) {
                return false;
            }
            if (change.droppedLog() != 0) {
                within.update("delete from " + tables.runLog() + " where log_id = ?", change.droppedLog());
            }
        }
        within.insertAll(
                "insert into " + tables.schedules()
                        + " (task_name, task_instance, lane, declaration, trouble, has_old_row, execution_time, picked, last_success, last_failure, version, task_data)",
                added);
        return rewrite(within, changes, false);
    }

    @Override
    public void releaseUnchanged(Row claimed, long wakeAt) {
        sql.update(
                "update " + tables.schedules() + " set execution_time = ?, version = version + 1" + FREED + OWN_ROW,
                wakeAt,
                cluster,
                claimed.instance(),
                claimed.version());
    }

    @Override
    public List<LogPart> log(long id, Covered covered) {
        String latestFold = "coalesce((select max(last_line) from " + tables.runLog() + " where log_id = " + id
                + " and folded = true), 0)";
        String isRecent = "(last_line >= " + latestFold + ")";
        return sql.query(
                "select last_line, folded, "
                        + (covered == Covered.ALL_BUT_TEXT
                                ? "case when " + isRecent + " then log_text else '' end"
                                : "log_text")
                        + ", successes, other_runs, stored_at from " + tables.runLog() + " where log_id = ?"
                        + (covered == Covered.NOTHING ? " and " + isRecent : "") + " order by last_line",
                (result, index) -> new LogPart(
                        id,
                        result.getLong(1),
                        result.getBoolean(2),
                        result.getString(3),
                        result.getInt(4),
                        result.getInt(5),
                        result.getLong(6)),
                id);
    }

    @Override
    public void fold(LogPart folded, List<Long> dropped) {
        addToLog(sql, List.of(folded));
        // No line has the number zero, which keeps the list from being empty.
        for (List<Long> lines : Sql.inBatches(dropped.isEmpty() ? List.of(0L) : dropped)) {
            sql.update(
                    "delete from " + tables.runLog()
                            + " where log_id = ? and last_line <= ? and ((folded = true and last_line < ?) or (folded = false and last_line in "
                            + Sql.placeholders(lines.size()) + "))",
                    Stream.concat(Stream.of(folded.id(), folded.lastLine(), folded.lastLine()), lines.stream())
                            .toArray());
        }
    }

    private boolean atomically(List<Change> changes, boolean hasOtherSteps, Predicate<Sql> steps) {
        Change first = changes.get(0);
        boolean isOneStatement = changes.size() == 1
                && !hasOtherSteps
                && first.seen().commands().isEmpty()
                && first.droppedLog() == 0
                && (first.content() == null || first.content().logPart() == null);
        try {
            return isOneStatement ? steps.test(sql) : sql.inTransaction(steps);
        } catch (DuplicateKeyException | ConcurrencyFailureException another) {
            return false;
        }
    }

    /** Writes the rows that are there and stay, and adds to the logs. A version moves unless a claim goes on. */
    private boolean rewrite(Sql within, List<Change> changes, boolean endsClaims) {
        List<@Nullable Object[]> rows = new ArrayList<>();
        List<LogPart> parts = new ArrayList<>();
        for (Change change : changes) {
            Row row = change.seen().row();
            Content content = change.content();
            if (row != null && content != null) {
                long version = row.version() + (row.isClaimed() && !endsClaims ? 0 : 1);
                rows.add(new Object[] {
                    content.data(),
                    content.wakeAt(),
                    content.silentSince(),
                    lastFailureOf(content),
                    content.trouble(),
                    content.declaration(),
                    version,
                    cluster,
                    row.instance(),
                    row.version()
                });
            }
            if (content != null && content.logPart() != null) {
                parts.add(content.logPart());
            }
        }
        String update = "update " + tables.schedules()
                + " set task_data = ?, execution_time = ?, last_success = ?, last_failure = ?, trouble = ?, declaration = ?, version = ?"
                + (endsClaims ? FREED : "") + OWN_ROW;
        if (!within.updateEach(update, rows)) {
            return false;
        }
        addToLog(within, parts);
        return true;
    }

    /** A null takes no room in the row, and none in its index on PostgreSQL. */
    private static @Nullable Long lastFailureOf(Content content) {
        return content.troubledUntil() == 0 ? null : content.troubledUntil();
    }

    /** A part can be there already if two replicas fold at once, or if a backup of the rows alone was restored. */
    private void addToLog(Sql within, List<LogPart> parts) {
        within.insertAbsent(
                "insert into " + tables.runLog()
                        + " (log_id, last_line, folded, log_text, successes, other_runs, stored_at)",
                parts.stream()
                        .<@Nullable Object[]>map(part -> new Object[] {
                            part.id(),
                            part.lastLine(),
                            part.folded(),
                            part.text(),
                            part.successes(),
                            part.others(),
                            part.time()
                        })
                        .toList());
    }

    /** Each half of the condition has its index. */
    private String allTasks() {
        return "((picked = false and lane = " + laneOf("") + ") or (last_heartbeat is not null and lane = " + laneOf("")
                + "))";
    }

    private Map<String, Stored> select(String ofRows, String ofCommands, Object... arguments) {
        Map<String, Row> rows = new HashMap<>();
        Map<String, List<Waiting>> commands = new HashMap<>();
        sql.forEach(
                ROW + tables.schedules() + " where " + ofRows + " union all select task, command, null, 0, id, 1 from "
                        + tables.commands() + " where " + ofCommands,
                result -> {
                    String instance = result.getString(1);
                    if (result.getInt(6) == 0) {
                        rows.put(
                                instance,
                                new Row(
                                        instance,
                                        result.getString(2),
                                        result.getString(3),
                                        result.getLong(4),
                                        result.getLong(5)));
                    } else {
                        commands.computeIfAbsent(instance, first -> new ArrayList<>())
                                .add(new Waiting(result.getLong(5), result.getString(2)));
                    }
                },
                arguments);
        commands.values().forEach(waiting -> waiting.sort(Comparator.comparingLong(Waiting::id)));
        return Stream.concat(rows.keySet().stream(), commands.keySet().stream())
                .distinct()
                .collect(Collectors.toMap(
                        instance -> instance,
                        instance ->
                                new Stored(instance, rows.get(instance), commands.getOrDefault(instance, List.of()))));
    }
}
