package dev.punctual.internal.engine;

import static dev.punctual.internal.engine.Rig.START;
import static dev.punctual.internal.engine.Rig.cron;
import static dev.punctual.internal.engine.Rig.delay;
import static dev.punctual.internal.engine.Rig.rate;
import static dev.punctual.internal.engine.Rig.seconds;
import static dev.punctual.internal.engine.Rig.taking;
import static dev.punctual.internal.rules.MissReason.OVERRUN;
import static dev.punctual.internal.rules.MissReason.STARVED;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings.Misfire;
import dev.punctual.internal.rules.TaskSnapshot.Miss;
import dev.punctual.internal.rules.TaskSnapshot.State;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TimelineTest extends OnRig {

    @Test
    void aCronMissesTheFireThatItsOwnRunCovers() {
        rig.add("task", cron(5), taking(7, 1));
        rig.advance(20);

        assertThat(rig.starts("task")).containsExactly(5L, 15L, 20L);
        assertThat(rig.snapshot("task").fires().missed(OVERRUN)).isEqualTo(1);
    }

    @Test
    void aFixedDelayCountsFromTheEndOfARun() {
        rig.add("task", delay(5), taking(7, 3));
        rig.advance(20);

        assertThat(rig.starts("task")).containsExactly(0L, 12L, 20L);
    }

    @Test
    void aFixedRateCatchesUpAndThenKeepsToItsPlan() {
        rig.add("task", rate(5), taking(7, 2));
        rig.advance(10);

        assertThat(rig.starts("task")).containsExactly(0L, 7L, 10L);
        assertThat(rig.dues("task")).containsExactly(0L, 5L, 10L);
    }

    @Test
    void theLostHeartbeatIsCountedWhileTheBlockerRunsAndEndsAtSixty() {
        rig.add("nightly", cron(86_400, 7_200), taking(300));
        rig.add("heartbeat", cron(5), taking(1));

        rig.advance(7_200 + 100);
        assertThat(rig.engine.cronMissed()).isEqualTo(20);
        assertThat(rig.snapshot("heartbeat").state()).isEqualTo(State.WAITING);
        assertThat(rig.engine.stats().lag()).isEqualTo(seconds(100));
        assertThat(rig.task("nightly").counts().blocking()).isEqualTo(seconds(100));

        rig.advance(205);
        assertThat(rig.engine.cronMissed()).isEqualTo(60);
        assertThat(rig.snapshot("heartbeat").recentMisses())
                .containsExactly(
                        new Miss(START.plusSeconds(7_205), START.plusSeconds(7_500), 60, STARVED, List.of("nightly")));
        assertThat(rig.starts("heartbeat")).endsWith(7_195L, 7_500L, 7_505L);
        assertThat(rig.dues("heartbeat")).endsWith(7_195L, 7_200L, 7_505L);
    }

    @Test
    void twoThreadsLoseNoHeartbeat() {
        rig = new Rig(2);
        rig.add("nightly", cron(86_400, 7_200), taking(300));
        rig.add("heartbeat", cron(5), taking(1));
        rig.advance(8_000);

        assertThat(rig.engine.cronMissed()).isZero();
        assertThat(rig.starts("heartbeat")).hasSize(1_600);
    }

    @Test
    void cronTasksDueAtOneInstantStartInTheOrderTheyWereQueued() {
        List<Integer> order = new ArrayList<>();
        IntStream.range(0, 50).forEach(index -> rig.add("task" + index, cron(60), attempt -> order.add(index)));
        rig.advance(60);

        assertThat(order).hasSize(50).isSorted();
    }

    @Test
    void pastTheCatchUpLimitTheOldestFiresAreMissed() {
        rig.block(0, 22);
        rig.add("task", rate(5), new Tuning().catchUpLimit(2), taking(0));
        rig.advance(25);

        assertThat(rig.dues("task")).containsExactly(15L, 20L, 25L);
        assertThat(rig.snapshot("task").fires().missed(STARVED)).isEqualTo(3);
    }

    @Test
    void dropRunsOnlyAFireThatIsWithinItsGrace() {
        rig.block(0, 17);
        rig.add("task", cron(5), new Tuning().misfire(Misfire.DROP).grace(2), taking(0));
        rig.advance(20);

        assertThat(rig.dues("task")).containsExactly(15L, 20L);
        assertThat(rig.snapshot("task").fires().missed(STARVED)).isEqualTo(2);
    }

    @Test
    void aLoneFireIsLateButNeverLostWhateverTheMisfire() {
        rig.block(0, 100);
        rig.add("task", delay(5), new Tuning().misfire(Misfire.DROP), taking(0));
        rig.advance(100);

        assertThat(rig.starts("task")).containsExactly(100L);
        assertThat(rig.snapshot("task").fires().missed()).isZero();
    }

    @Test
    void aCustomTriggerIsAskedOnceARunAndEndsItsTask() {
        List<Instant> asked = new ArrayList<>();
        Schedule.Trigger trigger = (due, start, end) -> {
            asked.add(due);
            return asked.size() < 2 ? end.plusSeconds(10) : null;
        };
        Future<?> future = rig.add("task", Schedule.custom("x", START.plusSeconds(3), trigger), taking(1));
        rig.advance(5);
        assertThat(((ScheduledFuture<?>) future).getDelay(SECONDS)).isEqualTo(9);
        rig.snapshot("task");
        rig.advance(100);

        assertThat(asked).containsExactly(START.plusSeconds(3), START.plusSeconds(14));
        assertThat(future).isDone().isNotCancelled();
        assertThat(rig.snapshot("task").state()).isEqualTo(State.FINISHED);
    }

    @Test
    void aFireCenturiesAwayKeepsItsTaskAlive() {
        Future<?> future = rig.add("task", Schedule.ONCE, Long.MAX_VALUE, new Tuning(), taking(0));
        rig.advance(86_400);

        assertThat(future).isNotDone();
        assertThat(rig.starts("task")).isEmpty();
    }
}
