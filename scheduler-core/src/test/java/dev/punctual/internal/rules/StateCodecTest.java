package dev.punctual.internal.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.punctual.internal.engine.Rig;
import dev.punctual.internal.rules.TaskSettings.Dst;
import dev.punctual.internal.rules.TaskSettings.Misfire;
import dev.punctual.internal.rules.TaskSettings.OnCrash;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Stored text outlives releases. These expectations may be added to, and changed only with a new format. */
class StateCodecTest {

    private static final String STATE = """
            state 2 1767225700000000000
            schedule cron every+60s Europe%2FBerlin once
            settings misfire+catch_up+catchUpLimit+3+onCrash+abandon
            rescheduled fixed-rate 60000000000
            next 20000000000 -400000000000
            earlier ~ -460000000000 -420000000000 cron every+60s Europe%2FBerlin once
            waiting 2 -130000000000 -40000000000
            fires 24 7 5 2 1
            missed 1 2 3 4
            stretch -280000000000 -220000000000 2 starved report.build
            apart 6 8 1
            success -700000000000 -699000000000
            failing
            silence 699000000000 9000000000 5 1 20000000000
            open fire_run -160000000000 0 -159000000000 2 web-2 1000000000 1 ~ -1 java.io.IOException disk+full 0
            detached -200000000000 1 -199000000000 1 ~ ~ 0 bob
            asked -7000000000 1 -340000000000""";

    private static final String LOG = """
            run 1767225540000000000 3000000 250000000 crashed 1 0 web-1
            miss 1767225420000000000 1767225480000000000 2 starved report.build anonymous
            action ann 1767225000000000000 pause ~
            error 1767225540000000000 java.io.IOException disk+full%0A%7E 1 java.net.ConnectException ~ a.B.c""";

    @ParameterizedTest
    @ValueSource(strings = {"fixed-rate 60000000000", "fixed-delay 5", "once", "once-at 1767225700000000000", "none"})
    void aStateIsWrittenAsItWasRead(String schedule) {
        String text = STATE.replace("fixed-rate 60000000000", schedule);

        assertThat(Rig.CODEC.write(read(text))).isEqualTo(text);
    }

    @Test
    void aLogIsWrittenAsItWasRead() {
        assertThat(LogCodec.write(LogCodec.read(LOG, new TaskLog()))).isEqualTo(LOG);
    }

    @ParameterizedTest
    @CsvSource({
        "fires 24 7, fires 25 7",
        "fires 24 7, fires 24 8",
        "7 5 2 1, 7 4 2 1",
        "7 5 2 1, 7 4 3 1",
        "missed 1 2 3 4, missed 1 2 3",
        "waiting 2, waiting 3"
    })
    void aStateWhoseCountsDoNotAddUpIsRefused(String sound, String damaged) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> read(STATE.replace(sound, damaged)))
                .withMessageContaining("do not add up");
    }

    @Test
    void aDeclarationKeepsItsDigest() {
        assertThat(Rig.CODEC.digest("report", read(STATE).declaration())).isEqualTo(-6093608216897025324L);
    }

    @Test
    void theConstantsThatAreStoredKeepTheirSpelling() {
        LineFormat.Writer text = new LineFormat.Writer(0).line("all");
        Stream.of(
                        Dst.values(),
                        Misfire.values(),
                        OnCrash.values(),
                        Timeline.Activity.values(),
                        Outcome.values(),
                        MissReason.values())
                .flatMap(Stream::of)
                .forEach(text::add);

        assertThat(text)
                .hasToString("all once spring fire_once catch_up drop rerun abandon idle fire_run manual_run"
                        + " success failure timeout crashed unknown starved overrun stalled downtime");
    }

    @Test
    void textThatIsCutShortHasMoreOrIsNewerIsRefused() {
        for (String text : List.of("", "state 0", STATE.substring(0, 200), STATE + "\nmore 1")) {
            assertThatThrownBy(() -> read(text)).isNotInstanceOf(StateCodec.NewerFormatException.class);
        }
        assertThatThrownBy(() -> read("state 3")).isInstanceOf(StateCodec.NewerFormatException.class);
    }

    private static TaskState read(String text) {
        Declaration own = new Declaration(Schedule.NONE, Duration.ZERO, TaskSettings.DEFAULTS);
        return Rig.CODEC.read(text, new StateCodec.Opener("report", own, 0, Moment::at));
    }
}
