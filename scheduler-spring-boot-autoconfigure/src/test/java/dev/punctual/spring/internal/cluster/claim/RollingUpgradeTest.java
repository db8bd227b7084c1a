package dev.punctual.spring.internal.cluster.claim;

import static dev.punctual.spring.internal.cluster.claim.Eventually.eventually;
import static dev.punctual.spring.internal.cluster.claim.Eventually.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.spring.internal.cluster.store.Sql;
import dev.punctual.spring.internal.cluster.store.Tables;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;
import org.springframework.transaction.support.TransactionTemplate;

/** The steps of the changelog, there and back, with replicas that run the release's own jars. */
@Tag("databases")
class RollingUpgradeTest {

    private static final int MANY = 1_200;

    @Test
    void noFireRunsTwiceAndNoPutIsLostAndTheWayBackWorks() {
        Replicas.together(
                Stream.of(Server.POSTGRESQL, Server.MARIADB).map(server -> () -> thereAndBack(server.newSchema())));
    }

    private static void thereAndBack(String url) {
        upgradeWhileKeysArePutOnBothSides(url);
        goBack(url);
        upgradeAgainAndKillTheMove(url);
    }

    private static void upgradeWhileKeysArePutOnBothSides(String url) {
        List<String> once = new ArrayList<>();
        try (ReplicaProcess old = ReplicaProcess.released(url)) {
            assertThat(old.awaitReady()).contains("/punctual/released/");
            old.order("often", "often");
            Stream.of("paused", "removed", "kept").forEach(key -> old.order("yearly", key));
            try (ReplicaProcess current = ReplicaProcess.current(url)) {
                until(() -> put(old, once) > 5 && !current.ran("quick").isEmpty());
                until(() -> put(once.size() % 2 == 0 ? old : current, once) > 40
                        && current.ran("mail.often").size() > 2);
                current.order("yearly", "young");
                old.order("pause", "mail.paused");
                old.order("remove", "removed");
                old.order("remove", "young");
                put(old, once);
                old.order("close", "-");

                eventually(() -> assertThat(once)
                        .allSatisfy(key -> assertThat(runsOf("mail." + key, old, current))
                                .as(key)
                                .isNotEmpty()));
                until(() -> Stream.of("paused", "removed", "young", "kept")
                        .map(key -> current.order("state", "mail." + key))
                        .toList()
                        .equals(List.of("PAUSED", "GONE", "GONE", "SCHEDULED")));
                current.order("close", "-");
                assertThat(once)
                        .allSatisfy(key -> assertThat(runsOf("mail." + key, old, current))
                                .as(key)
                                .hasSize(1));
                assertEachFireRanOnce(runsOf("quick", old, current), UpgradedApplication.TASK_PERIOD);
                assertEachFireRanOnce(runsOf("mail.often", old, current), UpgradedApplication.KEY_PERIOD);
                assertThat(old.ran("quick")).isNotEmpty();
                assertThat(current.jvm().said(" ERROR ")).isEmpty();
            }
        }
    }

    private static void goBack(String url) {
        new ResourceDatabasePopulator(new ByteArrayResource(sqlInTheChangelog().getBytes(StandardCharsets.UTF_8)))
                .execute(new DriverManagerDataSource(url));
        try (ReplicaProcess old = ReplicaProcess.released(url)) {
            old.awaitReady();
            old.awaitRuns("quick", 2);
            old.awaitRuns("mail.often", 1);
            assertThat(old.order("state", "mail.kept")).isEqualTo("SCHEDULED");
            old.order("many", String.valueOf(MANY));
            old.order("close", "-");
        }
    }

    /** A row that another transaction is inserting holds the move up in the middle of its last batch. */
    private static void upgradeAgainAndKillTheMove(String url) {
        DataSource database = new DriverManagerDataSource(url);
        JdbcTemplate jdbc = new JdbcTemplate(new DriverManagerDataSource(url));
        Sql sql = new Sql(database);
        Tables.open(sql, "punctual_", true);
        sql.connections().close();
        Supplier<Integer> moved = () -> jdbc.queryForObject(
                "select count(*) from punctual_schedules where task_instance like 'mail/many%'", Integer.class);

        new TransactionTemplate(new DataSourceTransactionManager(database)).executeWithoutResult(status -> {
            new JdbcTemplate(database)
                    .update(
                            "insert into punctual_schedules (task_name, task_instance, lane, declaration, trouble, has_old_row, execution_time, picked, version, task_data)"
                                    + " values ('shop', 'mail/many" + (1_000_000 + MANY - 1)
                                    + "', 0, 0, 0, false, 0, false, 0, '')");
            try (ReplicaProcess killed = ReplicaProcess.current(url)) {
                Eventually.within(Duration.ofMinutes(2))
                        .until(() -> moved.get() > MANY - 500 || !killed.jvm().isAlive());
            }
            status.setRollbackOnly();
        });
        assertThat(moved.get()).isBetween(1, MANY - 1);

        try (ReplicaProcess current = ReplicaProcess.current(url)) {
            current.awaitReady();
            until(() -> moved.get() == MANY);
            assertThat(current.order("state", "mail.many" + (1_000_000 + MANY - 1)))
                    .isEqualTo("SCHEDULED");
            assertThat(current.order("state", "mail.paused")).isEqualTo("PAUSED");

            jdbc.execute(
                    "drop table punctual_tasks, punctual_replicas, punctual_format, punctual_history, punctual_keyed_tasks, punctual_keyed_format");
            current.order("once", "after");
            until(() -> !current.ran("mail.after").isEmpty());
        }
    }

    private static int put(ReplicaProcess replica, List<String> keys) {
        keys.add("once" + keys.size());
        replica.order("once", keys.get(keys.size() - 1));
        return keys.size();
    }

    private static List<Instant> runsOf(String task, ReplicaProcess... replicas) {
        return Stream.of(replicas)
                .flatMap(replica -> replica.ran(task).stream())
                .sorted()
                .toList();
    }

    private static void assertEachFireRanOnce(List<Instant> fires, Duration period) {
        assertThat(fires)
                .isEqualTo(Stream.iterate(fires.get(0), fire -> fire.plus(period))
                        .limit(fires.size())
                        .toList());
    }

    private static String sqlInTheChangelog() {
        try {
            return Files.readString(Path.of("../CHANGELOG.md"))
                    .split("```sql", 2)[1]
                    .split("```", 2)[0];
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
