package dev.punctual.internal.migration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.tuple;

import dev.punctual.internal.engine.Rig;
import dev.punctual.internal.engine.Tuning;
import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.FireCounts;
import dev.punctual.internal.rules.LogCodec;
import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.StateCodec;
import dev.punctual.internal.rules.TaskLog;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSettings.Misfire;
import dev.punctual.internal.rules.TaskSettings.OnCrash;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Cause;
import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskSnapshot.LastSuccess;
import dev.punctual.internal.rules.TaskSnapshot.Miss;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.Pause;
import dev.punctual.internal.rules.TaskSnapshot.PausedFires;
import dev.punctual.internal.rules.TaskSnapshot.RecordedAction;
import dev.punctual.internal.rules.TaskSnapshot.Running;
import dev.punctual.internal.rules.TaskState;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Text in format 1 is in users' databases and directories. These texts may be added to, and never changed. */
class StateFormat1Test {

    private static final String PLAIN = """
            format 1
            declared once cron 0+0+2+*+*+* Europe%2FBerlin
            settings true catch_up 1000000000 3 ~ abandon
            rescheduled fixed-rate 60000000000
            state true false 1767225700000000000
            course 1767225720000000000 1767225660000000000 1 fire_run true
            missed 1 2 3 4
            fires 23 7 5 1 false
            open 1767225600000000000 1767225600002000000 2 false web-2 9223372036854775807
            past 6 8 1767225000000000000 9000000000
            error 1767225540000000000 java.io.IOException disk+full%0A%7E
            run 1767225540000000000 3000000 250000000 crashed 1 false web-1
            misses 6
            miss 1767225420000000000 1767225480000000000 2 starved report.build anonymous""";

    private static final String WITH_ADDITIONS = """
            format 1
            declared spring once
            settings true ~ 1000000000 ~ 5000000000 rerun
            rescheduled cron 0+0+2+*+*+* UTC
            state true true 1767225700000000000
            course 1767232800000000000 1767232800000000000 0 manual_run true |only-fire 1767229200000000000
            missed 0 0 0 0
            fires 9 7 2 0 true
            open 1767225600000000000 1767225600002000000 1 true web-2 1767225710000000000
            past 6 8 1767225000000000000 9000000000 |attachment +x \
            |run 1767225560000000000 0 1000000 success 1 false ~ |run 1767225550000000000 0 1000000 success 1 true ~
            error 1767225540000000000 java.io.IOException ~
            run 1767225540000000000 3000000 250000000 failure 2 false web-1
            misses -1 |pause ann 1767225000000000000 a+%7C+b 1767312000000000000 |open 2 bob \
            |detached 1767225500000000000 1767225501000000000 1 false ~ 9223372036854775807 1 ~ |shared \
            |replays 1767139200000000000 1767052800000000000 |asked 1767225000000000000 \
            |success 1767139200000000000 1767139260000000000 |silence 4 5 true \
            |cause java.net.ConnectException refused |stack a.B.c%28B.java%3A1%29 \
            |action ann 1767225000000000000 pause ~ |unheard-of 1 2""";

    private static final Instant NEW_YEAR = Instant.parse("2026-01-01T00:00:00Z");

    private static final StateCodec CODEC =
            new StateCodec((expression, zone, dst) -> Schedule.cron(expression, zone, dst, Rig.fires(86_400, 7_200)));

    @Test
    void theLinesOpen() {
        TaskState state = open(PLAIN);
        TaskSnapshot task = snapshot(PLAIN);

        assertThat(state.declaration().schedule()).hasToString("cron 0 0 2 * * * Europe/Berlin");
        assertThat(state.settings())
                .isEqualTo(new Tuning()
                        .misfire(Misfire.CATCH_UP)
                        .catchUpLimit(3)
                        .onCrash(OnCrash.ABANDON)
                        .build());
        assertThat(task.schedule()).isEqualTo(Schedule.fixedRate(Duration.ofMinutes(1)));
        assertThat(task.paused()).isEqualTo(new Pause(null, null, null, null, PausedFires.SKIP, null));
        assertThat(state.hasRequest()).isFalse();
        assertThat(state.now().wall()).isEqualTo(at(100));
        assertThat(task.nextFire()).isEqualTo(NEW_YEAR.plusSeconds(120));
        assertThat(task.waitingSince()).isEqualTo(NEW_YEAR.plusSeconds(60));
        Map<MissReason, Long> missed =
                Map.of(MissReason.STARVED, 1L, MissReason.OVERRUN, 2L, MissReason.STALLED, 3L, MissReason.DOWNTIME, 4L);
        assertThat(task.fires()).isEqualTo(new FireCounts(23, 7, missed, 5, 1, false));
        assertThat(task.running())
                .isEqualTo(new Running(NEW_YEAR, NEW_YEAR.plusMillis(2), 2, "web-2", null, null, null));
        assertThat(state.isInAttempt()).isTrue();
        assertThat(List.of(task.manualRuns(), task.retries())).containsExactly(6L, 8L);
        assertThat(state.record().sinceSuccess(at(0))).hasSeconds(600);
        assertThat(task.silence()).hasSeconds(9);
        Instant due = NEW_YEAR.minusSeconds(60);
        assertThat(task.lastError()).isEqualTo(new Failure(due, "java.io.IOException", "disk full\n~"));
        assertThat(task.recentRuns())
                .containsExactly(new TaskSnapshot.Run(
                        due, due.plusMillis(3), Duration.ofMillis(250), Outcome.CRASHED, 1, false, "web-1"));
        assertThat(task.recentMisses())
                .containsExactly(new Miss(
                        due.minusSeconds(120),
                        due.minusSeconds(60),
                        2,
                        MissReason.STARVED,
                        List.of("report.build", "anonymous")));
    }

