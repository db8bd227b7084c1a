package dev.punctual.internal.engine;

import static dev.punctual.internal.engine.Rig.START;
import static dev.punctual.internal.engine.Rig.cron;
import static dev.punctual.internal.engine.Rig.delay;
import static dev.punctual.internal.engine.Rig.seconds;
import static dev.punctual.internal.engine.Rig.taking;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.internal.pool.PoolSettings;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskAction.Kind;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class PoolsAndCalendarsTest extends OnRig {

    @Test
    void tasksInAPoolOfOneTakeTurnsAndDelayNoOther() {
        PoolSettings one = PoolSettings.fixed(1, Thread::new);
        rig = new Rig(new EngineSettings(
                one, Map.of("heavy", one), Thread::new, name -> Thread::new, seconds(2), seconds(1)));
        rig.add("first", cron(100), new Tuning().pool("heavy"), taking(30));
        rig.add("second", cron(100), new Tuning().pool("heavy"), taking(30));
        rig.add("beat", cron(1), taking(0));
        rig.advance(110);

        assertThat(rig.snapshot("second").blockedBy()).containsExactly("first");
        assertThat(rig.engine.poolStats().get("heavy").overdue()).isOne();
        assertThat(rig.engine.stats().lag()).isEqualTo(seconds(10));
        assertThat(log)
                .singleElement()
                .asString()
                .contains("'first' has been running", "scheduling.pools.heavy.size=2");

        rig.advance(60);
        assertThat(rig.starts("second")).containsExactly(130L);
        assertThat(rig.snapshot("beat").fires().missed()).isZero();
    }

    @Test
    void aFireThatTheCalendarAcceptsIsSkippedUnderEverySchedule() {
        Tuning holiday = new Tuning().skipWhen(due -> due.equals(START.plusSeconds(20)));
        rig.add("cron", cron(10), holiday, taking(0));
        rig.add("delay", delay(10), 10, holiday, taking(0));
        rig.add(
                "trigger",
                Schedule.custom("x", START.plusSeconds(10), (due, start, end) -> due.plusSeconds(10)),
                holiday,
                taking(0));
        rig.advance(30);

        for (String name : List.of("cron", "delay", "trigger")) {
            assertThat(rig.starts(name)).as(name).containsExactly(10L, 30L);
            assertThat(rig.snapshot(name).fires().skipped()).isOne();
        }
    }

    @Test
    void aManualRunIgnoresTheCalendar() {
        rig.add("task", cron(100), new Tuning().skipWhen(due -> true), taking(0));
        rig.steer("task", Kind.RUN);
        rig.advance(100);

        assertThat(rig.starts("task")).containsExactly(0L);
    }
}
