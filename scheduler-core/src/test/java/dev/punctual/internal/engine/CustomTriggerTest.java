package dev.punctual.internal.engine;

import static dev.punctual.internal.engine.Rig.START;
import static dev.punctual.internal.engine.Rig.rate;
import static dev.punctual.internal.engine.Rig.seconds;
import static dev.punctual.internal.engine.Rig.taking;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.internal.rules.Schedule;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class CustomTriggerTest extends OnRig {

    @Test
    void aTriggerHearsTheInstantThatItNamedSoAStepBackRepeatsNoFire() {
        Schedule.Trigger everyMinute = (due, start, end) -> {
            long latest = Math.max(due.getEpochSecond(), end.getEpochSecond());
            return Instant.ofEpochSecond(latest - latest % 60 + 60);
        };
        rig.add("task", Schedule.custom("x", START.plusSeconds(60), everyMinute), taking(0));
        rig.advance(30);

        rig.time.stepWallClock(seconds(-5));
        rig.advance(100);

        assertThat(rig.starts("task")).containsExactly(55L, 120L);
        assertThat(rig.dues("task")).containsExactly(60L, 120L);
    }

    @Test
    void aTriggerThatNamesThePastQueuesBehindWhatIsAlreadyDue() {
        rig.add("greedy", Schedule.custom("x", START, (due, start, end) -> START), taking(2));
        rig.add("other", rate(5), 5, new Tuning(), taking(0));

        rig.advance(10);

        assertThat(rig.starts("other")).containsExactly(6L, 10L);
    }

    @Test
    void aFireCenturiesAgoRunsAtOnce() {
        rig.advance(1);
        rig.add("task", Schedule.custom("x", Instant.MIN, (due, start, end) -> null), taking(0));

        rig.advance(0);

        assertThat(rig.starts("task")).containsExactly(1L);
    }
}
