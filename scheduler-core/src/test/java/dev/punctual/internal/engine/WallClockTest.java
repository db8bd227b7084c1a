package dev.punctual.internal.engine;

import static dev.punctual.internal.engine.Rig.START;
import static dev.punctual.internal.engine.Rig.cron;
import static dev.punctual.internal.engine.Rig.rate;
import static dev.punctual.internal.engine.Rig.seconds;
import static dev.punctual.internal.engine.Rig.taking;
import static dev.punctual.internal.rules.MissReason.STALLED;
import static dev.punctual.internal.rules.MissReason.STARVED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.punctual.internal.pool.PoolSettings;
import dev.punctual.internal.rules.FireCounts;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.TaskSettings.Misfire;
import dev.punctual.internal.rules.TaskSnapshot.Miss;
import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.time.SystemTimebase;
import dev.punctual.internal.virtual.VirtualTimebase;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class WallClockTest extends OnRig {

    @Test
    void afterAStepBackACronIsNotEarly() {
        rig.add("task", cron(60), taking(0));
        rig.advance(50);
        rig.time.stepWallClock(seconds(-5));
        rig.advance(20);

        assertThat(rig.starts("task")).containsExactly(60L);
        assertThat(log).containsExactly("The wall clock stepped back by 5s. Cron tasks follow the new time.");
    }

    @Test
    void afterAStepBackACronDoesNotRunAFireTwice() {
        rig.add("task", cron(86_400, 7_200), taking(0));
        rig.advance(7_300);
        rig.time.stepWallClock(Duration.ofHours(-2));
        rig.advance(4 * 3_600);

        assertThat(rig.dues("task")).containsExactly(7_200L);
    }

    @Test
    void afterAStepBackOfThreeHoursACronPlansAnew() {
        rig.add("task", cron(86_400, 7_200), taking(0));
        rig.advance(7_300);
        rig.time.stepWallClock(Duration.ofHours(-3));
        rig.advance(4 * 3_600);

        assertThat(rig.dues("task")).containsExactly(7_200L, 7_200L);
    }

    @Test
    void aPollerPlansAnewOnlyAfterAStepLongerThanBothItsIntervalAndAMinute() {
        rig.add("quick", cron(5), taking(0));
        rig.add("slow", cron(600), taking(0));
        rig.advance(600);

        rig.time.stepWallClock(seconds(-60));
        assertThat(rig.snapshot("quick").nextFire()).isEqualTo(START.plusSeconds(605));
        rig.time.stepWallClock(seconds(-61));
        assertThat(rig.snapshot("quick").nextFire()).isEqualTo(START.plusSeconds(480));
        assertThat(rig.snapshot("slow").nextFire()).isEqualTo(START.plusSeconds(1_200));
    }

    @Test
    void afterAStepForwardTheFireRunsAndTheRestAreStalled() {
        rig.add("task", cron(60), taking(0));
        rig.add("steady", rate(60), taking(0));
        rig.advance(10);
        rig.time.stepWallClock(seconds(600));

        assertThat(rig.dues("task")).containsExactly(60L);
        assertThat(rig.snapshot("task").fires().missed(STALLED)).isEqualTo(9);
        assertThat(rig.snapshot("steady").fires().due()).isEqualTo(1);
    }

    @Test
    void firesBeforeInsideAndAfterAStepEachKeepTheirReason() {
        rig.block(0, 50);
        rig.add("task", cron(5), taking(0));
        rig.advance(22);
        rig.time.stepWallClock(seconds(100));
        rig.advance(28);

        assertThat(rig.snapshot("task").recentMisses())
                .extracting(Miss::reason, Miss::count)
                .containsExactly(tuple(STARVED, 3L), tuple(STALLED, 20L), tuple(STARVED, 6L));
    }

    @Test
    void withNoClockCheckAStepTriggersNothing() {
        rig = new Rig(PoolSettings.fixed(1, Thread::new), Duration.ZERO);
        rig.add("task", cron(60), taking(0));
        rig.advance(10);
        rig.time.stepWallClock(seconds(600));
        rig.snapshot("task");
        rig.advance(49);

        assertThat(rig.starts("task")).isEmpty();
        assertThat(log).isEmpty();
    }

    @Test
    void withNoClockCheckACronIsStillNeverEarly() {
        rig = new Rig(PoolSettings.fixed(1, Thread::new), Duration.ZERO);
        rig.add("task", cron(60), taking(0));
        rig.time.stepWallClock(seconds(-5));
        rig.advance(70);

        assertThat(rig.starts("task")).containsExactly(60L);
    }

    @Test
    void aDriftTooSmallToBeAStepMakesNoCronEarlyAndKeepsTheirOrder() {
        List<String> starts = new ArrayList<>();
        for (String name : List.of("a", "b", "c")) {
            rig.add(name, cron(60), attempt -> starts.add(name + " " + rig.time.now()));
        }
        rig.time.stepWallClock(Duration.ofMillis(-10));
        rig.advance(61);

        Instant due = START.plusSeconds(60);
        assertThat(starts).containsExactly("a " + due, "b " + due, "c " + due);
        assertThat(log).isEmpty();
    }

    @ParameterizedTest
    @EnumSource(Misfire.class)
    void aMonthOfAPerSecondCronIsCountedToAMillionAndMarkedAsALowerBound(Misfire misfire) {
        rig.add("task", cron(1), new Tuning().misfire(misfire).catchUpLimit(10), taking(0));
        rig.time.stepWallClock(Duration.ofDays(30));

        FireCounts fires = rig.snapshot("task").fires();
        assertThat(fires.missed(STALLED)).isBetween(1_000_000L, 1_000_001L);
        assertThat(fires.missedIsLowerBound()).isTrue();
        assertThat(rig.snapshot("task").nextFire()).isEqualTo(rig.time.now().plusSeconds(1));
    }

    @Test
    void aGapOfExactlyAMillionFiresIsExact() {
        rig.add("task", cron(1), taking(0));
        rig.time.stepWallClock(seconds(1_000_001));

        assertThat(rig.snapshot("task").fires().missed()).isEqualTo(1_000_000);
        assertThat(rig.snapshot("task").fires().missedIsLowerBound()).isFalse();
    }

    @Test
    void aCheckThatComesMuchTooLateMarksAFreeze() {
        Clocks clocks = new Clocks(VirtualTimebase.behind(rig.time.clock()));
        clocks.expectCheckAt(Nanos.SECOND);
        rig.advance(2);
        assertThat(clocks.now().stall()).isEqualTo(Moment.Stall.NONE);

        rig.advance(28);
        long start = Nanos.sinceEpoch(START);
        assertThat(clocks.now().stall())
                .isEqualTo(new Moment.Stall(
                        Nanos.SECOND, 30 * Nanos.SECOND, start + Nanos.SECOND, start + 30 * Nanos.SECOND));
    }

    @Test
    void aRecentReadingOfTheWallClockServesOnlyForAFireThatItHadReached() {
        Clocks clocks = new Clocks(new SystemTimebase(Clock.fixed(START, ZoneOffset.UTC)));
        long start = Nanos.sinceEpoch(START);
        long soon = clocks.at(0).nanos() + Nanos.SECOND / 2_000;

        assertThat(clocks.at(soon, start + 1).wall()).isEqualTo(start);
    }
}
