package dev.punctual.spring.internal.cluster.claim;

import static dev.punctual.spring.internal.cluster.claim.Eventually.eventually;
import static dev.punctual.spring.internal.cluster.claim.Eventually.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.punctual.internal.engine.KeyedMethod;
import dev.punctual.internal.engine.ManagedTask;
import dev.punctual.internal.engine.StoreUnavailableException;
import dev.punctual.internal.rules.HistoryBucket;
import dev.punctual.internal.rules.LogEntry;
import dev.punctual.internal.rules.TaskHistory;
import dev.punctual.internal.rules.TaskSettings.Misfire;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.Run;
import dev.punctual.internal.rules.TaskSnapshot.State;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.KeySchedule;
import dev.punctual.spring.KeyedSchedules;
import dev.punctual.spring.KeyedTask;
import dev.punctual.spring.TaskControl;
import dev.punctual.spring.TaskFindings;
import dev.punctual.spring.TaskOptions;
import dev.punctual.spring.internal.cluster.store.KeyQueries;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.test.util.ReflectionTestUtils;

/** Keyed schedules on replicas that share a database. */
class ClusterKeysTest extends DatabaseContract {

    static class Reminders {
        @KeyedTask("reminder")
        @TaskOptions(scope = "cluster")
        void remind(String key) {}
    }

    @Test
    void eachKeyRunsOnceAcrossReplicasAndOnlyWhereItIsEnabled() {
        Node web = start("scheduling.tasks.report.enabled=false");
        List<String> keys =
                IntStream.range(0, 450).mapToObj(index -> "k" + index).toList();
        Instant at = Instant.now();
        transaction(web)
                .executeWithoutResult(
                        status -> keys.forEach(key -> schedules(web).putOnce("report", key, at)));
        List<Node> workers = List.of(start(), start("scheduling.pool.size=3"));

        eventually(() -> assertThat(method(web).keys("", false, 0, 1000).keys())
                .hasSize(450)
                .allMatch(key -> key.snapshot().state() == State.FINISHED));
        assertThat(runs).containsExactlyInAnyOrderElementsOf(keys);
        eventually(() -> assertThat(method(web).snapshot().fires().started()).isEqualTo(450));
        assertThat(method(web).history().isEmpty()).isTrue();
        eventually(() -> assertThat(workers.stream()
                        .flatMap(node -> method(node).history().buckets(TaskHistory.KEPT, Instant.now()).stream())
                        .mapToLong(HistoryBucket::started)
                        .sum())
                .isEqualTo(450));
        assertThat(names(method(web).keys("report.", false, 2, 2))).containsExactly("report.k10", "report.k100");
        assertThat(method(web).keys("k44", false, 0, 2).total()).isEqualTo(11);
        assertThat(method(web).keys("k_", false, 0, 2).total()).isZero();
        assertThat(method(web).keys("é'", false, 0, 2).total()).isZero();
    }

    @Test
    void putAndRemoveArePartOfTheCallersTransaction() {
        Node node = start();
        KeyedSchedules schedules = schedules(node);
        schedules.putCron("report", "kept", YEARLY, "UTC");
        transaction(node).executeWithoutResult(status -> {
            schedules.putOnce("report", "rolledBack", Instant.now());
            schedules.putOnce("report", "kept", Instant.now());
            schedules.remove("report", "kept");
            assertThat(node.engine().task("report.rolledBack")).isPresent();
            assertThat(node.engine().task("report.kept")).isEmpty();
            status.setRollbackOnly();
        });
        transaction(node).executeWithoutResult(status -> {
            schedules.putCron("report", "kept", YEARLY, "UTC");
            schedules.putOnce("report", "committed", Instant.now());
        });

        until(() -> !runs.isEmpty());
        assertThat(names(method(node).keys("", false, 0, 9))).containsExactly("report.committed", "report.kept");
        assertThat(runs).containsExactly("committed");
        assertThat(node.task("report.kept").snapshot().schedule()).hasToString("cron " + YEARLY + " UTC");
    }

