package dev.punctual.spring.internal.cluster.claim;

import static dev.punctual.spring.internal.cluster.claim.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.punctual.spring.internal.config.Logged;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Cluster tasks that an application schedules and cancels as it runs. */
class TasksFromCodeTest {

    @AutoClose
    private final TestCluster cluster = new TestCluster();

    @AutoClose
    private final Logged log = Logged.fromNow();

    private final AtomicInteger runs = new AtomicInteger();
    private final Node node = start("a");

    @Test
    void aSecondTaskUnderOneNameIsRefused() {
        node.named("mail").schedule(() -> {}, inAnHour());
        node.named("feed").scheduleAtFixedRate(() -> {}, Duration.ofHours(1));

        assertThatThrownBy(() -> node.named("mail").schedule(runs::incrementAndGet, inAnHour()))
                .hasMessageContaining("'mail' is scheduled twice");
        assertThatThrownBy(() -> node.named("feed").scheduleAtFixedRate(runs::incrementAndGet, Duration.ofHours(1)))
                .hasMessageContaining("'feed' is scheduled twice");
    }

    @Test
    void aNameThatHasHadItsRunIsRefusedHereAndWarnedOfOnAnotherReplica() throws Exception {
        node.named("mail").schedule(runs::incrementAndGet, Instant.now()).get(30, TimeUnit.SECONDS);

        eventually(() -> assertThatThrownBy(() -> node.named("mail").schedule(runs::incrementAndGet, Instant.now()))
                .hasMessageContaining("has had its run"));
        start("b").named("mail").schedule(runs::incrementAndGet, Instant.now()).get(30, TimeUnit.SECONDS);
        assertThat(log.text()).contains("so this call does nothing");
        assertThat(runs).hasValue(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCancelledOneTimeTaskTakesTheTimeOfTheNextCall(boolean onAnotherReplica) throws Exception {
        Node next = onAnotherReplica ? start("b") : node;
        node.named("mail")
                .schedule(runs::incrementAndGet, Instant.now().plusSeconds(30))
                .cancel(false);

        ScheduledFuture<?> later = next.named("mail").schedule(runs::incrementAndGet, inAnHour());
        assertThat(later.getDelay(TimeUnit.MINUTES)).isBetween(58L, 60L);

        later.cancel(false);
        next.named("mail").schedule(runs::incrementAndGet, Instant.now()).get(30, TimeUnit.SECONDS);
        assertThat(runs).hasValue(1);
    }

    @Test
    void everNewNamesAreBoundedAndARowThatAnotherReplicaHasStays() {
        start("b").named("shared").schedule(() -> {}, inAnHour());
        node.named("shared").schedule(() -> {}, inAnHour()).cancel(false);
        node.named("mail").schedule(() -> {}, inAnHour()).cancel(false);
        for (int order = 0; order < EndedTasks.KEPT + 20; order++) {
            node.named("poll-" + order)
                    .scheduleAtFixedRate(() -> {}, inAnHour(), Duration.ofHours(1))
                    .cancel(false);
        }

        eventually(() -> assertThat(
                        cluster.jdbc().queryForList("select task_instance from punctual_schedules", String.class))
                .hasSize(EndedTasks.KEPT + 2)
                .contains("job", "shared"));
        assertThat(node.engine().tasks()).hasSize(EndedTasks.KEPT + 1);
    }

    private Node start(String name) {
        return cluster.start(name, "scheduling.defaults.scope=cluster");
    }

    private static Instant inAnHour() {
        return Instant.now().plusSeconds(3600);
    }
}
