package dev.punctual.spring.internal.cluster.claim;

import static dev.punctual.spring.internal.cluster.claim.Eventually.eventually;
import static dev.punctual.spring.internal.cluster.claim.Eventually.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.internal.rules.LogEntry;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskSnapshot.Run;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class RollingDeployTest {

    @AutoClose
    private final TestCluster cluster = new TestCluster();

    @Test
    void aChangedScheduleHoldsForAllAndClearsARescheduleAndNoFireRunsTwice() {
        Node old = cluster.start("old", "fixed-rate=30ms");
        old.job().steer(TaskAction.reschedule("a test", Schedule.fixedRate(Duration.ofMillis(25))));
        cluster.journal.awaitMore(5);
        cluster.start("new", "fixed-rate=20ms");
        cluster.journal.awaitMore(10);

        assertThat(old.status().schedule()).isEqualTo(Schedule.fixedRate(Duration.ofMillis(20)));
        assertThat(old.status().rescheduled()).isFalse();
        cluster.journal.assertNoFireRanTwiceAndNoneOverlapped();
    }

    @Test
    void anOldReplicaThatRestartsLateWinsOnlyWhileItLives() {
        Node current = cluster.start("new", "fixed-rate=2h");
        Node old = cluster.start("old", "fixed-rate=1h");
        Instant joined = Instant.now();
        // Long enough for the newer replica to have swept with a right to judge.
        until(() -> lastSeen(current).isAfter(joined.plusSeconds(3)));
        assertThat(current.status().schedule()).hasToString("fixed-rate PT1H");

        old.close();
        eventually(() -> assertThat(current.status().schedule()).hasToString("fixed-rate PT2H"));
    }

    @Test
    void aReplicaLeavesAloneTheRowOfATaskThatItDoesNotHave() {
        Node without = cluster.start("without", "fixed-rate=20ms");
        Node with = cluster.start("with", "fixed-rate=20ms", "scheduling.defaults.scope=cluster");
        with.named("added").scheduleAtFixedRate(() -> {}, Duration.ofMillis(20));
        until(() -> with.task("added").snapshot().recentRuns().size() > 2);
        assertThat(with.task("added").snapshot().recentRuns())
                .extracting(Run::replica)
                .containsOnly(with.replica());
        with.close();

        // Older than the 14 days after which db-scheduler deletes what it cannot resolve.
        cluster.jdbc()
                .update(
                        "update punctual_schedules set execution_time = execution_time / 2 where task_instance = 'added'");
        String query = "select version from punctual_schedules where task_instance = 'added'";
        Long version = cluster.jdbc().queryForObject(query, Long.class);
        Instant left = Instant.now();
        until(() -> lastSeen(without).isAfter(left.plusSeconds(2)));

        assertThat(cluster.jdbc().queryForList(query, Long.class)).containsExactly(version);
    }

    private Instant lastSeen(Node node) {
        return cluster
                .jdbc()
                .queryForList("select last_seen from punctual_members where replica = ?", Long.class, node.replica())
                .stream()
                .map(Nanos::toInstant)
                .findFirst()
                .orElse(Instant.EPOCH);
    }

    @Test
    void aNewMaxSilenceIsHeardOfOnceThoughNoFireIsNear() {
        List<String> silent = new CopyOnWriteArrayList<>();
        Node old = cluster.start("old", TestCluster.YEARLY, "scheduling.tasks.report.max-silence=none");
        DatabaseContract.schedules(old).putCron("report", "a", DatabaseContract.YEARLY, "UTC");
        Node added = cluster.start("new", TestCluster.YEARLY, "scheduling.tasks.report.max-silence=none");
        added.engine().onEvent((task, event) -> {
            if (event instanceof LogEntry.Silent) {
                silent.add(task);
            }
        });

        for (String task : List.of("job", "report")) {
            added.task(task)
                    .redeclare(before -> before.with(before.settings().with("maxSilence", Duration.ofSeconds(1))));
        }

        eventually(() -> assertThat(silent).containsExactlyInAnyOrder("job", "report.a"));
    }
}