    @Test
    void aKeyKeepsItsLedgerAndPauseAcrossPutsAndRestartsAndTakesNewSettings() {
        Node first = start();
        Instant at = Instant.now();
        schedules(first).putOnce("report", "a", at);
        until(() -> first.task("report.a").snapshot().state() == State.FINISHED);
        schedules(first).putOnce("report", "a", at);
        assertThat(first.task("report.a").snapshot().state()).isEqualTo(State.FINISHED);
        schedules(first).putFixedRate("report", "a", Duration.ofSeconds(1));
        until(() -> runs.size() >= 2);
        first.context().getBean(TaskControl.class).pause("report.a");
        schedules(first).putCron("report", "a", YEARLY, "UTC");
        schedules(first).putCron("report", "A", YEARLY, "UTC");
        first.close();

        Node second = start("scheduling.tasks.report.misfire=drop");
        TaskSnapshot key = second.task("report.a").snapshot();
        assertThat(key.state()).isEqualTo(State.PAUSED);
        assertThat(key.fires().started()).isGreaterThanOrEqualTo(2);
        assertThat(key.settings().misfire()).isEqualTo(Misfire.DROP);
        assertThat(second.task("report.a").history().buckets(TaskHistory.KEPT, Instant.now()).stream()
                        .mapToLong(HistoryBucket::started)
                        .sum())
                .isEqualTo(key.fires().started());
        schedules(second).remove("report", "a");
        assertThat(second.engine().task("report.a")).isEmpty();
        assertThat(second.engine().task("report.A")).isPresent();
    }

    @Test
    void aRunMayPutOrRemoveItsOwnKeyAndItsEndIsHeardOf() {
        Node node = start();
        List<LogEntry> events = new CopyOnWriteArrayList<>();
        node.engine().onEvent((name, event) -> events.add(event));
        body = key -> transaction(node).executeWithoutResult(status -> {
            if (runs.size() < 3) {
                schedules(node).putOnce("report", key, Instant.now());
            } else {
                schedules(node).remove("report", key);
            }
        });
        schedules(node).putOnce("report", "a", Instant.now());

        eventually(() ->
                assertThat(events).filteredOn(LogEntry.Ended.class::isInstance).hasSize(3));
        assertThat(runs).hasSize(3);
        assertThat(node.engine().task("report.a")).isEmpty();
    }

    @Test
    void aKeyThatIsRemovedAndPutAgainDuringItsRunWaitsForThatRun() {
        Hold hold = new Hold();
        body = key -> journal.record("any", runs.size() == 1 ? hold : () -> {});
        Node first = start("scheduling.pool.size=2");
        Node second = start();
        schedules(first).putOnce("report", "a", Instant.now());
        hold.awaitEntry();

        schedules(second).remove("report", "a");
        assertThat(first.engine().task("report.a")).isEmpty();
        schedules(second).putOnce("report", "a", Instant.now());
        schedules(second).putOnce("report", "later", Instant.now().plusMillis(700));
        body = key -> {
            if (key.equals("a")) {
                journal.record("any", () -> {});
            }
        };
        until(() -> runs.contains("later"));
        hold.release();

        until(() -> journal.size() == 2);
        journal.assertNoFireRanTwiceAndNoneOverlapped();
    }

    @Test
    void damagedKeysAreSetAsideAndNamedAndAHealthyOneRuns() {
        Node web = start("scheduling.enabled=false");
        transaction(web)
                .executeWithoutResult(status -> IntStream.range(0, 400)
                        .forEach(index -> schedules(web).putOnce("report", "k" + index, Instant.now())));
        jdbc().update("update punctual_schedules set task_data = 'garbage' where task_instance like 'report/%'");
        schedules(web).putOnce("report", "healthy", Instant.now());

        start();

        until(() -> runs.contains("healthy"));
        eventually(() -> {
            assertThat(method(web).glance().endedBy()).isNotNull();
            assertThat(web.health().get("damaged")).asString().contains("count=400", "report.k0");
        });
        schedules(web).putOnce("report", "k0", Instant.now());
        until(() -> runs.contains("k0"));
        assertThat(runs).hasSize(2);
    }

