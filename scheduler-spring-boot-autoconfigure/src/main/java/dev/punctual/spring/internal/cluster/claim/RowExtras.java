package dev.punctual.spring.internal.cluster.claim;

import dev.punctual.internal.rules.TaskHistory;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.spring.internal.cluster.store.HistoryTable.Batch;
import java.util.Objects;

/**
 * What the cluster keeps in a row beside the task's state.
 *
 * @param starvedAt when a replica last had the task waiting for a thread, or zero
 * @param history the events that are not yet in the history's table
 */
record RowExtras(long starvedAt, Batch history) {

    /** The first release drops this text when it writes a row. The task does not depend on it, so damage drops it too. */
    static RowExtras of(TaskState task) {
        String[] parts =
                Objects.requireNonNullElse(task.record().attachment, "").split(" ", 3);
        try {
            if (parts.length == 3) {
                TaskHistory.parseIntact(parts[2]);
                return new RowExtras(Long.parseLong(parts[0]), new Batch(Long.parseLong(parts[1]), parts[2]));
            }
        } catch (IllegalArgumentException damaged) {
            // Begins afresh.
        }
        return new RowExtras(0, Batch.emptyAt(task.now().wall()));
    }

    void attachTo(TaskState task) {
        task.record().attachment = starvedAt + " " + history.since() + " " + history.text();
    }
}
