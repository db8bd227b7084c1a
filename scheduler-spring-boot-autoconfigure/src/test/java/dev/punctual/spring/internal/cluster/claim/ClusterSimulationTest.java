package dev.punctual.spring.internal.cluster.claim;

import static dev.punctual.spring.internal.cluster.claim.SimulatedCluster.CHURNED;
import static dev.punctual.spring.internal.cluster.claim.SimulatedCluster.STEADY;
import static dev.punctual.spring.internal.cluster.claim.SimulatedCluster.STEERED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.internal.rules.AttemptResult;
import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.FireCounts;
import dev.punctual.internal.rules.HistoryBucket;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.Setbacks;
import dev.punctual.internal.rules.TaskEvent;
import dev.punctual.internal.rules.TaskLog;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.Run;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.claim.SimulatedCluster.Attempt;
import dev.punctual.spring.internal.cluster.store.ClusterStore;
import dev.punctual.spring.internal.cluster.store.ClusterStore.LogPart;
import dev.punctual.spring.internal.cluster.store.ClusterStore.Row;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.util.StringUtils;

/**
 * Runs the cluster's own claims, commands, log and groups through crashes, freezes, lost replies, deploys and actions, and
 * then compares what is stored with what the jobs saw. {@code -Dseeds} sets how many, and {@code -Dseed} the first.
 */
class ClusterSimulationTest {

    private static final int STORM_STEPS = 600;
    private static final int MOST_CALM_STEPS = 20_000;

    private int crashes;
    private int repeats;

    @Test
    void whatIsStoredIsWhatHappened() {
        int first = Integer.getInteger("seed", 0);
        int seeds = Integer.getInteger("seeds", 1_000);
        for (int seed = first; seed < first + seeds; seed++) {
            try {
                simulate(new SimulatedCluster(seed));
            } catch (RuntimeException | AssertionError failure) {
                throw new AssertionError("Seed " + seed + ": " + failure.getMessage(), failure);
            }
        }
        assertThat(crashes).as("recorded crashes").isGreaterThan(seeds / 4);
        assertThat(repeats).as("fires that a job saw twice").isGreaterThan(seeds / 20);
    }

    private void simulate(SimulatedCluster cluster) {
        cluster.stormFor(STORM_STEPS);
        int inTheStorm = cluster.attempts.size();
        BooleanSupplier hasRecovered = () -> cluster.database.withCommands().isEmpty()
                && cluster.database.claimedBefore(cluster.now - Nanos.SECOND).isEmpty()
                && cluster.attempts.stream()
                        .skip(inTheStorm)
                        .map(attempt -> attempt.claim().row.instance())
                        .collect(Collectors.toSet())
                        .containsAll(List.of(STEADY, STEERED))
                && cluster.keysAcknowledged.stream()
                        .allMatch(key -> read(cluster, key).state.isFinished());
        cluster.calmUntil(hasRecovered, MOST_CALM_STEPS);
        assertThat(hasRecovered.getAsBoolean())
                .as("every task runs again, and every key that was put has run")
                .isTrue();

        Stream.concat(Stream.of(STEADY, STEERED), cluster.keysAcknowledged.stream())
                .forEach(instance -> compare(cluster, instance));
        OpenRow churned = read(cluster, CHURNED);
        assertThat(cluster.churnedMayBe)
                .as("the last put or remove")
                .contains(churned == null ? Schedule.NONE : churned.state.schedule());
        assertThat(cluster.endsHeard).as("ends that listeners heard of").doesNotHaveDuplicates();
        assertThat(StringUtils.countOccurrencesOf(
                        cluster.database.linesEverLogged + read(cluster, STEERED).tail, " reset "))
                .as("resets in the log")
                .isBetween(cluster.resetsAcknowledged, cluster.resetsTried);
        OpenRow steady = read(cluster, STEADY);
        assertThat(steady.state.record().due())
                .as("fires due")
                .isEqualTo((steady.state.nextFire() - SimulatedCluster.START) / SimulatedCluster.PERIOD);
    }

