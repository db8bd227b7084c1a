package dev.punctual.spring.internal.cluster.claim;

import static dev.punctual.spring.internal.cluster.claim.Eventually.eventually;
import static dev.punctual.spring.internal.cluster.claim.Eventually.until;
import static dev.punctual.spring.internal.cluster.claim.TestCluster.YEARLY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.punctual.CurrentFire;
import dev.punctual.internal.engine.ManagedTask;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskAction.Kind;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.State;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What steering does, which is the same for a task on a node and one in a cluster. Both drivers are the real ones. */
class BothScopesContractTest {

    private static final Instant NEW_YEAR = Instant.parse("2024-01-01T00:00:00Z");

    @Retention(RetentionPolicy.RUNTIME)
    @ParameterizedTest
    @ValueSource(strings = {"scope=node", "scope=cluster"})
    @interface InBothScopes {}

    @AutoClose
    private final TestCluster cluster = new TestCluster();

    @InBothScopes
    void aTaskWithNoScheduleCanBeRun(String scope) {
        Node node = cluster.start("a", scope);

        steer(node, Kind.RUN);

        until(() -> node.status().recentRuns().size() == 1);
        assertThat(node.status().state()).isEqualTo(State.DISABLED);
    }

    @InBothScopes
    void aRunThatIsAskedForDuringAStopWaitsForTheStart(String scope) {
        Node node = cluster.start("a", scope, YEARLY);
        node.engine().stop(() -> {});

        steer(node, Kind.RUN);
        eventually(() -> assertThat(node.status().state()).isEqualTo(State.WAITING));
        node.engine().start();

        until(() -> node.status().recentRuns().size() == 1);
    }

    @InBothScopes
    void aDisabledTaskTakesAScheduleButNoRun(String scope) {
        Node node = cluster.start("a", scope, YEARLY, "enabled=false");

        node.job().steer(TaskAction.reschedule("ann", Schedule.fixedRate(Duration.ofHours(1))));

        assertThat(node.status().rescheduled()).isTrue();
        assertThat(node.status().state()).isEqualTo(State.DISABLED);
        assertThatThrownBy(() -> steer(node, Kind.RUN)).hasMessage("Cannot run task 'job': its settings disable it");
    }

    @InBothScopes
    void aOneTimeTaskTakesAScheduleAndGetsItsFireBack(String scope) {
        Node node = cluster.start("a", "scheduling.tasks.mail." + scope);
        node.named("mail").schedule(() -> {}, Instant.now().plusSeconds(3_600));
        ManagedTask mail = node.task("mail");
        Instant fire = mail.snapshot().nextFire();

        mail.steer(TaskAction.reschedule("ann", Schedule.fixedRate(Duration.ofDays(1))));
        assertThat(mail.snapshot().nextFire()).isAfter(fire);
        mail.steer(TaskAction.of(Kind.RESET, "ann"));

        assertThat(mail.snapshot().nextFire()).isEqualTo(fire);
    }

    @InBothScopes
    void aReplayGivesEachRunItsFire(String scope) {
        List<CurrentFire> fires = new CopyOnWriteArrayList<>();
        Node node = cluster.start("a", () -> fires.add(CurrentFire.get()), scope, YEARLY, "zone=UTC");

        node.job().steer(TaskAction.replay("ann", NEW_YEAR, Instant.parse("2025-06-01T00:00:00Z")));

        until(() -> node.status().recentRuns().size() == 2);
        assertThat(fires)
                .allMatch(CurrentFire::manual)
                .extracting(CurrentFire::due)
                .containsExactly(NEW_YEAR, Instant.parse("2025-01-01T00:00:00Z"));
        assertThat(fires.get(1).lastSuccessfulDue()).contains(NEW_YEAR);
    }

