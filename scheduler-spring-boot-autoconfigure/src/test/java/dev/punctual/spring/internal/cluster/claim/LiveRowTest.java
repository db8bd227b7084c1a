package dev.punctual.spring.internal.cluster.claim;

import static dev.punctual.spring.internal.cluster.claim.Eventually.eventually;
import static dev.punctual.spring.internal.cluster.claim.Eventually.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.punctual.internal.engine.ManagedTask;
import dev.punctual.internal.rules.LogEntry;
import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskAction.Kind;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.spring.TaskFindings;
import dev.punctual.spring.internal.config.Logged;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What reaches the row, and the other replicas, while the trouble lasts. */
class LiveRowTest {

    private static final String[] PER_SECOND = {"cron=* * * * * *", "zone=UTC", "grace=100ms", "max-silence=1s"};

    @AutoClose
    private final TestCluster cluster = new TestCluster();

    @AutoClose
    private final Logged log = Logged.fromNow();

    private final Hold hold = new Hold();

    @AfterEach
    void letTheRunEnd() {
        hold.release();
    }

    @Test
    void missesBehindAHungRunRiseOnOneReplicaAndAnInterruptFromAnotherEndsIt() {
        List<LogEntry> heard = new CopyOnWriteArrayList<>();
        Node hung = cluster.start("hung", hold, PER_SECOND);
        hung.engine().onEvent((name, event) -> heard.add(event));
        hold.awaitEntry();
        Node idle = cluster.start("idle", PER_SECOND);
        idle.engine().onEvent((name, event) -> heard.add(event));

        until(() -> hung.job().counts().missed(MissReason.OVERRUN) >= 2);
        assertThat(missedOn(idle)).isZero();
        assertThat(heard).filteredOn(LogEntry.Silent.class::isInstance).hasSize(1);

        idle.job().steer(TaskAction.pause("test", null, null));
        idle.job().steer(TaskAction.of(Kind.INTERRUPT, "test"));
        eventually(() -> assertThat(idle.status().recentRuns())
                .extracting(TaskSnapshot.Run::outcome)
                .containsExactly(Outcome.FAILURE));
        assertThat(hold.wasInterrupted()).isTrue();
        eventually(() -> assertThat(missedOn(hung) + missedOn(idle))
                .isEqualTo(cluster.stored().fires().missed()));
    }

    @Test
    void aTaskThatStarvesIsCountedLiveAndAReplicaThatJoinsCallsItNoDowntime() {
        Node busy = cluster.start("busy", "fixed-rate=100ms", "misfire=drop", "grace=500ms");
        cluster.journal.awaitMore(1);
        long downtime = busy.status().fires().missed(MissReason.DOWNTIME);
        busy.named("report").schedule(hold, Instant.now());
        until(() -> busy.job().counts().missed(MissReason.STARVED) > 0);

        Node joining = cluster.start("joining", "fixed-rate=100ms", "misfire=drop", "grace=500ms");
        cluster.journal.awaitMore(2);

        assertThat(joining.status().fires().missed(MissReason.DOWNTIME)).isEqualTo(downtime);
        assertThat(joining.status().recentMisses())
                .anySatisfy(miss -> assertThat(miss.blockedBy()).contains("report"));
    }

    @Test
    void aTaskThatFallsSilentBetweenItsFiresIsHeardOfOnce() {
        List<LogEntry> heard = new CopyOnWriteArrayList<>();
        Stream.of("a", "b")
                .forEach(name -> cluster.start(name, TestCluster.YEARLY, "max-silence=2s")
                        .engine()
                        .onEvent((task, event) -> heard.add(event)));

        eventually(() -> assertThat(heard).singleElement().isInstanceOf(LogEntry.Silent.class));
    }