    private void compare(SimulatedCluster cluster, String instance) {
        OpenRow row = read(cluster, instance);
        List<LogPart> parts = cluster.replicas.get(0).rows.store.log(row.logId, ClusterStore.Covered.ALL);
        List<Run> runs = RunLog.runs(parts, row.linesStored, row.tail, Instant.EPOCH).stream()
                .filter(run -> !run.manual())
                .toList();
        Map<Instant, List<Attempt>> seen = cluster.attempts.stream()
                .filter(attempt -> attempt.claim().row.instance().equals(instance) && !attempt.manual())
                .collect(Collectors.groupingBy(Attempt::due));
        TaskSnapshot task = TaskSnapshot.of(List.of(row.state), new TaskLog(), List.of(), row.time());
        Instant open = task.running() == null ? null : task.running().due();

        seen.forEach((due, attempts) -> {
            List<Run> ofFire =
                    runs.stream().filter(run -> run.due().equals(due)).toList();
            long starts = attempts.stream().filter(Attempt::isFirst).count();
            long crashed = ofFire.stream()
                    .filter(run -> run.outcome() == Outcome.CRASHED)
                    .count();
            assertThat(starts)
                    .as("starts of %s at %s, with the runs %s", instance, due, ofFire)
                    .isLessThanOrEqualTo(crashed + 1);
            if (ofFire.isEmpty() && !due.equals(open)) {
                assertThat(attempts)
                        .as("a run of %s at %s that is not in the log", instance, due)
                        .allMatch(attempt -> cluster.database.stands(attempt.claim().row));
            }
            crashes += (int) crashed;
            repeats += starts > 1 ? 1 : 0;
        });
        runs.stream()
                .filter(run -> run.outcome() == Outcome.SUCCESS)
                .forEach(run -> assertThat(seen.getOrDefault(run.due(), List.of()))
                        .as("the success %s", run)
                        .anyMatch(cluster.succeeded::contains));

        FireCounts ledger = task.fires();
        long logged = runs.stream().map(Run::due).distinct().count();
        assertThat(ledger.addsUp()).as("%s of %s", ledger, instance).isTrue();
        assertThat(ledger.started())
                .as("fires started of %s", instance)
                .isBetween(logged, logged + (row.state.openRun() == null ? 0 : 1));
        List<HistoryBucket> history = RunLog.read(parts, row.linesStored, row.tail)
                .history()
                .buckets(Duration.ofDays(1), Nanos.toInstant(cluster.now));
        assertThat(List.of(
                        sum(history, HistoryBucket::started),
                        sum(history, HistoryBucket::missed),
                        sum(history, HistoryBucket::skipped)))
                .as("the history of %s", instance)
                .containsExactly(ledger.started(), ledger.missed(), ledger.skipped());
        if (instance.startsWith(SimulatedCluster.METHOD)) {
            assertThat(ledger.started()).as("runs of %s", instance).isOne();
        }
    }

    private static long sum(List<HistoryBucket> buckets, ToLongFunction<HistoryBucket> count) {
        return buckets.stream().mapToLong(count).sum();
    }

    /** Returns a row as it is stored, or null if there is none. */
    private static OpenRow read(SimulatedCluster cluster, String instance) {
        SimulatedReplica reader = cluster.replicas.get(0);
        Row row = reader.rows.read(reader.jobOf(instance), instance).row();
        return row == null ? null : OpenRow.of(reader.jobOf(instance), instance, row.data());
    }

    @Test
    void aRetryThatHungIsASetbackThoughItHasSucceeded() {
        SimulatedCluster cluster = new SimulatedCluster(0);
        TaskSettings settings = TaskSettings.DEFAULTS
                .with("expectedDuration", Duration.ofSeconds(2))
                .with("retry", new TaskSettings.Retry(2, Duration.ofMinutes(5)));
        Declaration daily = new Declaration(Schedule.fixedDelay(Duration.ofDays(1)), Duration.ZERO, settings);
        SimulatedReplica replica = new SimulatedReplica(cluster, "a", Map.of("sync", daily));
        ClusterJob job = replica.jobOf("sync");
        replica.rows.submit(job, "sync", Command.declaring(Command.Kind.PUT, daily, cluster.now));

        TaskState stored = null;
        for (AttemptResult result : List.of(AttemptResult.failed(Outcome.FAILURE, null), AttemptResult.SUCCESS)) {
            cluster.now += 300 * Nanos.SECOND;
            Row row = cluster.database
                    .claim("a", cluster.now, (instance, due) -> instance.equals("sync"))
                    .orElseThrow();
            Claim claim = new Claim(row, job, replica.rows);
            claim.start();
            cluster.now += (stored == null ? 1 : 600) * Nanos.SECOND;
            claim.end(run -> new TaskEvent.AttemptEnded(run, result, false));
            stored = claim.storeEnd();
        }

        assertThat(stored.record().setbacks())
                .isEqualTo(Setbacks.stuckBetween(cluster.now - 600 * Nanos.SECOND, cluster.now));
    }
}