    @Test
    void aFinishedKeyGoesAfterKeepFinishedAndAFailedOneStays() {
        body = key -> assertThat(key).isEqualTo("done");
        Node first = start();
        Instant at = Instant.now();
        schedules(first).putOnce("report", "done", at);
        schedules(first).putOnce("report", "failed", at);
        schedules(first).putCron("report", "yearly", YEARLY, "UTC");
        until(() -> runs.size() == 2);
        first.close();

        Node second = start("scheduling.tasks.report.keep-finished=1ms");

        eventually(() -> assertThat(names(method(second).keys("", false, 0, 9)))
                .containsExactly("report.failed", "report.yearly"));
        schedules(second).putOnce("report", "done", at);
        until(() -> runs.size() == 3);
    }

    @Test
    void aPauseOfTheMethodHoldsItsKeysAndThoseToComeAndWritesNoRow() {
        Node web = start("scheduling.enabled=false");
        Node worker = start();
        schedules(web).putCron("report", "old", YEARLY, "UTC");
        String versions = "select version from punctual_schedules where task_instance = 'report/old'";
        Long before = jdbc().queryForObject(versions, Long.class);

        Replicas.control(web).pause("report");
        until(() -> method(worker).glance().state() == State.PAUSED);
        schedules(web).putOnce("report", "new", Instant.now());
        assertThat(web.task("report.new").snapshot().paused().scope()).isEqualTo("method report");
        assertThat(jdbc().queryForObject(versions, Long.class)).isEqualTo(before);
        Replicas.control(web).run("report.old");
        until(() -> !runs.isEmpty());
        assertThat(runs).containsExactly("old");

        Replicas.control(web).resume("report");
        until(() -> runs.contains("new"));
    }

    @Test
    void theForecastPlaysTheKeys() {
        Node node = start("scheduling.tasks.report.expected-duration=10m", "scheduling.tasks.report.misfire=drop");
        Stream.of("a", "b").forEach(key -> schedules(node).putCron("report", key, "0 0 0 29 2 *", "UTC"));
        Stream.of("c", "d").forEach(key -> schedules(node).putCron("report", key, "0 0 0 1 1,7 *", "UTC"));

        assertThat(Replicas.control(node).forecast(Duration.ofDays(200)).losses())
                .isNotEmpty();
    }

    @Test
    void anotherReplicaInterruptsARunAndRepeatsOneWhoseReplicaIsCutOff() {
        body = key -> new CountDownLatch(runs.size() < 3 ? 1 : 0).await();
        Node first = start("scheduling.pool.size=2");
        schedules(first).putOnce("report", "interrupted", Instant.now());
        schedules(first).putOnce("report", "crashed", Instant.now());
        until(() -> runs.size() == 2);
        Node second = start();
        second.context().getBean(TaskControl.class).interrupt("report.interrupted");
        until(() -> second.task("report.interrupted").snapshot().state() == State.FINISHED);
        link(first).cut();

        eventually(() -> assertThat(second.task("report.crashed").snapshot().recentRuns())
                .extracting(Run::outcome)
                .containsExactly(Outcome.CRASHED, Outcome.SUCCESS));
        assertThatExceptionOfType(StoreUnavailableException.class).isThrownBy(() -> first.task("report.crashed"));
        assertThat(method(first).snapshot().name()).isEqualTo("report");
    }

