package dev.punctual.internal.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.punctual.internal.engine.Rig;
import dev.punctual.internal.rules.TaskSettings.Dst;
import dev.punctual.internal.rules.TaskSettings.Misfire;
import dev.punctual.internal.rules.TaskSettings.OnCrash;
import dev.punctual.internal.rules.TaskSnapshot.Cause;
import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskSnapshot.Miss;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.Pause;
import dev.punctual.internal.rules.TaskSnapshot.Running;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Text in format 1 is in users' databases. These expectations may be added to, and never changed. */
class StateCodecTest {

    private static final String FORMAT_1 = """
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

    private static final Instant NEW_YEAR = Instant.parse("2026-01-01T00:00:00Z");
    private static final StateCodec CODEC = new StateCodec(
            (expression, zone, dst) -> new Schedule.Cron(expression, zone, ((Schedule.Cron) Rig.cron(86_400)).fires()));

    @Test
    void aRowInFormatOneOpens() {
        TaskState state = read(FORMAT_1);
        TaskSnapshot task = state.snapshot(List.of(), state.now().nanos());

        Schedule cron = state.declaration().schedule();
        assertThat(cron).hasToString("cron 0 0 2 * * * Europe/Berlin");
        assertThat(state.declaration())
                .isEqualTo(new Declaration(
                        cron, true, Misfire.CATCH_UP, Duration.ofSeconds(1), 3, null, Dst.ONCE, OnCrash.ABANDON));
        assertThat(task.schedule()).isEqualTo(new Schedule.FixedRate(Duration.ofMinutes(1)));
        assertThat(task.paused()).isEqualTo(new Pause(null, null, null, null));
        assertThat(state.hasRequest()).isFalse();
        assertThat(state.now().wall()).isEqualTo(at(100));
        assertThat(state.timeline.position())
                .isEqualTo(new TimelinePosition(at(120), at(60), 1, Timeline.Activity.FIRE_RUN, true, Nanos.NEVER));
        Map<MissReason, Long> missed =
                Map.of(MissReason.STARVED, 1L, MissReason.OVERRUN, 2L, MissReason.STALLED, 3L, MissReason.DOWNTIME, 4L);
        assertThat(task.fires()).isEqualTo(new Fires(23, 7, missed, 5, 1, false));
        assertThat(task.running()).isEqualTo(new Running(NEW_YEAR, NEW_YEAR.plusMillis(2), 2, "web-2"));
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

    @ParameterizedTest
    @ValueSource(strings = {"fixed-rate 60000000000", "fixed-delay 5", "once", "none"})
    void itIsWrittenAsItWasRead(String schedule) {
        String text = FORMAT_1.replace("fixed-rate 60000000000", schedule);
        assertThat(StateCodec.write(read(text))).isEqualTo(text);
    }

    @Test
    void additionsOpenAndThoseOfALaterReleaseAreSkipped() {
        String additions =
                "misses 6 |pause ann 1767225000000000000 a+%7C+b ~ |open 2 bob |replays 1767139200000000000 |asked 1767225000000000000"
                        + " |success 1767139200000000000 1767139260000000000 |silence 4 5 true |cause java.net.ConnectException refused"
                        + " |stack a.B.c%28B.java%3A1%29 |action ann 1767225000000000000 pause ~";
        String text = FORMAT_1.replace("misses 6", additions).replace(" 9000000000\n", " 9000000000 |attachment +x\n");

        TaskState state = read(text.replace("misses 6", "misses 6 |unheard-of 1 2"));
        TaskSnapshot task = state.snapshot(List.of(), 0);

        assertThat(task.paused().reason()).isEqualTo("a | b");
        assertThat(task.lockedOut()).isEqualTo(4);
        assertThat(task.replaysWaiting()).isOne();
        assertThat(task.lastError().causes()).containsExactly(new Cause("java.net.ConnectException", "refused"));
        assertThat(task.lastError().stack()).containsExactly("a.B.c(B.java:1)");
        assertThat(StateCodec.write(state)).isEqualTo(text);
    }

    @Test
    void aDeclarationKeepsItsDigest() {
        assertThat(StateCodec.digest("report", read(FORMAT_1).declaration())).isEqualTo(-4725334819549188278L);
    }

    @Test
    void theConstantsThatAreStoredKeepTheirSpelling() {
        LineFormat.Writer text = new LineFormat.Writer().line("all");
        Stream.of(
                        Dst.values(),
                        Misfire.values(),
                        OnCrash.values(),
                        Timeline.Activity.values(),
                        Outcome.values(),
                        MissReason.values())
                .forEach(constants -> text.add((Object[]) constants));

        assertThat(text)
                .hasToString("all once spring fire_once catch_up drop rerun abandon idle fire_run manual_run"
                        + " success failure timeout crashed starved overrun stalled downtime");
    }

    @Test
    void textThatIsCutShortHasMoreOrIsNewerIsRefused() {
        for (String text : List.of("", FORMAT_1.substring(0, 200), FORMAT_1 + "\nmore 1")) {
            assertThatThrownBy(() -> read(text)).isNotInstanceOf(StateCodec.NewerFormatException.class);
        }
        assertThatThrownBy(() -> read("format 2")).isInstanceOf(StateCodec.NewerFormatException.class);
    }

    private static TaskState read(String text) {
        return CODEC.read(
                text,
                new StateCodec.Opener(
                        "report", new Schedule.None(), TaskSettings.DEFAULTS, 0, Moment::at, event -> {}));
    }

    private static long at(long seconds) {
        return Nanos.sinceEpoch(NEW_YEAR.plusSeconds(seconds));
    }
}
