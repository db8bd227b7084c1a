package dev.punctual.spring.internal.cluster.claim;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.punctual.spring.TaskStatus;
import dev.punctual.spring.released.TableDumps;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;

/** Rows that release b1ac12d wrote, each with the status that it gave for the task. */
record ReleasedRows(List<Row> rows) {

    record Row(
            String task,
            Instant executionTime,
            String pickedBy,
            long version,
            long revision,
            long declaration,
            List<String> lines,
            TaskStatus status) {}

    static ReleasedRows load() throws IOException {
        return ReleasedApplication.JSON.readValue(
                ReleasedRows.class.getResource("rows-b1ac12d.json"), ReleasedRows.class);
    }

    /** Creates the three tables of that release, which b58d719 left as they were, and adds the rows. */
    void insert(String url) {
        TableDumps tables = new TableDumps(url);
        tables.create(Path.of("src/test/resources/released/b58d719/scripts"), List.of("schema"));
        ObjectNode dump = ReleasedApplication.JSON.createObjectNode();
        for (Row row : rows) {
            JsonNode time = tables.time(row.executionTime().atOffset(ZoneOffset.UTC));
            ObjectNode columns = dump.withArray("punctual_tasks")
                    .addObject()
                    .put("task_name", "shop")
                    .put("task_instance", row.task())
                    .put("picked", row.pickedBy() != null)
                    .put("picked_by", row.pickedBy())
                    .put("version", row.version())
                    .put("revision", row.revision())
                    .put("declaration", row.declaration());
            columns.set("execution_time", time);
            // A claim was last renewed long ago.
            columns.set("last_heartbeat", row.pickedBy() == null ? null : time);
            row.lines().forEach(columns.putArray("task_data")::add);
        }
        tables.load(dump);
    }
}
