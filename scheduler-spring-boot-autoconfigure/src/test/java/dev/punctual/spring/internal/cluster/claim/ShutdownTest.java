package dev.punctual.spring.internal.cluster.claim;

import static dev.punctual.spring.internal.cluster.claim.Eventually.eventually;
import static dev.punctual.spring.internal.cluster.claim.Eventually.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.Run;
import dev.punctual.spring.internal.cluster.claim.Journal.Entry;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.support.DefaultLifecycleProcessor;

class ShutdownTest {

    @AutoClose
    private final TestCluster cluster = new TestCluster();

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aGracefulShutdownRenewsItsClaimUntilTheRunEnds(boolean awaitTermination) throws Exception {
        Hold hold = new Hold();
        Node node = cluster.start(
                "a",
                hold,
                "fixed-rate=1h",
                "scheduling.shutdown.await-termination=" + awaitTermination,
                "scheduling.shutdown.await-termination-period=30s");
        hold.awaitEntry();
        Instant closing = Instant.now();
        CompletableFuture<Void> closed = CompletableFuture.runAsync(node::close);

        until(() -> lastHeartbeat().isAfter(closing.plusMillis(1500)));
        assertThat(closed).isNotDone();
        hold.release();
        closed.get(30, TimeUnit.SECONDS);

        assertThat(cluster.stored().recentRuns()).extracting(Run::outcome).containsExactly(Outcome.SUCCESS);
        assertThat(lastHeartbeat()).isNull();
    }

    @Test
    void aRunThatShutdownInterruptsReleasesItsClaimAndLeavesNoThread() {
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        Hold hold = new Hold();
        Node node = cluster.start("a", hold, "fixed-rate=1h");
        DefaultLifecycleProcessor lifecycle = node.context().getBean(DefaultLifecycleProcessor.class);
        lifecycle.setTimeoutPerShutdownPhase(50);
        hold.awaitEntry();
        node.close();

        assertThat(cluster.stored().recentRuns()).extracting(Run::outcome).containsExactly(Outcome.CRASHED);
        assertThat(lastHeartbeat()).isNull();
        assertThat(cluster.jdbc().queryForList("select * from punctual_members"))
                .isEmpty();
        eventually(() -> assertThat(Thread.getAllStackTraces().keySet())
                .filteredOn(thread -> thread.getName().startsWith("punctual-cluster"))
                .isSubsetOf(before));
    }

    @ParameterizedTest
    @CsvSource({"rerun, false", "rerun, true", "abandon, false"})
    void aRunThatShutdownInterruptsFollowsOnCrash(String onCrash, boolean swallowsInterrupt) {
        Hold hold = new Hold();
        Runnable body = swallowsInterrupt ? new FutureTask<>(hold, null) : hold;
        Node leaving = cluster.start("leaving", body, "fixed-rate=1h", "on-crash=" + onCrash);
        leaving.context().getBean(DefaultLifecycleProcessor.class).setTimeoutPerShutdownPhase(50);
        hold.awaitEntry();
        Node staying = cluster.start("staying", "fixed-rate=1h", "on-crash=" + onCrash);
        leaving.close();

        List<Outcome> expected =
                onCrash.equals("rerun") ? List.of(Outcome.CRASHED, Outcome.SUCCESS) : List.of(Outcome.CRASHED);
        eventually(() -> assertThat(staying.status().recentRuns())
                .extracting(Run::outcome)
                .isEqualTo(expected));
        assertThat(staying.status().recentRuns().stream().map(Run::due).distinct())
                .hasSize(1);
        assertThat(staying.status().running()).isNull();
        assertThat(staying.status().lastError().message()).endsWith("shut down during the run");
    }

    @Test
    void deployAfterDeployNeverUsesUpTheTriesOfAFire() {
        for (int deploy = 0; deploy < 4; deploy++) {
            Hold hold = new Hold();
            Node leaving = cluster.start("leaving", hold, "fixed-rate=1h");
            leaving.context().getBean(DefaultLifecycleProcessor.class).setTimeoutPerShutdownPhase(10);
            hold.awaitEntry();
            leaving.close();
        }
        Node staying = cluster.start("staying", "fixed-rate=1h");

        until(() -> staying.status().lastSuccess() != null);
        assertThat(staying.status().fires().started()).isOne();
    }

    @Test
    void aStoppedContextClaimsNothingUntilItIsStarted() {
        Node stopped = cluster.start("stopped", "fixed-rate=20ms");
        cluster.journal.awaitMore(1);
        stopped.context().stop();
        int runs = cluster.journal.size();
        Node other = cluster.start("other", "fixed-rate=20ms");
        cluster.journal.awaitMore(10);
        other.close();
        assertThat(cluster.journal.entries().stream().skip(runs))
                .extracting(Entry::replica)
                .containsOnly("other");

        stopped.context().start();
        cluster.journal.awaitMore(2);
    }

    private Instant lastHeartbeat() {
        return TestCluster.instantOf(
                cluster.jdbc().queryForObject("select last_heartbeat from punctual_schedules", Long.class));
    }
}