    @Test
    void oneSilentKeyMakesItsMethodSilentAndIsListedFirst() {
        Node node = start("scheduling.tasks.report.max-silence=1s");
        schedules(node).putOnce("report", "finished", Instant.now());
        until(() -> node.task("report.finished").snapshot().state() == State.FINISHED);
        schedules(node).putCron("report", "silent", YEARLY, "UTC");

        until(() -> method(node).glance().silenceExceeded());
        assertThat(names(method(node).keys("", true, 0, 9))).containsExactly("report.silent", "report.finished");
        node.context().getBean(TaskControl.class).pause("report.silent");
        until(() -> !method(node).glance().silenceExceeded());
    }

    @Test
    void aReplicaWithAnotherMethodLeavesTheKeysAlone() {
        Node web = start("scheduling.tasks.report.enabled=false");
        schedules(web).putOnce("report", "a", Instant.now());
        Node other = start(Reminders.class, Reminders::new);
        schedules(other).putOnce("reminder", "a", Instant.now());

        until(() -> other.task("reminder.a").snapshot().state() == State.FINISHED);
        assertThat(web.task("report.a").snapshot().state()).isEqualTo(State.WAITING);
        assertThat(other.engine().task("report.a")).isEmpty();
    }

    private static List<String> names(KeyedMethod.Page page) {
        return page.keys().stream().map(ManagedTask::name).toList();
    }

    @Test
    void aManualRunUnderAPauseWaitsForItsGroupWithoutClaimingAgainAndAgain() {
        Hold hold = new Hold();
        job = hold;
        Node node = start(
                "scheduling.tasks.job.group=ledger", "scheduling.tasks.report.group=ledger", "scheduling.pool.size=2");
        schedules(node).putCron("report", "a", YEARLY, "UTC");
        Replicas.control(node).run("job");
        hold.awaitEntry();
        Replicas.control(node).pauseAll();
        String version = "select version from punctual_schedules where task_instance = 'report/a'";
        long before = jdbc().queryForObject(version, Long.class);

        Replicas.control(node).run("report.a");
        String heartbeat = "select last_heartbeat from punctual_schedules where task_instance = 'job'";
        long later = Nanos.sinceEpoch(Instant.now().plusMillis(500));
        until(() -> jdbc().queryForObject(heartbeat, Long.class) > later);
        long writes = jdbc().queryForObject(version, Long.class) - before;
        hold.release();

        assertThat(writes).isLessThan(10);
        until(() -> runs.contains("a"));
    }

    @Test
    void aKeyKeepsARescheduleThatAWebReplicaTookAfterItsMethodsSettingsChanged() {
        Node old = start();
        schedules(old).putCron("report", "a", YEARLY, "UTC");
        old.close();
        Node web = start("scheduling.tasks.report.misfire=drop", "scheduling.enabled=false");
        Node worker = start("scheduling.tasks.report.misfire=drop");

        Replicas.control(web).rescheduleAtFixedRate("report.a", Duration.ofSeconds(1));

        TaskSnapshot key = worker.task("report.a").snapshot();
        assertThat(key.schedule()).hasToString("fixed-rate PT1S");
        assertThat(key.settings().misfire()).isEqualTo(Misfire.DROP);
        until(() -> runs.contains("a"));
    }

    @Test
    void aKeyThatIsPutUnderAPauseAddsNoFireToItsMethodsTotals() {
        Node node = start();
        schedules(node).putCron("report", "a", YEARLY, "Europe/Paris");
        Replicas.control(node).pause("report");

        schedules(node).putCron("report", "a", YEARLY, "UTC");

        until(() -> method(node).census().keys() == 1);
        assertThat(method(node).snapshot().fires())
                .isEqualTo(node.task("report.a").snapshot().fires());
    }

