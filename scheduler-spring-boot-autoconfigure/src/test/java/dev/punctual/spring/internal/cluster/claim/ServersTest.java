package dev.punctual.spring.internal.cluster.claim;

import static dev.punctual.spring.internal.cluster.claim.Eventually.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.Schema;
import dev.punctual.spring.internal.cluster.store.Sql;
import dev.punctual.spring.internal.cluster.store.TaskTable;
import dev.punctual.spring.internal.cluster.store.TaskTable.Candidate;
import dev.punctual.spring.internal.cluster.store.TaskTable.Content;
import dev.punctual.spring.internal.cluster.store.TaskTable.Row;
import java.sql.Connection;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.context.support.DefaultLifecycleProcessor;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

@Tag("databases")
class ServersTest {

    @Test
    void replicasInProcessesOfTheirOwnKeepThePromisesOnEachServer() {
        Replicas.together(Stream.of(Server.values()).map(server -> () -> drill(server)));
    }

    @Test
    void aHungRunIsCountedInterruptedAndCutOffAndARestoreIsFollowedOnEachServer() {
        Replicas.together(Stream.of(Server.values()).map(server -> () -> {
            try (Replicas replicas = new Replicas()) {
                hangDeployAndRestore(replicas, server.newSchema());
            } catch (Exception failure) {
                throw new AssertionError("On " + server, failure);
            }
        }));
    }

    private static void hangDeployAndRestore(Replicas replicas, String url) {
        String[] settings = {"scheduling.tasks.job.fixed-rate=200ms", "scheduling.tasks.job.misfire=drop"};
        JdbcTemplate jdbc = new JdbcTemplate(new DriverManagerDataSource(url));
        Node old = replicas.start(replicas.pool(url, 3), new Hold(), settings);
        old.context().getBean(DefaultLifecycleProcessor.class).setTimeoutPerShutdownPhase(50);
        until(() -> old.status().running() != null);
        Hold repeat = new Hold();
        Node current = replicas.start(replicas.pool(url, 3), repeat, settings);
        until(() -> old.job().counts().fires().missed(MissReason.OVERRUN) > 0);

        old.close();
        repeat.awaitEntry();
        Node steering = replicas.start(replicas.pool(url, 3), () -> {}, settings);
        Replicas.control(steering).pause("job");
        steering.job().steer(TaskAction.of(TaskAction.Kind.INTERRUPT, "test"));
        until(() -> current.status().running() == null);
        assertThat(current.status().recentRuns())
                .extracting(TaskSnapshot.Run::outcome)
                .containsExactly(Outcome.CRASHED, Outcome.FAILURE);

        Map<String, Object> backup = jdbc.queryForMap("select task_data, version, revision from punctual_tasks");
        Replicas.control(steering).rescheduleAtFixedRate("job", Duration.ofDays(1));
        until(() -> current.status().rescheduled());
        jdbc.update(
                "update punctual_tasks set task_data = ?, version = ?, revision = ?",
                backup.values().toArray());
        until(() -> !current.status().rescheduled() && !steering.status().rescheduled());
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

    @ParameterizedTest
    @EnumSource
    void ofReplicasThatClaimManyRowsAtOnceEachRowGoesToOneAndALockedRowHoldsUpNoOther(Server server) throws Exception {
        DataSource database = new DriverManagerDataSource(server.newSchema());
        Sql sql = new Sql(database);
        new Schema(sql).prepare(true);
        List<TaskTable> replicas = List.of(new TaskTable(sql, "shop"), new TaskTable(sql, "shop"));
        TaskTable table = replicas.get(0);
        List<Row> rows = IntStream.range(0, 10)
                .mapToObj(index -> table.insert("{\"a\", " + index, new Content("free", 0, 0), 1)
                        .orElseThrow())
                .toList();
        Row locked = table.insert("locked", new Content("free", 0, 0), 1).orElseThrow();
        Queue<Row> won = new ConcurrentLinkedQueue<>();

        CompletableFuture<Optional<Row>> waiting;
        try (Connection lock = database.getConnection()) {
            lock.setAutoCommit(false);
            new JdbcTemplate(new SingleConnectionDataSource(lock, true))
                    .update(
                            "update punctual_tasks set revision = revision where task_name = 'shop' and task_instance = 'locked'");
            waiting = CompletableFuture.supplyAsync(
                    () -> table.claim(locked, new Content("held", 0, 0), "web", Nanos.SECOND));
            Replicas.together(rows.stream()
                    .flatMap(row -> replicas.stream()
                            .map(replica -> () -> replica.claim(
                                            row, new Content("held " + row.task(), 0, 7), "web", Nanos.SECOND)
                                    .ifPresent(won::add))));
            assertThat(waiting).isNotDone();
            lock.rollback();
        }

        assertThat(waiting.get()).isEqualTo(table.read("locked"));
        assertThat(won)
                .containsExactlyInAnyOrderElementsOf(rows.stream()
                        .map(row -> table.read(row.task()).orElseThrow())
                        .toList())
                .allMatch(Row::claimed);
        Replicas.together(won.stream()
                .map(row -> () -> assertThat(table.write(row, new Content("done", Nanos.SECOND, 7), true))
                        .isPresent()
                        .isEqualTo(table.read(row.task()))));
        assertThat(table.scan(Nanos.SECOND)).hasSize(rows.size());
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
