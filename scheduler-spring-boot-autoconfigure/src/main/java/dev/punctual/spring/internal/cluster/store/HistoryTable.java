package dev.punctual.spring.internal.cluster.store;

import dev.punctual.internal.rules.TaskEvent;
import dev.punctual.internal.rules.TaskHistory;
import dev.punctual.internal.time.Nanos;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.dao.DuplicateKeyException;

/**
 * The history of one cluster's tasks. Events collect in the task's own row, as a batch, and are moved here once a minute:
 * the batch is saved first, and then taken off the task's row. That second write can lose a race, so the same batch may
 * be saved again with more in it. The latest batch is therefore kept apart, where it can be replaced.
 *
 * <p>Without the table, the saved batches stay in this replica's memory.
 */
public final class HistoryTable {

    private static final String OWN_ROW = " where cluster_name = ? and task = ?";

    /**
     * The events of a task since a time, which identifies the batch.
     *
     * @param text of a {@link TaskHistory}
     */
    public record Batch(long since, String text) {

        private static final String EMPTY = new TaskHistory().toText();

        public static Batch emptyAt(long since) {
            return new Batch(since, EMPTY);
        }

        public boolean isEmpty() {
            return text.equals(EMPTY);
        }

        public Batch plus(List<TaskEvent> events, long now) {
            // Adding to a new history, rather than to the parsed one, merges the lines that each step appends.
            TaskHistory history = new TaskHistory();
            history.addAll(TaskHistory.parseIntact(text), Nanos.toInstant(now));
            events.forEach(history::add);
            return new Batch(isEmpty() ? Math.max(since, now) : since, history.toText());
        }
    }

    /** What is saved, with the revision of the task's row that the latest batch was read from. */
    private record Saved(long revision, Batch latest, String earlier) {

        Saved with(Batch batch, long batchRevision, Instant now) {
            return new Saved(batchRevision, batch, batch.since() == latest.since() ? earlier : all(now).toText());
        }

        TaskHistory all(Instant now) {
            TaskHistory history = TaskHistory.parse(earlier);
            history.addAll(TaskHistory.parse(latest.text()), now);
            return history;
        }
    }

    private final @Nullable Sql sql;
    private final String cluster;
    private final Map<String, Saved> inMemory = new ConcurrentHashMap<>();

    /** Takes null if the table is missing. */
    public HistoryTable(@Nullable Sql sql, String cluster) {
        this.sql = sql;
        this.cluster = cluster;
    }

    /** Saves a batch that was read from the given revision of the task's row, and says whether it is now here. */
    public boolean save(String task, Batch batch, long revision, Instant now) {
        Saved before = find(task);
        if (before != null && before.revision() >= revision && before.latest().since() >= batch.since()) {
            return true;
        }
        Saved after = before == null ? new Saved(revision, batch, Batch.EMPTY) : before.with(batch, revision, now);
        if (sql == null) {
            return before == null ? inMemory.putIfAbsent(task, after) == null : inMemory.replace(task, before, after);
        }
        List<Object> values = new ArrayList<>(
                List.of(revision, batch.since(), bytes(batch.text()), bytes(after.earlier()), cluster, task));
        try {
            if (before == null) {
                return sql.update(
                                "insert into punctual_history (task_revision, latest_since, latest, earlier, cluster_name, task) values (?, ?, ?, ?, ?, ?)",
                                values.toArray())
                        > 0;
            }
            values.add(before.revision());
            return sql.update(
                            "update punctual_history set task_revision = ?, latest_since = ?, latest = ?, earlier = ?"
                                    + OWN_ROW + " and task_revision = ?",
                            values.toArray())
                    > 0;
        } catch (DuplicateKeyException | ConcurrencyFailureException another) {
            return false;
        }
    }

    /** Returns a task's whole history, given the batch that its row held before this call. */
    public TaskHistory read(String task, Batch open, Instant now) {
        Saved saved = find(task);
        if (saved == null) {
            return TaskHistory.parse(open.text());
        }
        return (saved.latest().since() > open.since() ? saved : saved.with(open, 0, now)).all(now);
    }

    public void delete(String task) {
        if (sql != null) {
            sql.update("delete from punctual_history" + OWN_ROW, cluster, task);
        }
        forget(task);
    }

    /** Drops what this replica holds in memory. */
    public void forget(String task) {
        inMemory.remove(task);
    }

    private @Nullable Saved find(String task) {
        if (sql == null) {
            return inMemory.get(task);
        }
        return sql
                .query(
                        "select task_revision, latest_since, latest, earlier from punctual_history" + OWN_ROW,
                        (result, index) -> new Saved(
                                result.getLong(1),
                                new Batch(result.getLong(2), text(result.getBytes(3))),
                                text(result.getBytes(4))),
                        cluster,
                        task)
                .stream()
                .findFirst()
                .orElse(null);
    }

    private static byte[] bytes(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }

    private static String text(byte[] bytes) {
        return new String(bytes, StandardCharsets.UTF_8);
    }
}
