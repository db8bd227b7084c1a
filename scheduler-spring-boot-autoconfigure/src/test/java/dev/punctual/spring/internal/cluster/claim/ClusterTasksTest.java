package dev.punctual.spring.internal.cluster.claim;

import static dev.punctual.spring.internal.cluster.claim.Eventually.eventually;
import static dev.punctual.spring.internal.cluster.claim.Eventually.until;
import static dev.punctual.spring.internal.cluster.claim.Replicas.control;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatRuntimeException;

import dev.punctual.internal.rules.HistoryBucket;
import dev.punctual.internal.rules.LogEntry;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.Run;
import dev.punctual.internal.rules.TaskSnapshot.State;
import dev.punctual.spring.PunctualTaskScheduler;
import dev.punctual.spring.TaskForecast;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.scheduling.support.CronTrigger;

/** Tasks on replicas that share a database. */
class ClusterTasksTest extends DatabaseContract {

    private static final String OFTEN = "scheduling.tasks.job.fixed-rate=20ms";
    private static final String HOURLY = "scheduling.tasks.job.fixed-rate=1h";

    @Test
    void eachFireRunsOnceAndItsPastIsReadOnAnyReplica() {
        Node first = start(OFTEN);
        Node second = start(OFTEN);
        journal.awaitMore(40);

        control(first).pauseAll();
        until(() -> second.status().state() == State.PAUSED);

        eventually(() -> {
            assertThat(second.status().fires().started()).isEqualTo(journal.size());
            assertThat(second.status().recentRuns()).hasSize(20);
            assertThat(second.job().history().buckets(Duration.ofDays(1), Instant.now()).stream()
                            .mapToLong(HistoryBucket::started)
                            .sum())
                    .isEqualTo(journal.size());
        });
        journal.assertNoFireRanTwiceAndNoneOverlapped();
    }

    @Test
    void aGroupKeepsATaskAndKeysApartAcrossReplicasAndNamesItsHolder() {
        Hold hold = new Hold();
        job = hold;
        body = key -> journal.record("any", () -> {});
        String[] settings = {
            "scheduling.defaults.group=ledger", "scheduling.pool.size=3", "scheduling.tasks.job.fixed-delay=10ms"
        };
        Node first = start(settings);
        hold.awaitEntry();
        Node second = start(settings);

        IntStream.range(0, 5)
                .forEach(index -> schedules(second)
                        .putOnce("report", "k" + index, Instant.now().minusSeconds(index)));
        eventually(() -> assertThat(first.engine().fleet().groups())
                .singleElement()
                .satisfies(group -> {
                    assertThat(group.holders()).containsExactly("job");
                    assertThat(group.waiting()).containsExactly("report");
                }));
        eventually(() -> assertThat(Stream.of(first, second)
                        .flatMap(node -> node.task("report.k0").snapshot().blockedBy().stream()))
                .contains("job"));
        assertThat(runs).isEmpty();
        hold.release();

        until(() -> runs.size() == 5);
        journal.awaitMore(2);
        journal.assertNoFireRanTwiceAndNoneOverlapped();
    }

    @Test
    void theEndOfARunWhoseReplyIsLostIsHeardOfOnce() {
        Node node = start();
        List<LogEntry> heard = new CopyOnWriteArrayList<>();
        node.engine().onEvent((name, entry) -> heard.add(entry));
        job = () -> {
            link(node).loseReplyTo("picked_by = null");
            throw new IllegalStateException("no paper");
        };

        control(node).run("job");

        until(() -> journal.size() == 1 && control(node).runningHere() == 0);
        assertThat(link(node).hasLostReply()).isTrue();
        assertThat(heard).filteredOn(LogEntry.Ended.class::isInstance).hasSize(1);
    }

    @Test
    void aForecastDuringARunOfAFixedDelayIsThatOfNodeScope() {
        Hold hold = new Hold();
        job = hold;
        List<Integer> sizes = new ArrayList<>();
        for (String scope : List.of("node", "cluster")) {
            Node node = start(
                    "scheduling.tasks.job.scope=" + scope,
                    "scheduling.tasks.job.fixed-delay=1m",
                    "scheduling.tasks.job.expected-duration=10m");
            until(() -> node.status().running() != null);
            node.named("beat").schedule(() -> {}, new CronTrigger("0 * * * * *"));

            TaskForecast forecast = control(node).forecast(Duration.ofHours(1));

            assertThat(forecast.losses())
                    .as(scope)
                    .extracting(TaskForecast.Loss::task)
                    .containsExactly("beat");
            sizes.add(forecast.recommendedPoolSize());
        }
        hold.release();
        assertThat(sizes).containsExactly(2, 2);
    }

    @Test
    void aNewTimeoutAndMaxSilenceHoldAtOnce() {
        job = new Hold();
        Node node = start("scheduling.tasks.job.cron=" + YEARLY);

        node.job()
                .redeclare(before -> before.with(before.settings()
                        .with("timeout", Duration.ofMillis(50))
                        .with("maxSilence", Duration.ofMillis(1))));
        control(node).run("job");

        eventually(() ->
                assertThat(node.status().recentRuns()).extracting(Run::outcome).containsExactly(Outcome.TIMEOUT));
        assertThat(node.job().glance().silenceExceeded()).isTrue();
    }

    @Test
    void theTablesCanHaveAPrefixAndAnotherSchema() {
        String schema = "jobs_" + UUID.randomUUID().toString().substring(0, 8);
        jdbc().execute("create schema " + schema);
        start(HOURLY, "scheduling.cluster.table-prefix=" + schema + ".app_");

        until(() -> journal.size() == 1);

        assertThat(jdbc().queryForList("select task_instance from " + schema + ".app_schedules", String.class))
                .containsExactly("job");
        assertThatRuntimeException()
                .isThrownBy(() -> start("scheduling.cluster.initialize-schema=never"))
                .withStackTraceContaining("scheduling.cluster.table-prefix");
    }

    @Test
    void aStoppedSchedulerDoesNotCallItsDatabaseDown() {
        Node node = start(HOURLY);
        node.context().getBean(PunctualTaskScheduler.class).stop();
        long since = System.nanoTime();

        until(() -> {
            assertThat(node.health()).containsEntry("database", "up");
            return System.nanoTime() - since > 4 * TestCluster.QUICK.longestScanGap();
        });
    }
}
