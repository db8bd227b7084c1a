package dev.punctual.spring.internal.cluster.claim;

import static dev.punctual.spring.internal.cluster.claim.Eventually.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.internal.rules.Fires;
import dev.punctual.internal.rules.HistoryBucket;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskEvent;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.store.HistoryTable;
import dev.punctual.spring.internal.cluster.store.HistoryTable.Batch;
import dev.punctual.spring.internal.cluster.store.Schema;
import dev.punctual.spring.internal.cluster.store.Sql;
import dev.punctual.spring.internal.config.Logged;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

class ClusterHistoryTest {

    private static final Instant NOON = Instant.parse("2026-03-01T12:00:00Z");

    @AutoClose
    private final TestCluster cluster = new TestCluster();

    @AutoClose
    private final Logged log = Logged.fromNow();

    @Test
    void theBucketsSumToTheLedgerOnEveryReplicaAndAreWrittenOnceABucket() {
        Node first = cluster.start("first", "fixed-rate=10ms");
        cluster.journal.awaitMore(10);
        first.close();
        ageTheBatch();
        List<Node> nodes = Stream.of("a", "b")
                .map(name -> cluster.start(name, "fixed-rate=10ms"))
                .toList();
        Set<Long> writes = new HashSet<>();
        int wanted = cluster.journal.size() + 100;
        until(() -> {
            writes.addAll(cluster.jdbc().queryForList("select task_revision from punctual_history", Long.class));
            return cluster.journal.size() > wanted;
        });
        nodes.get(0).job().steer(TaskAction.pause("test", null, null));
        until(() -> cluster.stored().running() == null);

        assertThat(writes)
                .as("the aged batch, and perhaps the turn of a minute, each saved again after a lost race")
                .hasSizeBetween(1, 4);
        for (Node node : nodes) {
            List<HistoryBucket> buckets = node.job().history().buckets(Duration.ofDays(1), Instant.now());
            Fires ledger = cluster.stored().fires();
            assertThat(buckets.stream().mapToLong(HistoryBucket::started).sum()).isEqualTo(ledger.started());
            assertThat(buckets.stream().mapToLong(HistoryBucket::missed).sum()).isEqualTo(ledger.missed());
        }
    }

    @Test
    void withoutItsTableTheTaskRunsAndTheLogHasOneLine() {
        cluster.start("first", TestCluster.YEARLY).close();
        cluster.jdbc().execute("drop table punctual_history");

        Node node = cluster.start("a", "fixed-rate=10ms", "scheduling.cluster.initialize-schema=never");
        cluster.journal.awaitMore(5);

        assertThat(node.job().history().buckets(Duration.ofDays(1), Instant.now()))
                .isNotEmpty();
        assertThat(log.text()).containsOnlyOnce("dev/punctual/cluster/history-h2.sql");
    }

    @Test
    void aBatchCountsOnceHoweverOftenAndLateItIsSaved() {
        assertEachBatchCountsOnce(new HistoryTable(null, "shop"));
        assertEachBatchCountsOnce(table(Replicas.h2(";MODE=Oracle")));
    }

    @Tag("databases")
    @ParameterizedTest
    @EnumSource
    void aBatchCountsOnceOnEachServer(Server server) {
        assertEachBatchCountsOnce(table(server.newSchema()));
    }

    private static void assertEachBatchCountsOnce(HistoryTable table) {
        assertThat(table.save("job", batch(0, 1), 10, NOON)).isTrue();
        assertThat(table.save("job", batch(0, 2), 11, NOON)).isTrue();
        assertThat(skipped(table, batch(0, 3))).isEqualTo(3);
        assertThat(table.save("job", batch(1, 40), 20, NOON)).isTrue();
        assertThat(table.save("job", batch(0, 1), 10, NOON)).isTrue();

        assertThat(skipped(table, batch(2, 500))).isEqualTo(542);
        assertThat(skipped(table, batch(0, 2)))
                .as("read from a row that has since moved on")
                .isEqualTo(42);
    }

    private static HistoryTable table(String url) {
        Sql sql = new Sql(new DriverManagerDataSource(url));
        assertThat(new Schema(sql).prepareHistory(true)).isTrue();
        return new HistoryTable(sql, "shop");
    }

    private static Batch batch(int minute, int skipped) {
        long time = Nanos.sinceEpoch(NOON.plusSeconds(60L * minute));
        return Batch.emptyAt(time).plus(List.of(new TaskEvent.Skipped(time, skipped)), time);
    }

    private static long skipped(HistoryTable table, Batch open) {
        return table.read("job", open, NOON).buckets(Duration.ofDays(1), NOON).stream()
                .mapToLong(HistoryBucket::skipped)
                .sum();
    }

    /** Makes the batch in the row one that began long ago. */
    private void ageTheBatch() {
        String text = cluster.text();
        String aged = text.replaceFirst("(attachment \\d+\\+)\\d+", "$11");
        assertThat(aged).isNotEqualTo(text);
        cluster.overwrite(aged);
    }
}
