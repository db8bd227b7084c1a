package dev.punctual.spring.internal.cluster.claim;

import static dev.punctual.spring.internal.cluster.claim.Eventually.eventually;
import static dev.punctual.spring.internal.cluster.claim.Eventually.until;
import static dev.punctual.spring.internal.cluster.claim.TestCluster.YEARLY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.Run;
import dev.punctual.internal.rules.TaskSnapshot.State;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class SteeringTest {

    @AutoClose
    private final TestCluster cluster = new TestCluster();

    @Test
    void aPauseOnOneReplicaHoldsAllAndOutlivesARestart() {
        Node a = cluster.start("a", "fixed-rate=20ms");
        Node b = cluster.start("b", "fixed-rate=20ms");
        cluster.journal.awaitMore(2);
        b.job().steer(TaskAction.of(TaskAction.Kind.PAUSE, "a test"));
        until(() -> a.status().state() == State.PAUSED);
        a.close();
        b.close();
        int runs = cluster.journal.size();

        Node restarted = cluster.start("c", "fixed-rate=20ms");
        long skipped = restarted.status().fires().skipped();
        until(() -> restarted.status().fires().skipped() > skipped + 10);
        assertThat(cluster.journal.size()).isEqualTo(runs);

        Instant resumed = Instant.now();
        restarted.job().steer(TaskAction.of(TaskAction.Kind.RESUME, "a test"));
        cluster.journal.awaitMore(2);
        assertThat(cluster.journal.entries().get(runs).due()).isAfter(resumed.minusSeconds(1));
    }

    @Test
    void actionsDuringARunKeepItsClaimAndSurviveItsEnd() {
        Hold hold = new Hold();
        Node runner = cluster.start("runner", hold, "fixed-rate=1h");
        hold.awaitEntry();
        Node other = cluster.start("other", "fixed-rate=1h");

        other.job().steer(TaskAction.of(TaskAction.Kind.PAUSE, "a test"));
        other.job().steer(TaskAction.of(TaskAction.Kind.RUN, "a test"));
        until(() -> other.status().running() != null);
        assertThat(other.status().running().replica()).isEqualTo(runner.replica());
        hold.release();

        eventually(() -> assertThat(other.status().recentRuns())
                .extracting(Run::outcome, Run::manual)
                .containsExactly(tuple(Outcome.SUCCESS, false), tuple(Outcome.SUCCESS, true)));
        assertThat(other.status().state()).isEqualTo(State.PAUSED);
        cluster.journal.assertNoFireRanTwiceAndNoneOverlapped();
    }

    @Test
    void aManualRunMovesNoFire() {
        Node node = cluster.start("a", YEARLY);
        Instant next = node.status().nextFire();
        node.job().steer(TaskAction.of(TaskAction.Kind.RUN, "a test"));
        until(() -> !node.status().recentRuns().isEmpty());

        assertThat(node.status().nextFire()).isEqualTo(next);
        assertThat(node.status().manualRuns()).isOne();
        assertThat(node.status().fires().due()).isZero();
    }

    @Test
    void aRescheduleOutlivesARestartUntilAnotherReplicaResetsIt() {
        Node first = cluster.start("first", YEARLY);
        Instant declared = first.status().nextFire();
        first.job().steer(TaskAction.reschedule("a test", Schedule.fixedDelay(Duration.ofMillis(20))));
        first.close();

        Node second = cluster.start("second", YEARLY);
        Node third = cluster.start("third", YEARLY);
        cluster.journal.awaitMore(3);
        assertThat(second.status().rescheduled()).isTrue();

        third.job().steer(TaskAction.of(TaskAction.Kind.RESET, "a test"));
        eventually(() -> assertThat(second.status().nextFire()).isEqualTo(declared));
    }

    @Test
    void aTaskWithNoScheduleRunsByHand() {
        Node node = cluster.start("a");

        assertThat(node.status().state()).isEqualTo(State.DISABLED);
        Replicas.control(node).run("job");
        until(() -> cluster.journal.size() == 1);
    }

    @Test
    void cancellingTakesOutOneReplicaAndTheNameCanBeScheduledAgain() {
        Node node = cluster.start("a", "scheduling.defaults.scope=cluster");
        Hold hold = new Hold();
        ScheduledFuture<?> first = node.named("feed").scheduleAtFixedRate(hold, Duration.ofHours(1));
        hold.awaitEntry();
        assertThat(first.getDelay(TimeUnit.MINUTES)).isBetween(58L, 60L);

        first.cancel(true);
        until(() -> !node.task("feed").snapshot().recentRuns().isEmpty());
        assertThat(hold.wasInterrupted()).isTrue();

        node.named("feed").scheduleAtFixedRate(() -> cluster.journal.record("a", () -> {}), Duration.ofMillis(20));
        cluster.journal.awaitMore(2);
    }
}
