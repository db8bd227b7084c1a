package dev.punctual.spring.internal.cluster.claim;

import static dev.punctual.spring.internal.cluster.claim.Eventually.until;

import dev.punctual.spring.TaskStatus;
import dev.punctual.spring.internal.cluster.store.Sql;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/**
 * Rows that release b1ac12d wrote, each with the status that it gave for the task. To keep a later release's, run
 * {@link #main} in this module's folder under {@code .ci/databases run}, with the name of a new file.
 */
record ReleasedRows(List<Row> rows) {

    record Row(
            String task,
            Instant executionTime,
            @Nullable String pickedBy,
            long version,
            long revision,
            long declaration,
            List<String> lines,
            TaskStatus status) {}

    static ReleasedRows load() throws IOException {
        return ReleasedApplication.JSON.readValue(
                ReleasedRows.class.getResource("rows-b1ac12d.json"), ReleasedRows.class);
    }

    /** Adds the rows to empty tables. A claim was last renewed long ago. */
    void insert(Sql sql) {
        for (Row row : rows) {
            boolean picked = row.pickedBy() != null;
            sql.update(
                    "insert into punctual_tasks (task_name, task_instance, execution_time, picked, picked_by, last_heartbeat, version, revision, declaration, task_data) values ('shop', ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    row.task(),
                    row.executionTime(),
                    picked,
                    row.pickedBy(),
                    picked ? row.executionTime() : null,
                    row.version(),
                    row.revision(),
                    row.declaration(),
                    String.join("\n", row.lines()).getBytes(StandardCharsets.UTF_8));
        }
    }

    public static void main(String[] arguments) throws IOException {
        String url = Server.POSTGRESQL.newSchema();
        try (ReplicaProcess released = ReplicaProcess.released(url)) {
            released.awaitReady();
            released.awaitRuns(3);
            released.order("pause", "quick");
            until(() -> released.status("overrun").recentRuns().size() >= 2);
            released.order("pause", "overrun");
            released.order("run", "rescheduled");
            released.order("reschedule", "rescheduled");
            released.order("hang", "killed");
            until(() -> released.status("killed").state() == TaskStatus.State.RUNNING
                    && released.status("overrun").state() == TaskStatus.State.PAUSED
                    && released.status("rescheduled").recentRuns().size() == 1);
            List<Row> rows = new JdbcTemplate(new DriverManagerDataSource(url))
                    .query(
                            "select * from punctual_tasks order by task_instance",
                            (row, index) -> new Row(
                                    row.getString("task_instance"),
                                    row.getObject("execution_time", OffsetDateTime.class)
                                            .toInstant(),
                                    row.getString("picked_by"),
                                    row.getLong("version"),
                                    row.getLong("revision"),
                                    row.getLong("declaration"),
                                    List.of(new String(row.getBytes("task_data"), StandardCharsets.UTF_8)
                                            .split("\n", -1)),
                                    released.status(row.getString("task_instance"))));
            ReleasedApplication.JSON
                    .writerWithDefaultPrettyPrinter()
                    .writeValue(new File(arguments[0]), new ReleasedRows(rows));
        }
    }
}
