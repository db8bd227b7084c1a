package dev.punctual.spring.internal.cluster.claim;

import static dev.punctual.spring.internal.cluster.claim.Eventually.eventually;
import static dev.punctual.spring.internal.cluster.claim.Eventually.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.punctual.internal.rules.FireCounts;
import dev.punctual.internal.rules.LogEntry;
import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.Run;
import dev.punctual.internal.rules.TaskSnapshot.State;
import dev.punctual.spring.internal.cluster.claim.Journal.Entry;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.context.event.ApplicationReadyEvent;

class OnceAFireTest {

    @AutoClose
    private final TestCluster cluster = new TestCluster();

    @Test
    void eachFireOfAShortTaskRunsOnce() {
        List<Node> nodes = Stream.of("a", "b", "c")
                .map(name -> cluster.start(name, "fixed-rate=20ms"))
                .toList();
        cluster.journal.awaitMore(50);
        nodes.forEach(Node::close);

        cluster.journal.assertNoFireRanTwiceAndNoneOverlapped();
        assertThat(cluster.stored().fires().started()).isEqualTo(cluster.journal.size());
    }

    @Test
    void eachEventIsCountedOnOneReplica() {
        Node a = cluster.start("a", "fixed-rate=20ms");
        Node b = cluster.start("b", "fixed-rate=20ms");
        b.job().steer(TaskAction.of(TaskAction.Kind.PAUSE, "a test"));
        until(() -> !cluster.jdbc().queryForObject("select picked from punctual_schedules", Boolean.class));
        b.job().steer(TaskAction.of(TaskAction.Kind.PAUSE, "a test"));
        // A run's end is told just after its row is freed.
        until(() -> Stream.of(a, b).allMatch(node -> node.engine().fleet().runningHere() == 0));
        FireCounts before = cluster.stored().fires();
        List<LogEntry> heard = new CopyOnWriteArrayList<>();
        Stream.of(a, b).forEach(node -> node.engine().onEvent((name, entry) -> heard.add(entry)));
        until(() -> a.status().fires().skipped() > before.skipped());

        a.job().steer(TaskAction.of(TaskAction.Kind.RESUME, "a test"));
        cluster.journal.awaitMore(10);
        b.job().steer(TaskAction.of(TaskAction.Kind.PAUSE, "a test"));
        until(() -> a.status().state() == State.PAUSED && a.status().fires().skipped() > 0);
        a.job().steer(TaskAction.of(TaskAction.Kind.RESUME, "a test"));
        cluster.journal.awaitMore(10);
        b.job().steer(TaskAction.of(TaskAction.Kind.PAUSE, "a test"));

        eventually(() -> {
            assertThat(heard)
                    .filteredOn(LogEntry.Started.class::isInstance)
                    .hasSize(cluster.journal.size() - (int) before.started());
            assertThat(heard)
                    .filteredOn(LogEntry.Ended.class::isInstance)
                    .hasSize(cluster.journal.size() - (int) before.started());
            assertThat(heard.stream()
                            .mapToLong(entry -> entry instanceof LogEntry.Skipped skipped ? skipped.count() : 0)
                            .sum())
                    .isPositive()
                    .isEqualTo(cluster.stored().fires().skipped() - before.skipped());
        });
    }

    @Test
    void aBusyReplicaLeavesTheFireToAFreeOne() {
        Node busy = cluster.start("busy", "fixed-rate=50ms");
        cluster.journal.awaitMore(2);
        Hold blocker = block(busy);
        Node free = cluster.start("free", "fixed-rate=50ms");

        eventually(() ->
                assertThat(busy.status().recentRuns()).extracting(Run::replica).contains(free.replica()));
        blocker.release();
        cluster.journal.assertNoFireRanTwiceAndNoneOverlapped();
    }

    @Test
    void firesLostWhileEveryReplicaIsBusyAreStarvedAndNameTheBlocker() {
        Node node = cluster.start("a", "fixed-rate=50ms", "misfire=fire-once");
        cluster.journal.awaitMore(2);
        Hold blocker = block(node);
        until(() -> node.status().blockedBy().contains("blocker")
                && node.status().fires().missed(MissReason.STARVED) > 0);
        blocker.release();
        cluster.journal.awaitMore(2);

        assertThat(cluster.stored().recentMisses())
                .extracting(TaskSnapshot.Miss::reason, TaskSnapshot.Miss::blockedBy)
                .contains(tuple(MissReason.STARVED, List.of("blocker")));
    }

