package dev.punctual.internal.engine;

import static dev.punctual.internal.engine.Rig.cron;
import static dev.punctual.internal.engine.Rig.delay;
import static dev.punctual.internal.engine.Rig.rate;
import static dev.punctual.internal.engine.Rig.taking;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.VirtualTime;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class StarvationWarningTest extends OnRig {

    @Test
    void namesTheVictimTheBlockerItsPlaceAndTheCureWhileItStillRuns() {
        rig.block(1, 600);
        rig.add("heartbeat", cron(5), taking(0));

        rig.advance(6);
        assertThat(log).isEmpty();
        rig.advance(1);
        assertThat(log)
                .singleElement()
                .asString()
                .startsWith("Task 'heartbeat' has waited 2s for a thread: 'blocker' has been running for 6s")
                .contains(
                        " is at dev.punctual.", "scheduling.pool.size=2", "scheduling.tasks.blocker.dedicated-thread");
    }

    @Test
    void anHourOfTenThousandStarvedTasksIsSixLines() {
        rig.block(0, 3_600);
        IntStream.range(0, 10_000).forEach(index -> rig.add("task" + index, delay(7_200), taking(0)));
        rig.advance(3_600);

        assertThat(log).hasSize(6).allMatch(line -> line.contains("(and 9999 more)"));
    }

    @Test
    void aCrowdOfBlockersIsTenLines() {
        IntStream.range(0, 100).forEach(index -> rig.add("task" + index, delay(7_200), taking(3)));
        rig.advance(300);

        assertThat(log).hasSize(10);
    }

    @Test
    void theRunsThatClearTheBacklogAreNotBlamed() {
        rig.block(0, 60);
        IntStream.range(0, 9).forEach(index -> rig.add("task" + index, delay(7_200), taking(1)));
        rig.advance(100);

        assertThat(log).singleElement().asString().contains("'blocker' has been running");
    }

    @Test
    void aPoolThatBriefRunsKeepFullIsOneLine() {
        IntStream.range(0, 100).forEach(index -> rig.add("task" + index, delay(7_200), taking(1)));
        rig.advance(100);

        assertThat(log).singleElement().asString().contains("scheduling.pool.size=2");
    }

    @Test
    void aTaskThatWaitsOnlyForItselfIsNotStarved() {
        rig.add("task", rate(1), taking(10));
        rig.advance(100);

        assertThat(log).isEmpty();
    }

    @Test
    void theBlockerIsStillBlamedAfterACrowdOfQuickRuns() {
        rig.block(0, 60);
        IntStream.range(0, 500)
                .forEach(
                        index -> rig.add("task" + index, cron(30), attempt -> VirtualTime.sleep(Duration.ofMillis(1))));
        rig.advance(61);

        assertThat(rig.snapshot("task499").blockedBy()).containsExactly("blocker");
    }
}
