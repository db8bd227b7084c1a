package dev.punctual.spring.internal.cluster.claim;

import static dev.punctual.spring.internal.cluster.claim.Eventually.eventually;
import static dev.punctual.spring.internal.cluster.claim.Eventually.until;
import static dev.punctual.spring.internal.cluster.claim.Replicas.control;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.tuple;

import dev.punctual.internal.engine.Fleet;
import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.TaskSnapshot.State;
import dev.punctual.spring.PunctualAutoConfiguration;
import dev.punctual.spring.TaskControl.PausedFires;
import dev.punctual.spring.TaskFindings;
import dev.punctual.spring.internal.cluster.LazyCluster;
import dev.punctual.spring.internal.config.Logged;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.test.util.ReflectionTestUtils;

/** Replicas with different jobs: roles, a pause of everything, and a drain. */
class FleetTest {

    @AutoClose
    private final TestCluster cluster = new TestCluster();

    @AutoClose
    private final Logged log = Logged.fromNow();

    @ParameterizedTest
    @ValueSource(strings = {"scheduling.enabled=false", "scheduling.defaults.enabled=false"})
    void aWebReplicaSeesAndSteersTheWorkersAndTellsWhenTheyAreGone(String role) {
        Node worker = cluster.start("worker", "fixed-rate=20ms");
        Node web = cluster.start("web", role, "fixed-rate=1h", "misfire=drop", "max-silence=1s");

        cluster.journal.awaitMore(5);
        assertThat(web.status().schedule()).hasToString("fixed-rate PT0.02S");
        assertThat(web.status().settings().misfire()).isNull();
        until(() -> !web.job().isUnattended());
        control(web).pause("job");
        until(() -> worker.status().state() == State.PAUSED);
        control(web).resume("job");
        cluster.journal.awaitMore(2);
        worker.close();
        long skipped = web.status().fires().skipped();

        until(() -> web.job().isUnattended() && web.status().silenceExceeded());
        assertThat(web.status().fires().missed(MissReason.DOWNTIME)).isPositive();
        assertThat(web.status().fires().skipped()).isEqualTo(skipped);
        assertThat(cluster.journal.entries()).extracting(Journal.Entry::replica).containsOnly("worker");
    }

    @Test
    void aWebReplicaThatStartsFirstMakesTheRowAndTheWorkersSettingsReplaceIt() {
        Node web = cluster.start("web", "scheduling.enabled=false", "fixed-rate=1h");
        assertThat(web.job().isUnattended()).isTrue();

        Node worker = cluster.start("worker", "fixed-rate=20ms");

        cluster.journal.awaitMore(3);
        eventually(() -> assertThat(web.engine().fleet().replicas())
                .extracting(Fleet.ReplicaStatus::name, Fleet.ReplicaStatus::runs)
                .containsExactlyInAnyOrder(tuple(web.replica(), List.of()), tuple(worker.replica(), List.of("job"))));
    }

