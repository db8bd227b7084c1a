package dev.punctual.spring.internal.cluster.claim;

import static dev.punctual.spring.internal.cluster.claim.Eventually.eventually;
import static dev.punctual.spring.internal.cluster.claim.Eventually.until;
import static dev.punctual.spring.internal.cluster.claim.TestCluster.YEARLY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.tuple;

import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.Run;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.actuator.Overview;
import dev.punctual.spring.internal.actuator.SchedulingEndpoint;
import dev.punctual.spring.internal.config.Logged;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@ExtendWith(OutputCaptureExtension.class)
class RecoveryTest {

    @AutoClose
    private final TestCluster cluster = new TestCluster();

    @AutoClose
    private final Logged log = Logged.fromNow();

    @Test
    void aReplicaCutOffPastTheLimitInterruptsItsRunAndAnotherRepeatsTheFire() {
        Hold hold = new Hold();
        Node lost = cluster.start("lost", hold, "fixed-rate=1h");
        hold.awaitEntry();
        String lostName = lost.replica();
        Node successor = cluster.start("successor", "fixed-rate=1h");
        cluster.link(lost).cut();
        until(() -> successor.status().recentRuns().size() == 2 && hold.wasInterrupted());

        Instant due = cluster.journal.entries().get(0).due();
        assertThat(successor.status().recentRuns())
                .extracting(Run::outcome, Run::replica, Run::due)
                .containsExactly(
                        tuple(Outcome.CRASHED, lostName, due), tuple(Outcome.SUCCESS, successor.replica(), due));
        assertThat(successor.status().fires().started()).isOne();
        assertThat(log.text())
                .containsOnlyOnce("Task 'job' crashed")
                .containsOnlyOnce("Task 'job' is being interrupted");
    }

    @Test
    void aClaimThatDiedBeforeAnyFireWasDueIsFreedWithNoCrash() {
        cluster.start("gone", "fixed-rate=50ms").close();
        cluster.jdbc()
                .update(
                        "update punctual_schedules set picked = true, picked_by = 'gone', last_heartbeat = ?",
                        Nanos.sinceEpoch(Instant.now().minusSeconds(60)));

        Node node = cluster.start("successor", "fixed-rate=50ms");

        cluster.journal.awaitMore(2);
        assertThat(node.status().recentRuns()).extracting(Run::outcome).containsOnly(Outcome.SUCCESS);
        assertThat(node.status().fires().missed())
                .isPositive()
                .isEqualTo(node.status().fires().missed(MissReason.DOWNTIME));
    }

    @Test
    void aDeletedRowComesBackWithAWarningAndItsRunIsInterrupted() {
        Hold hold = new Hold();
        cluster.start("a", hold, "fixed-rate=1h");
        hold.awaitEntry();
        cluster.jdbc().update("delete from punctual_schedules");
        until(hold::wasInterrupted);
        hold.release();

        eventually(() -> assertThat(log.text()).containsOnlyOnce("The row of task 'job' was deleted"));
        until(() -> cluster.stored().recentRuns().size() == 1);
    }

    @Test
    void aRestartKeepsTheStoredNextFire() {
        Node first = cluster.start("first", "fixed-rate=1h", "initial-delay=30m");
        Instant next = first.status().nextFire();
        first.close();

        assertThat(cluster.start("second", "fixed-rate=1h", "initial-delay=30m")
                        .status()
                        .nextFire())
                .isEqualTo(next);
    }

    @Test
    void afterTotalDowntimeTheLostFiresAreCountedAndNotCaughtUp() {
        Node first = cluster.start("first", "fixed-rate=50ms");
        cluster.journal.awaitMore(1);
        first.close();
        Instant closed = Instant.now();
        until(() -> Instant.now().isAfter(closed.plusMillis(600)));

        Node second = cluster.start("second", "fixed-rate=50ms");
        cluster.journal.awaitMore(2);

        assertThat(second.status().fires().missed(MissReason.DOWNTIME)).isGreaterThanOrEqualTo(10);
        assertThat(cluster.journal.entries())
                .filteredOn(run -> run.replica().equals("second"))
                .allMatch(run -> run.due().isAfter(closed.plusMillis(500)));
    }