    @Test
    void aDedicatedThreadRunsTheTaskWhileThePoolIsBusy() {
        Node node = cluster.start("a", "fixed-rate=50ms", "dedicated-thread=true");
        Hold blocker = block(node);
        cluster.journal.awaitMore(3);
        blocker.release();

        cluster.journal.assertNoFireRanTwiceAndNoneOverlapped();
    }

    @Test
    void aRetryKeepsItsFireAndCountsAsPartOfTheRun() {
        AtomicInteger attempts = new AtomicInteger();
        Runnable failsTwice = () -> {
            if (attempts.incrementAndGet() < 3) {
                throw new IllegalStateException("not <b>yet</b>\n~");
            }
        };
        Node node = cluster.start("a", failsTwice, "fixed-rate=1h", "retry.max-attempts=3", "retry.backoff=20ms");
        until(() -> !node.status().recentRuns().isEmpty());

        TaskSnapshot status = node.status();
        Instant due = status.recentRuns().get(0).due();
        assertThat(status.recentRuns())
                .extracting(Run::outcome, Run::attempts)
                .containsExactly(tuple(Outcome.SUCCESS, 3));
        assertThat(status.retries()).isEqualTo(2);
        assertThat(status.lastError().message()).isEqualTo("not <b>yet</b>\n~");
        assertThat(cluster.journal.entries())
                .extracting(Entry::due, Entry::attempt)
                .containsExactly(tuple(due, 1), tuple(due, 2), tuple(due, 3));
    }

    @Test
    void aTimeoutReleasesTheClaim() {
        Node node = cluster.start("a", new Hold(), "fixed-delay=20ms", "timeout=50ms");
        until(() -> node.status().recentRuns().size() >= 2);

        assertThat(node.status().recentRuns()).extracting(Run::outcome).containsOnly(Outcome.TIMEOUT);
    }

    @Test
    void connectionsWithAutoCommitOffWork() {
        try (TestCluster manual = new TestCluster(";AUTOCOMMIT=OFF")) {
            manual.start("a", "fixed-rate=20ms");
            manual.start("b", "fixed-rate=20ms");
            manual.journal.awaitMore(10);

            manual.journal.assertNoFireRanTwiceAndNoneOverlapped();
            assertThat(manual.stored().fires().started()).isGreaterThanOrEqualTo(10);
        }
    }

    @Test
    void clustersWithDifferentNamesShareTheTablesAndNothingElse() {
        Node shop = cluster.start("shop", "fixed-rate=1h");
        Node billing = cluster.start("billing", "fixed-rate=1h", "scheduling.cluster.name=billing");
        until(() -> cluster.journal.size() == 2);
        shop.job().steer(TaskAction.of(TaskAction.Kind.PAUSE, "a test"));

        assertThat(cluster.journal.entries()).extracting(Entry::replica).containsExactlyInAnyOrder("shop", "billing");
        eventually(() -> assertThat(billing.status().state()).isEqualTo(State.SCHEDULED));
    }

    @Test
    void aOneTimeTaskRunsOnceAndEndsItsFutureOnEveryReplica() throws Exception {
        AtomicInteger runs = new AtomicInteger();
        List<? extends ScheduledFuture<?>> futures = Stream.of("a", "b")
                .map(name -> cluster.start(name, "scheduling.defaults.scope=cluster"))
                .map(node -> node.named("once")
                        .schedule(runs::incrementAndGet, Instant.now().plusMillis(300)))
                .toList();
        for (ScheduledFuture<?> future : futures) {
            future.get(30, TimeUnit.SECONDS);
        }

        assertThat(runs).hasValue(1);
    }

    @Test
    void aTaskThatAwaitsReadinessIsNotClaimedBeforeIt() {
        Node starting = cluster.start("starting", "fixed-rate=20ms", "scheduling.start-on=ready");
        Node ready = cluster.start("ready", "fixed-rate=20ms");
        cluster.journal.awaitMore(10);
        ready.close();
        assertThat(cluster.journal.entries()).extracting(Entry::replica).containsOnly("ready");

        starting.context()
                .publishEvent(
                        new ApplicationReadyEvent(new SpringApplication(), null, starting.context(), Duration.ZERO));
        eventually(() ->
                assertThat(cluster.journal.entries()).extracting(Entry::replica).contains("starting"));
    }

    private static Hold block(Node node) {
        Hold blocker = new Hold();
        node.named("blocker").schedule(blocker, Instant.now());
        blocker.awaitEntry();
        return blocker;
    }
}