    @Test
    void keysThatArePausedPastTheirMaxSilenceAreNotCountedAsFindings() {
        Node node = start("scheduling.tasks.report.max-silence=3s");
        transaction(node).executeWithoutResult(status -> {
            IntStream.range(0, 320).forEach(key -> schedules(node).putCron("report", "k" + key, YEARLY, "UTC"));
            Replicas.control(node).pause("report");
        });
        Instant tooSilent = Instant.now().plusSeconds(3);

        until(() -> Instant.now().isAfter(tooSilent));

        TaskFindings findings = Replicas.control(node).findings(Duration.ofDays(1));
        assertThat(findings.total()).isEqualTo(findings.size());
    }

    @Test
    void newDatesOfItsMethodGiveAKeyNoFiresInThePast() {
        Node old = start("scheduling.tasks.report.starts=2099-01-01", "scheduling.tasks.report.misfire=catch-up");
        schedules(old).putCron("report", "a", "* * * * * *", "UTC");
        Instant deploy = Instant.now().plusSeconds(1);
        old.close();
        until(() -> Instant.now().isAfter(deploy));

        Node node = start("scheduling.tasks.report.misfire=catch-up");
        schedules(node).putCron("report", "a", "* * * * * *", "UTC");

        eventually(
                () -> assertThat(node.task("report.a").snapshot().recentRuns()).isNotEmpty());
        assertThat(node.task("report.a").snapshot().recentRuns().get(0).due()).isAfter(deploy);
    }

    @Test
    void aKeyThatWaitsForItsGroupLosesNoFireToAWebReplicasAction() {
        Hold hold = new Hold();
        job = hold;
        Node worker = start(
                "scheduling.tasks.job.group=ledger", "scheduling.tasks.report.group=ledger", "scheduling.pool.size=2");
        Node web = start("scheduling.enabled=false");
        Replicas.control(worker).run("job");
        hold.awaitEntry();
        schedules(web).putFixedRate("report", "a", Duration.ofSeconds(1));
        until(() -> worker.task("report.a").snapshot().fires().waiting() > 3);

        Replicas.control(web).run("report.a");
        hold.release();

        assertThat(worker.task("report.a").snapshot().recentMisses()).isEmpty();
    }

    @Test
    void theSamePutHasAKeyFollowItsMethodsNewDatesAtOnce() {
        Node old = start("scheduling.tasks.report.starts=2099-01-01");
        schedules(old).putCron("report", "a", "* * * * * *", "UTC");
        old.close();
        Node node = start();

        schedules(node).putCron("report", "a", "* * * * * *", "UTC");

        until(() -> runs.contains("a"));
    }

    @Test
    void keepFinishedLeavesAKeyThatHasOnlyPassedItsMethodsEnd() {
        Node node = start("scheduling.tasks.report.keep-finished=1ms", "scheduling.tasks.report.ends=2020-01-01");
        KeySchedule yearly = KeySchedule.cron(YEARLY, ZoneOffset.UTC);

        schedules(node).put("report", "inherited", yearly);
        schedules(node).put("report", "own", yearly.ends("2020-01-01"));

        until(() -> node.engine().task("report.own").isEmpty());
        assertThat(names(method(node).keys("", false, 0, 9))).containsExactly("report.inherited");
    }

    @Test
    void theMostSilentKeyStandsForItsMethodThoughManyOthersAreRunning() {
        Node node = start("scheduling.tasks.report.max-silence=1h");
        IntStream.range(0, 30).forEach(key -> schedules(node).putCron("report", "k" + key, YEARLY, "UTC"));
        long now = Nanos.sinceEpoch(Instant.now());
        String claim = "update punctual_schedules set picked = true, picked_by = 'other', last_heartbeat = ?";
        jdbc().update(claim + " where task_instance like 'report/%'", now + Nanos.SECOND * 60);
        jdbc().update(claim + ", last_success = 1 where task_instance = 'report/k7'", now + Nanos.SECOND * 61);

        Replica replica = (Replica) ReflectionTestUtils.getField(method(node), "replica");

        assertThat(new KeyQueries(replica.store, "report").notable(now)).contains("report/k7");
    }
}
