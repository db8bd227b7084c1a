package dev.punctual.spring.internal.cluster.claim;

import static dev.punctual.spring.internal.cluster.claim.Eventually.eventually;
import static dev.punctual.spring.internal.cluster.claim.Eventually.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.internal.rules.FireCounts;
import dev.punctual.internal.rules.HistoryBucket;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskSnapshot.State;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ClusterHistoryTest {

    @AutoClose
    private final TestCluster cluster = new TestCluster();

    @Test
    void theBucketsSumToTheLedgerOnEveryReplicaAndTheLogStaysSmall() {
        List<Node> nodes = Stream.of("a", "b")
                .map(name -> cluster.start(name, "fixed-rate=5ms"))
                .toList();

        cluster.journal.awaitMore(300);
        nodes.get(0).job().steer(TaskAction.pause("test", null, null));
        until(() -> cluster.stored().state() == State.PAUSED);

        FireCounts ledger = cluster.stored().fires();
        for (Node node : nodes) {
            eventually(() -> {
                List<HistoryBucket> buckets = node.job().history().buckets(Duration.ofDays(1), Instant.now());
                assertThat(buckets.stream().mapToLong(HistoryBucket::started).sum())
                        .isEqualTo(ledger.started());
                assertThat(buckets.stream().mapToLong(HistoryBucket::missed).sum())
                        .isEqualTo(ledger.missed());
            });
        }
        assertThat(cluster.jdbc().queryForList("select last_line from punctual_run_log where folded"))
                .hasSize(1);
        assertThat(cluster.text()).hasSizeLessThan(1_000);
    }
}
