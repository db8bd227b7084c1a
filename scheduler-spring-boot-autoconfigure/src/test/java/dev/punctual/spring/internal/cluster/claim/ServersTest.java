package dev.punctual.spring.internal.cluster.claim;

import static dev.punctual.spring.internal.cluster.claim.Eventually.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.Sql;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.context.support.DefaultLifecycleProcessor;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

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
        until(() -> old.job().counts().missed(MissReason.OVERRUN) > 0);

        old.close();
        repeat.awaitEntry();
        Node steering = replicas.start(replicas.pool(url, 3), () -> {}, settings);
        Replicas.control(steering).pause("job");
        steering.job().steer(TaskAction.of(TaskAction.Kind.INTERRUPT, "test"));
        until(() -> current.status().running() == null);
        assertThat(current.status().recentRuns())
                .extracting(TaskSnapshot.Run::outcome)
                .containsExactly(Outcome.CRASHED, Outcome.FAILURE);

        Map<String, Object> backup = jdbc.queryForMap("select task_data, version from punctual_schedules");
        Replicas.control(steering).rescheduleAtFixedRate("job", Duration.ofDays(1));
        until(() -> current.status().rescheduled());
        jdbc.update(
                "update punctual_schedules set task_data = ?, version = ?",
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
    void theDatabasesClockIsReadWhateverItsZone(Server server) {
        Sql sql = new Sql(server.dataSource());
        Instant before = Instant.now().minusMillis(1);

        assertThat(Nanos.toInstant(sql.now())).isBetween(before, Instant.now());

        sql.connections().close();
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