    @Test
    void theListingShowsCronFiresThatAnotherReplicaCounted() {
        Node first = cluster.start("first", "cron=* * * * * *");
        first.close();
        Instant closed = Instant.now();
        until(() -> Instant.now().isAfter(closed.plusSeconds(2)));
        Node second = cluster.start("second", "cron=* * * * * *");
        second.job().steer(TaskAction.of(TaskAction.Kind.PAUSE, "a test"));
        long missed = second.status().fires().missed();

        Node third = cluster.start("third", "cron=* * * * * *", "management.endpoints.web.exposure.include=scheduling");
        Overview listing = third.context().getBean(SchedulingEndpoint.class).tasks(null, null, null, null);

        assertThat(listing.cronMissed()).isPositive().isEqualTo(missed);
        assertThat(third.engine().cronMissed()).isZero();
    }

    @Test
    void anOutageIsLoggedOnceAndARunThatEndedInItIsNotRepeated(CapturedOutput dbScheduler) {
        Hold hold = new Hold();
        Node node = cluster.start("a", hold, "fixed-rate=1h");
        hold.awaitEntry();
        Link link = cluster.link(node);
        link.cut();
        until(() -> log.text().contains("Cluster tasks wait for the database"));
        hold.release();
        int uses = link.uses();
        until(() -> link.uses() > uses + 6);

        assertThat(node.health())
                .containsEntry("database", "down")
                .containsEntry("error", "java.sql.SQLException: Connection refused");
        assertThat(node.status().name()).isEqualTo("job");
        assertThatIllegalStateException()
                .isThrownBy(() -> node.job().steer(TaskAction.of(TaskAction.Kind.PAUSE, "a test")))
                .withMessage("Cannot pause task 'job': the database is down");

        link.mend();
        eventually(() -> assertThat(log.text()).contains("The database is back"));
        eventually(() ->
                assertThat(node.status().recentRuns()).extracting(Run::outcome).containsExactly(Outcome.SUCCESS));
        assertThat(node.health()).containsEntry("database", "up");
        assertThat(log.text()).containsOnlyOnce("Cluster tasks wait for the database");
        assertThat(dbScheduler).doesNotContain("ERROR");
    }

    @Test
    void aDatabaseThatHangsHoldsUpNeitherTheOnlyWorkerNorAView() {
        Node node = cluster.start("a", "fixed-rate=20ms");
        AtomicInteger nodeRuns = new AtomicInteger();
        node.named("local").scheduleWithFixedDelay(nodeRuns::incrementAndGet, Duration.ofMillis(20));
        until(() -> node.status().fires().started() > 1);

        cluster.link(node).hang();
        until(() -> "down".equals(node.health().get("database")));

        int before = nodeRuns.get();
        until(() -> nodeRuns.get() > before + 5);
        assertThat(node.status().fires().started()).isPositive();

        cluster.link(node).mend();
        cluster.journal.awaitMore(3);
        cluster.journal.assertNoFireRanTwiceAndNoneOverlapped();
    }

    @Test
    void aDatabaseTooSlowForAWorkerToWaitForStillRunsEachFire() {
        Node node = cluster.start("a", YEARLY);
        cluster.link(node).slowDown(Duration.ofMillis(100));
        node.job().steer(TaskAction.reschedule("a test", Schedule.fixedDelay(Duration.ofMillis(1))));
        cluster.journal.awaitMore(2);

        cluster.journal.assertNoFireRanTwiceAndNoneOverlapped();
    }

    @Test
    void aRowThatANewerReleaseRewroteIsLeftAsItIs() {
        Node node = cluster.start("a", YEARLY);
        String newer = cluster.text().replace("state 2", "state 3");
        cluster.overwrite(newer);

        eventually(
                () -> assertThat(log.text()).contains("Task 'job' cannot run on this replica: its row is in format 3"));
        until(() -> !cluster.jdbc().queryForObject("select picked from punctual_schedules", Boolean.class));
        assertThat(cluster.text()).isEqualTo(newer);
        assertThat(node.status().name()).isEqualTo("job");
    }
}
