package dev.punctual.spring.internal.cluster.claim;

import static dev.punctual.spring.internal.cluster.claim.Eventually.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.spring.TaskControl;
import dev.punctual.spring.TaskStatus;
import dev.punctual.spring.internal.config.Logged;
import dev.punctual.spring.released.EachServer;
import dev.punctual.spring.released.ShiftedDatabase;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

class ReleasedRowsTest {

    private static final Instant NEXT_DAY = Instant.parse("2026-12-27T12:00:00Z");

    @AutoClose
    private final Logged log = Logged.fromNow();

    @Test
    void theReleasesRowsOpenWholeOnH2() throws IOException {
        assertOpenWhole("jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1;USER=sa");
    }

    @Tag("databases")
    @TestFactory
    List<DynamicTest> theReleasesRowsOpenWholeOnEachServer() {
        return EachServer.atOnce("b1ac12d", server -> assertOpenWhole(server.newSchema()));
    }

    private void assertOpenWhole(String url) throws IOException {
        ReleasedRows released = ReleasedRows.load();
        released.insert(url);

        new ApplicationContextRunner()
                .withUserConfiguration(ReleasedApplication.class)
                .withBean(DataSource.class, () -> new ShiftedDatabase(url, Duration.between(Instant.now(), NEXT_DAY)))
                .withPropertyValues(ReleasedApplication.settings(url).stream()
                        .map(option -> option.substring(2))
                        .toArray(String[]::new))
                .withPropertyValues("spring.autoconfigure.exclude=")
                .run(context -> {
                    TaskControl tasks = context.getBean(TaskControl.class);
                    assertThat(released.rows())
                            .extracting(ReleasedRows.Row::task)
                            .hasSameElementsAs(tasks.names());
                    released.rows().forEach(row -> assertCarriesOn(tasks.status(row.task()), row.status()));

                    until(() -> tasks.status("killed").recentRuns().size() >= 2);
                    List<TaskStatus.Run> runs =
                            tasks.status("killed").recentRuns().subList(0, 2);
                    assertThat(runs)
                            .extracting(TaskStatus.Run::outcome)
                            .containsExactly(TaskStatus.Outcome.CRASHED, TaskStatus.Outcome.SUCCESS);
                    assertThat(runs.get(1).due()).isEqualTo(runs.get(0).due());
                });
        assertThat(log.text()).doesNotContain("declared differently");
    }

    /** Time has passed, so more fires may have come due. */
    private static void assertCarriesOn(TaskStatus now, TaskStatus then) {
        assertThat(now.schedule()).isEqualTo(then.schedule());

        assertThat(now.recentRuns()).containsAll(then.recentRuns());
        assertThat(now.fires().due()).isGreaterThanOrEqualTo(then.fires().due());
        if (!Set.of("killed", "rescheduled").contains(then.name())) {
            assertThat(now.lastError()).isEqualTo(then.lastError());
            assertThat(now.state()).as(then.name()).isEqualTo(then.state());
            assertThat(now.fires().started()).isEqualTo(then.fires().started());
            assertThat(now.fires().missedByReason()).isEqualTo(then.fires().missedByReason());
        }
        if (then.name().equals("failing")) {
            assertThat(now.nextFires()).isEqualTo(then.nextFires());
        }
    }
}
