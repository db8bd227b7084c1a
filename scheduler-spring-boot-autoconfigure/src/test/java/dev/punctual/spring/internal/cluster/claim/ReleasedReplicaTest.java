package dev.punctual.spring.internal.cluster.claim;

import static dev.punctual.spring.internal.cluster.claim.Eventually.eventually;
import static dev.punctual.spring.internal.cluster.claim.Eventually.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.spring.TaskStatus;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Tag("databases")
class ReleasedReplicaTest {

    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "MARIADB"})
    void theReleaseRunsBesideThisCodeAndTakesOverAgainInARollback(Server server) {
        String url = server.newSchema();
        try (ReplicaProcess current = ReplicaProcess.current(url)) {
            current.awaitReady();
            current.awaitRuns(3);
            current.order("pause", "overrun");
            current.order("reschedule", "rescheduled");
            try (ReplicaProcess released = ReplicaProcess.released(url)) {
                assertThat(released.awaitReady()).contains("/punctual/released/");
                assertThat(released.status("rescheduled").schedule()).contains("0 30 4 29 2 *");
                assertThat(released.status("overrun").state()).isEqualTo(TaskStatus.State.PAUSED);
                assertThat(released.status("failing").lastError())
                        .isNotNull()
                        .isEqualTo(current.status("failing").lastError());

                leaveItTo(released, current);
                leaveItTo(current, released);
                released.order("run", "killed");
                until(() -> current.status("killed").recentRuns().size() == 1);
                current.order("stop", "quick");
                released.awaitRuns(5);
                released.order("stop", "quick");

                List<Instant> fires = Stream.concat(released.ran().stream(), current.ran().stream())
                        .sorted()
                        .toList();
                assertThat(fires).doesNotHaveDuplicates();
                eventually(() -> {
                    TaskStatus.Fires ledger = current.status("quick").fires();
                    assertThat(ledger.missed()).isZero();
                    assertThat(ledger.started())
                            .isEqualTo(released.ran().size() + current.ran().size());
                });
                for (ReplicaProcess replica : List.of(released, current)) {
                    assertThat(replica.jvm().said("declared differently")).isEmpty();
                    assertThat(replica.jvm().said("cannot run on this replica")).isEmpty();
                }
            }
        }
    }

    private static void leaveItTo(ReplicaProcess sole, ReplicaProcess other) {
        other.order("stop", "quick");
        sole.awaitRuns(5);
        other.order("start", "quick");
    }
}