    @InBothScopes
    void aPauseShowsDuringARunAndAnInterruptEndsItWithNoRetry(String scope) {
        Hold hold = new Hold();
        Node node = cluster.start("a", hold, scope, "fixed-rate=1h", "retry.max-attempts=3", "retry.backoff=0s");
        hold.awaitEntry();

        node.job().steer(TaskAction.pause("ann", "stuck", null));
        assertThat(node.status().state()).isEqualTo(State.RUNNING);
        assertThat(node.status().paused().reason()).isEqualTo("stuck");
        assertThat(node.job().locate()).isPresent();
        steer(node, Kind.INTERRUPT);

        until(() -> node.status().state() == State.PAUSED);
        assertThat(node.status().recentRuns())
                .singleElement()
                .extracting(TaskSnapshot.Run::outcome, TaskSnapshot.Run::attempts)
                .containsExactly(Outcome.FAILURE, 1);
    }

    /** No fire comes in these, so time plays no part. {@code NodeAgainstRowPropertyTest} has the passing of time. */
    @Test
    void randomActionsLeaveBothScopesAlike() {
        Node node = cluster.start("a");
        Node shared = cluster.start("b", "scheduling.defaults.scope=cluster");
        for (int seed = 0; seed < 6; seed++) {
            Random random = new Random(seed);
            String name = "task" + seed;
            boolean once = random.nextBoolean();
            for (Node each : List.of(node, shared)) {
                Instant first = Instant.now().plus(Duration.ofDays(1));
                if (once) {
                    each.named(name).schedule(() -> {}, first);
                } else {
                    each.named(name).scheduleAtFixedRate(() -> {}, first, Duration.ofDays(1));
                }
            }
            for (int step = 0; step < 15; step++) {
                TaskAction action = randomAction(random);
                assertThat(after(action, shared.task(name)))
                        .as("seed %d, %s", seed, action)
                        .isEqualTo(after(action, node.task(name)));
            }
        }
    }

    private static TaskAction randomAction(Random random) {
        Kind kind = Kind.values()[random.nextInt(Kind.values().length)];
        return switch (kind) {
            case RESCHEDULE ->
                TaskAction.reschedule("ann", Schedule.fixedDelay(Duration.ofDays(1 + random.nextInt(3))));
            case REPLAY -> TaskAction.replay("ann", NEW_YEAR, NEW_YEAR.plus(Duration.ofDays(random.nextInt(2))));
            default -> TaskAction.of(kind, "ann");
        };
    }

    private static List<Object> after(TaskAction action, ManagedTask task) {
        try {
            task.steer(action);
        } catch (IllegalStateException | IllegalArgumentException refusal) {
            return List.of(refusal.toString());
        }
        until(() -> task.snapshot().recentRuns().size() == Math.min(20, runsAskedFor(task.snapshot()))
                && task.snapshot().running() == null);
        TaskSnapshot now = task.snapshot();
        return List.of(
                now.state(),
                now.schedule(),
                now.rescheduled(),
                now.fires(),
                now.manualRuns(),
                now.actions().size());
    }

    private static long runsAskedFor(TaskSnapshot task) {
        long runs = task.actions().stream()
                .filter(action -> action.action().equals("run"))
                .count();
        return runs
                + task.actions().stream()
                        .filter(action -> action.action().equals("replay"))
                        .mapToLong(replay -> replay.detail().endsWith(NEW_YEAR.toString()) ? 1 : 2)
                        .sum();
    }

    private static void steer(Node node, Kind kind) {
        node.job().steer(TaskAction.of(kind, "ann"));
    }

    @InBothScopes
    void aManualRunUnderAPauseOfEverythingHasItsRetries(String scope) {
        Runnable failsOnce = () -> assertThat(CurrentFire.get().attempt()).isEqualTo(2);
        Node node = cluster.start("a", failsOnce, scope, YEARLY, "retry.max-attempts=2", "retry.backoff=200ms");
        Replicas.control(node).pauseAll();

        steer(node, Kind.RUN);

        eventually(() -> assertThat(node.status().recentRuns())
                .extracting(TaskSnapshot.Run::outcome, TaskSnapshot.Run::attempts)
                .containsExactly(tuple(Outcome.SUCCESS, 2)));
    }
}
