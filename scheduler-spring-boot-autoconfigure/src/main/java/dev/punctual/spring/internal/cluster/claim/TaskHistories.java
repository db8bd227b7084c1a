package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.rules.TaskHistory;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.DatabaseHealth;
import dev.punctual.spring.internal.cluster.store.HistoryTable;
import dev.punctual.spring.internal.cluster.store.HistoryTable.Batch;
import dev.punctual.spring.internal.cluster.store.TaskTable.Row;
import org.springframework.dao.DataAccessException;

/** Moves the events that collect in tasks' rows to the history's table. A failure there holds up no task. */
final class TaskHistories {

    private static final long BUCKET = Nanos.of(TaskHistory.BUCKET);

    private final HistoryTable table;
    private final DatabaseHealth health;

    /** Until when nothing is saved, after a failure. Any thread may write it. */
    private volatile long restUntil;

    TaskHistories(HistoryTable table, DatabaseHealth health) {
        this.table = table;
        this.health = health;
    }

    /** Returns histories that stay whole in their tasks' rows, and so are removed with them. */
    static TaskHistories keptInRows(DatabaseHealth health) {
        TaskHistories histories = new TaskHistories(new HistoryTable(null, ""), health);
        histories.restUntil = Nanos.NEVER;
        return histories;
    }

    HistoryTable table() {
        return table;
    }

    /** Saves the batch that a row holds if it began in an earlier bucket, and returns what is to stay in the row. */
    Batch saveIfDue(Row row, Batch batch, long now) {
        if (batch.isEmpty() || batch.since() / BUCKET >= now / BUCKET || now < restUntil) {
            return batch;
        }
        try {
            return table.save(row.task(), batch, row.revision(), Nanos.toInstant(now)) ? Batch.emptyAt(now) : batch;
        } catch (DataAccessException | IllegalArgumentException failure) {
            restUntil = now + BUCKET;
            health.statementFailed("save the history of task '" + row.task() + "' in punctual_history", failure);
            return batch;
        }
    }
}