    @Test
    void withSchedulingOffAnApplicationStartsWithNoDatabaseAndSaysThatItSeesNothing() {
        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(PunctualAutoConfiguration.class))
                .withBean(TestCluster.Job.class, () -> new TestCluster.Job(() -> {}))
                .withPropertyValues(
                        "spring.application.name=shop", "scheduling.enabled=false", "scheduling.defaults.scope=cluster")
                .run(context -> assertThat(context.getBean(LazyCluster.class).storeProblems())
                        .singleElement()
                        .satisfies(problem -> assertThat(problem.reason()).contains("there is no DataSource")));
    }

    @Test
    void aWebReplicaThatStartsInAnOutageJoinsAfterItAndSaysSoMeanwhile() {
        Node web = cluster.startCutOff("web", "scheduling.enabled=false", TestCluster.YEARLY);
        Duration day = Duration.ofDays(1);
        assertThat(control(web).findings(day))
                .extracting(TaskFindings.Finding::kind)
                .containsExactly(TaskFindings.Kind.STORE);

        cluster.link(web).mend();
        until(() ->
                control(web).findings(day).stream().noneMatch(finding -> finding.kind() == TaskFindings.Kind.STORE));

        assertThat(control(web).findings(day))
                .extracting(TaskFindings.Finding::kind, TaskFindings.Finding::task)
                .containsExactlyInAnyOrder(
                        tuple(TaskFindings.Kind.UNATTENDED, "job"), tuple(TaskFindings.Kind.UNATTENDED, "report"));
        control(web).pauseAll();
        assertThat(web.status().state()).isEqualTo(State.PAUSED);
    }

    @Test
    void aTaskThatIsOffHereGoesOnWhileAnotherHasItOnAndIsSkippedOnceNoneHas() {
        Node on = cluster.start("on", "fixed-rate=20ms");
        until(() -> !on.engine().fleet().replicas().isEmpty());
        Node off = cluster.start("off", "fixed-rate=20ms", "enabled=false");

        cluster.journal.awaitMore(10);
        assertThat(off.status().state()).isNotEqualTo(State.DISABLED);
        on.close();
        until(() ->
                off.status().state() == State.DISABLED && off.status().fires().skipped() > 5);
        assertThat(off.job().isUnattended()).isFalse();

        cluster.start("again", "fixed-rate=20ms");
        cluster.journal.awaitMore(2);
        assertThat(cluster.journal.entries()).extracting(Journal.Entry::replica).doesNotContain("off");
    }

    @Test
    void replicasThatLongDisagreeOnWhetherATaskIsOnGetOneWarningThatNamesTheRoleKeys() {
        cluster.start("on", TestCluster.YEARLY);
        ClusterTask task = (ClusterTask)
                cluster.start("off", TestCluster.YEARLY, "enabled=false").job();
        Replica off = (Replica) ReflectionTestUtils.getField(task, "replica");
        until(off.health::mayJudgeOthers);
        Declarations declarations = new Declarations(off, List.of(task));
        IntConsumer passHeartbeats = count -> IntStream.range(0, count).forEach(heartbeat -> {
            off.sweepsSoon = true;
            declarations.sweepIfDue();
        });

        passHeartbeats.accept(100);
        assertThat(log.text()).doesNotContain("is off on this replica");

        passHeartbeats.accept(200);
        assertThat(log.text())
                .containsOnlyOnce("Task 'job' is off on this replica")
                .contains("scheduling.enabled=false or scheduling.defaults.enabled=false");
    }

    @Test
    void aPauseOfEverythingOutlivesRestartsLetsAManualRunThroughAndEndsOnAnyReplica() {
        Node first = cluster.start("first", "fixed-rate=20ms");
        cluster.journal.awaitMore(2);
        control(first).pauseAll("upgrade", null, PausedFires.SKIP);
        until(() -> control(first).runningHere() == 0);
        first.close();
        int runs = cluster.journal.size();
        Instant stopped = Instant.now();

        Node second = cluster.start("second", "fixed-rate=20ms");
        until(() -> second.status().fires().skipped() > 20);
        assertThat(second.status().paused().reason()).isEqualTo("upgrade");
        assertThat(cluster.journal.size()).isEqualTo(runs);
        assertThatIllegalStateException()
                .isThrownBy(() -> control(second).resume("job"))
                .withMessageContaining("shares that of 'all'");
        control(second).run("job");
        until(() -> cluster.journal.size() == runs + 1);

        Instant resumed = Instant.now();
        control(cluster.start("web", "scheduling.enabled=false")).resumeAll();
        cluster.journal.awaitMore(2);
        assertThat(cluster.journal.entries().get(runs + 1).due()).isAfter(resumed);
        // What the first had yet to catch up on when it stopped is lost to the downtime.
        assertThat(second.status().recentMisses()).noneMatch(miss -> miss.last().isAfter(stopped));
    }

    @Test
    void firesThatAreHeldMakeOneLateRunWhenThePauseEndsByItself() {
        Node node = cluster.start("a", "fixed-rate=1h", "initial-delay=1s");
        Instant due = node.status().nextFire();
        Instant end = due.plusMillis(700);

        control(node).pauseAll(null, end, PausedFires.HOLD);

        until(() -> !node.status().recentRuns().isEmpty());
        assertThat(node.status().recentRuns()).singleElement().satisfies(run -> {
            assertThat(run.due()).isEqualTo(due);
            assertThat(run.start()).isAfterOrEqualTo(end);
        });
    }

    @Test
    void theNodeTasksOfTheReplicaThatTookAPauseGoOnWhenAnotherTakesTheResume() {
        Node pausing = cluster.start("a", TestCluster.YEARLY);
        Node resuming = cluster.start("b", TestCluster.YEARLY);
        Stream.of(pausing, resuming)
                .forEach(node -> node.named("local").scheduleAtFixedRate(() -> {}, Duration.ofHours(1)));

        control(pausing).pauseAll();
        until(() -> resuming.status().state() == State.PAUSED);
        assertThat(pausing.task("local").snapshot().paused()).isNotNull();
        assertThat(resuming.task("local").snapshot().paused()).isNull();
        control(resuming).resumeAll();

        until(() -> pausing.task("local").snapshot().paused() == null);
    }

    @Test
    void aDrainingReplicaFinishesItsRunAndLeavesTheRestToTheOthers() {
        Hold hold = new Hold();
        Node leaving = cluster.start("leaving", hold, "fixed-rate=20ms");
        hold.awaitEntry();

        control(leaving).drain();
        assertThat(control(leaving).runningHere()).isOne();
        hold.release();
        until(() -> control(leaving).runningHere() == 0);
        assertThat(leaving.job().isUnattended()).isTrue();
        Node staying = cluster.start("staying", "fixed-rate=20ms");
        cluster.journal.awaitMore(10);
        assertThat(cluster.journal.entries())
                .filteredOn(run -> run.replica().equals("leaving"))
                .hasSize(1);

        staying.close();
        control(leaving).undrain();
        cluster.journal.awaitMore(2);
    }

    @Test
    void aNewClusterInAnothersTablesSaysSoOnce() {
        cluster.start("shop", TestCluster.YEARLY);

        cluster.start("a", TestCluster.YEARLY, "scheduling.cluster.name=shop-worker");
        cluster.start("b", TestCluster.YEARLY, "scheduling.cluster.name=shop-worker");

        assertThat(log.text())
                .containsOnlyOnce("is starting with no rows")
                .contains(
                        "Cluster 'shop-worker' is starting with no rows, in tables that hold those of cluster 'shop'");
    }

    @Test
    void aGroupHasOneScope() {
        Node node = cluster.start("a", TestCluster.YEARLY, "scheduling.defaults.group=ledger");

        assertThatIllegalArgumentException()
                .isThrownBy(() -> node.named("local").scheduleAtFixedRate(() -> {}, Duration.ofHours(1)))
                .withMessageContaining("'ledger' has 'job' in cluster scope and 'local' in node scope");
    }

    @Test
    void aWebReplicaThatARefreshTurnsIntoAWorkerTakesTheFiresBeforeThatForDowntime() {
        Node node = cluster.start("a", "scheduling.defaults.enabled=false", "fixed-rate=20ms");
        until(() -> node.status().fires().missed(MissReason.DOWNTIME) > 60);
        Instant refreshed = Instant.now();

        node.job().redeclare(before -> new Declaration(before.schedule(), before.initialDelay(), before.settings()));

        cluster.journal.awaitMore(1);
        assertThat(cluster.journal.entries().get(0).due()).isAfter(refreshed.minusMillis(200));
        assertThat(node.status().fires().missed(MissReason.DOWNTIME)).isGreaterThan(60);
    }

    @Test
    void firesBetweenAResumeAndTheWorkersReturnAreDowntime() {
        Node web = cluster.start("web", "scheduling.enabled=false", "fixed-rate=20ms");
        control(web).pauseAll();
        // An action stores the row under the pause, as the end of a run or a deploy does.
        control(web).reset("job");
        control(web).resumeAll();
        long due = web.status().fires().due();
        until(() -> web.status().fires().due() > due + 30);

        Instant back = Instant.now();
        Node worker = cluster.start("worker", "fixed-rate=20ms");
        cluster.journal.awaitMore(1);

        assertThat(cluster.journal.entries().get(0).due()).isAfter(back.minusMillis(200));
        assertThat(worker.status().fires().missed(MissReason.DOWNTIME)).isGreaterThan(25);
    }

    @Test
    void aManualRunThatWaitsWhenEverythingIsPausedStillStarts() {
        Node node = cluster.start("a", TestCluster.YEARLY);
        control(node).drain();
        control(node).run("job");
        control(node).pauseAll();

        control(node).undrain();

        until(() -> cluster.journal.size() == 1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void firesThatAGroupsPauseHasSkippedStaySkippedWhenTheTaskLeavesIt(boolean byRefresh) {
        Node old = cluster.start("old", "fixed-rate=20ms", "group=ledger");
        control(old).pauseGroup("ledger", null, null, PausedFires.SKIP);
        until(() -> old.status().fires().skipped() > 20);
        long skipped = old.status().fires().skipped();
        Instant left = Instant.now();

        if (byRefresh) {
            old.job().redeclare(before -> before.with(before.settings().with("group", null)));
        }
        Node node = byRefresh ? old : cluster.start("new", "fixed-rate=20ms");

        until(() -> cluster.journal.entries().stream().anyMatch(run -> run.due().isAfter(left)));
        assertThat(node.status().fires().skipped()).isGreaterThanOrEqualTo(skipped);
    }

    @Test
    void aWorkerThatIsNotReadyYetMakesNoDowntimeLookAttended() {
        Node unready = cluster.start("unready", "fixed-rate=20ms", "scheduling.start-on=ready");
        Instant later = Instant.now().plusSeconds(1);
        until(() -> unready.engine().fleet().replicas().stream()
                .anyMatch(replica -> replica.lastSeen().isAfter(later)));

        Node worker = cluster.start("worker", "fixed-rate=20ms");

        cluster.journal.awaitMore(1);
        assertThat(worker.status().fires().missed(MissReason.DOWNTIME)).isGreaterThan(25);
    }
}
