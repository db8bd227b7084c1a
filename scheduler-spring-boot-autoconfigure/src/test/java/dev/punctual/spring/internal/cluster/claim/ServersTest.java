package dev.punctual.spring.internal.cluster.claim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.Schema;
import dev.punctual.spring.internal.cluster.store.Sql;
import dev.punctual.spring.internal.cluster.store.TaskTable;
import dev.punctual.spring.internal.cluster.store.TaskTable.Candidate;
import dev.punctual.spring.internal.cluster.store.TaskTable.Content;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Tag("databases")
class ServersTest {

    @Test
    void replicasInProcessesOfTheirOwnKeepThePromisesOnEachServer() {
        List<CompletableFuture<Void>> drills = Stream.of(Server.values())
                .map(server -> CompletableFuture.runAsync(() -> drill(server), body -> new Thread(body).start()))
                .toList();

        Assertions.assertAll(drills.stream().map(drill -> drill::join));
    }

    @ParameterizedTest
    @EnumSource
    void replicasThatStartTogetherMakeTheTablesOnce(Server server) {
        server.dropTables();

        SchemaRace.run(server.dataSource());
    }

    @ParameterizedTest
    @EnumSource
    void timesKeepTheirMicrosecondsAndNamesTheirCase(Server server) {
        server.dropTables();
        Sql sql = new Sql(server.dataSource());
        new Schema(sql).prepare(true);
        TaskTable table = new TaskTable(sql, "shop");
        long due = Nanos.sinceEpoch(Instant.parse("2025-10-26T00:30:00.123456Z"));

        assertThat(table.insert("report", new Content("", due - 1, 0), 1)).isPresent();
        assertThat(table.insert("Report", new Content("", Nanos.NEVER, 0), 1)).isPresent();
        assertThat(table.insert("report", new Content("", due, 0), 1)).isEmpty();
        assertThat(table.scan(due))
                .containsExactlyInAnyOrder(new Candidate("report", due, 1), new Candidate("Report", Nanos.NEVER, 1));

        Instant before = Instant.now().minusMillis(1);
        assertThat(Nanos.toInstant(sql.now())).isBetween(before, Instant.now());
    }

    private static void drill(Server server) {
        try (Drill drill = new Drill(server)) {
            try {
                drill.run();
            } catch (RuntimeException | AssertionError failure) {
                throw new AssertionError("On " + server + ", where the replicas logged:\n" + drill.logs(), failure);
            }
        }
    }
}