    @Test
    void aRestoredBackupIsFollowedWithOneWarning() {
        Node node = cluster.start("a", TestCluster.YEARLY);
        cluster.jdbc().execute("create table backup as select * from punctual_schedules");
        node.job().steer(TaskAction.of(Kind.RUN, "test"));
        until(() -> node.status().recentRuns().size() == 1);
        node.job().steer(TaskAction.pause("test", null, null));

        cluster.jdbc().update("merge into punctual_schedules key (task_name, task_instance) select * from backup");

        eventually(() -> assertThat(log.text()).containsOnlyOnce("as when a backup is restored"));
        until(() -> node.status().recentRuns().isEmpty());
        assertThat(node.status().state()).isEqualTo(TaskSnapshot.State.SCHEDULED);
        node.job().steer(TaskAction.of(Kind.RUN, "test"));
        until(() -> node.status().recentRuns().size() == 1);
        assertThat(log.text()).containsOnlyOnce("as when a backup is restored");
    }

    @Test
    void replicasThatRaceForARowSeeNoRestore() {
        List<Node> nodes = Stream.of("a", "b", "c")
                .map(name -> cluster.start(name, "fixed-rate=5ms"))
                .toList();

        until(() -> nodes.stream().allMatch(node -> node.status().fires().started() > 200));

        assertThat(log.text()).doesNotContain("backup");
    }

    @Test
    void aFireThatKillsReplicaAfterReplicaIsGivenUpLoudly() {
        Node node = cluster.start(
                "a",
                () -> {
                    // What an operator, or a successor, does to the claim of a replica that has died.

                    until(() -> cluster.text().matches("(?s).*\nopen \\S+ \\S+ 0 \\S+ 1 .*"));
                    cluster.jdbc()
                            .update(
                                    "update punctual_schedules set picked = false, picked_by = null, version = version + 1, execution_time = 0");
                },
                "fixed-rate=1h");

        eventually(() -> assertThat(log.text()).contains("has crashed 3 times, and is given up"));
        assertThat(cluster.journal.size()).isEqualTo(3);
        assertThat(node.status().lastError().message()).contains("given up");
    }

    private static long missedOn(Node node) {
        return Stream.of(MissReason.values())
                .mapToLong(node.job().counts()::missed)
                .sum();
    }

    @Test
    void aKeyThatWaitsForItsGroupLosesNoFireToAWorkerThatJoins() {
        String[] settings = {"fixed-rate=1h", "group=g", "scheduling.tasks.report.group=g", "scheduling.pool.size=2"};
        Node busy = cluster.start("busy", hold, settings);
        hold.awaitEntry();
        DatabaseContract.schedules(busy).putFixedRate("report", "a", Duration.ofSeconds(1));
        until(() -> busy.task("report.a").snapshot().fires().waiting() > 4);

        Node joining = cluster.start("joining", settings);
        Replicas.control(joining).run("report.a");

        assertThat(busy.task("report.a").snapshot().recentMisses()).isEmpty();
    }

    @Test
    void aOneTimeKeyThatFailsUnderASharedPauseFallsSilentAfterIt() {
        Node node = cluster.start("a", TestCluster.YEARLY, "scheduling.tasks.report.max-silence=500ms");
        List<LogEntry> heard = new CopyOnWriteArrayList<>();
        node.engine().onEvent((name, event) -> heard.add(event));
        node.context().getBean(TestCluster.Reports.class).body = () -> {
            Replicas.control(node).pauseAll();
            throw new IllegalStateException("no paper");
        };
        DatabaseContract.schedules(node).putOnce("report", "a", Instant.now());
        until(() -> node.task("report.a").snapshot().lastRunFailed());

        Replicas.control(node).resumeAll();

        until(() -> heard.stream().anyMatch(LogEntry.Silent.class::isInstance));
        assertThat(Replicas.control(node).findings(Duration.ofMillis(1)))
                .extracting(TaskFindings.Finding::kind, TaskFindings.Finding::task)
                .contains(tuple(TaskFindings.Kind.SILENT, "report.a"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"job", "report"})
    void aRefreshThatCannotMoveATaskToAnotherPoolSaysSo(String name) {
        Node node = cluster.start(
                "a", TestCluster.YEARLY, "scheduling.tasks.report.grace=1s", "scheduling.pools.heavy.size=1");
        ManagedTask task = node.task(name);

        task.redeclare(before -> before.with(before.settings().with("pool", "heavy")));

        assertThat(task.snapshot().settings().pool()).isEqualTo(task.placement().pool());
        assertThat(log.text()).contains("Task '" + name + "' keeps its old pool");
    }
}