    @Test
    void theAdditionsOpenAndUnknownOnesAreSkipped() {
        TaskSnapshot task = snapshot(WITH_ADDITIONS);

        assertThat(StateFormat1.upgrade(WITH_ADDITIONS).attachment()).isEqualTo(" x");
        assertThat(task.paused())
                .isEqualTo(new Pause(
                        "ann",
                        NEW_YEAR.minusSeconds(600),
                        "a | b",
                        NEW_YEAR.plusSeconds(86_400),
                        PausedFires.SKIP,
                        null));
        assertThat(task.lockedOut()).isEqualTo(4);
        assertThat(task.replaysWaiting()).isEqualTo(2);
        assertThat(task.lastSuccess())
                .isEqualTo(new LastSuccess(NEW_YEAR.minusSeconds(86_400), NEW_YEAR.minusSeconds(86_340)));
        assertThat(task.lastError().causes()).containsExactly(new Cause("java.net.ConnectException", "refused"));
        assertThat(task.lastError().stack()).containsExactly("a.B.c(B.java:1)");
        assertThat(task.actions())
                .containsExactly(new RecordedAction("ann", NEW_YEAR.minusSeconds(600), "pause", null));
        assertThat(task.recentRuns())
                .extracting(TaskSnapshot.Run::due, TaskSnapshot.Run::manual)
                .containsExactly(
                        tuple(NEW_YEAR.minusSeconds(60), false),
                        tuple(NEW_YEAR.minusSeconds(50), true),
                        tuple(NEW_YEAR.minusSeconds(40), false));
        assertThat(CODEC.write(open(WITH_ADDITIONS))).isEqualTo("""
                state 2 1767225700000000000
                schedule once
                settings dst+spring+jitter+5000000000
                rescheduled cron 0+0+2+*+*+* UTC spring
                next 7100000000000 ~
                only-fire 3500000000000
                held
                fires 9 7 2 0 1
                apart 6 8 4
                success -86500000000000 -86440000000000
                setbacks 0 1767225540253000000
                silence 700000000000 9000000000 5 1
                pause ann -700000000000 a+%7C+b 86300000000000 skip ~
                shared
                open manual_run -100000000000 1 -99998000000 1 web-2 10000000000 2 bob
                detached -200000000000 0 -199000000000 1 ~ ~ 1 ~
                asked -700000000000 1 -86500000000000 -172900000000000""");
    }

    @ParameterizedTest
    @CsvSource({
        "fixed-rate 60000000000, fixed-rate PT1M",
        "fixed-delay 5000000000, fixed-delay PT5S",
        "once, once",
        "none, none"
    })
    void everyKindOfScheduleOpens(String stored, String shown) {
        assertThat(open(PLAIN.replace("fixed-rate 60000000000", stored)).schedule())
                .hasToString(shown);
    }

    @Test
    void aTextThatIsCutShortIsRefused() {
        assertThatIllegalArgumentException().isThrownBy(() -> open(PLAIN.substring(0, 200)));
    }

    private static TaskState open(String text) {
        assertThat(StateFormat1.holds(text)).isTrue();
        Declaration own = new Declaration(Schedule.NONE, Duration.ZERO, TaskSettings.DEFAULTS);
        return CODEC.read(StateFormat1.upgrade(text).state(), new StateCodec.Opener("report", own, 0, Moment::at));
    }

    private static TaskSnapshot snapshot(String text) {
        TaskLog log = LogCodec.read(StateFormat1.upgrade(text).log(), new TaskLog());
        return TaskSnapshot.of(List.of(open(text)), log, List.of(), at(100));
    }

    private static long at(long seconds) {
        return Nanos.sinceEpoch(NEW_YEAR.plusSeconds(seconds));
    }
}
