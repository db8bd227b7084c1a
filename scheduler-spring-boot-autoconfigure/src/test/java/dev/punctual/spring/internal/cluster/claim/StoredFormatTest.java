package dev.punctual.spring.internal.cluster.claim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.punctual.internal.rules.Fires;
import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings.Dst;
import dev.punctual.internal.rules.TaskSettings.Misfire;
import dev.punctual.internal.rules.TaskSettings.OnCrash;
import dev.punctual.internal.rules.TaskSnapshot.Failure;
import dev.punctual.internal.rules.TaskSnapshot.Miss;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.rules.TaskSnapshot.Run;
import dev.punctual.internal.rules.Timeline;
import dev.punctual.internal.time.Nanos;
import dev.punctual.spring.internal.cluster.claim.StoredTask.OpenRun;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Rows in format 1 are in users' databases. These expectations may be added to, and never changed. */
class StoredFormatTest {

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

    @Test
    void aRowInFormatOneOpens() {
        StoredTask task = StoredFormat.read(FORMAT_1);

        Schedule cron = task.declaration().schedule();
        assertThat(cron).hasToString("cron 0 0 2 * * * Europe/Berlin");
        assertThat(task.declaration())
                .isEqualTo(new Declaration(
                        cron, true, Misfire.CATCH_UP, Duration.ofSeconds(1), 3, null, Dst.ONCE, OnCrash.ABANDON));
        assertThat(task.rescheduled()).isEqualTo(new Schedule.FixedRate(Duration.ofMinutes(1)));
        assertThat(task.paused()).isTrue();
        assertThat(task.runWanted()).isFalse();
        assertThat(task.settled()).isEqualTo(at(100));
        assertThat(task.course()).isEqualTo(new Timeline.State(at(120), at(60), 1, Timeline.Activity.FIRE_RUN, true));
        Map<MissReason, Long> missed =
                Map.of(MissReason.STARVED, 1L, MissReason.OVERRUN, 2L, MissReason.STALLED, 3L, MissReason.DOWNTIME, 4L);
        assertThat(task.fires()).isEqualTo(new Fires(23, 7, missed, 5, 1, false));
        assertThat(task.openRun()).isEqualTo(new OpenRun(at(0), at(0) + 2_000_000, 2, false, "web-2", Nanos.NEVER));
        Instant due = NEW_YEAR.minusSeconds(60);
        assertThat(task.past())
                .isEqualTo(new StoredTask.Past(
                        6,
                        8,
                        at(-600),
                        9 * Nanos.SECOND,
                        new Failure(due, "java.io.IOException", "disk full\n~"),
                        List.of(new Run(
                                due, due.plusMillis(3), Duration.ofMillis(250), Outcome.CRASHED, 1, false, "web-1")),
                        6,
                        List.of(new Miss(
                                due.minusSeconds(120),
                                due.minusSeconds(60),
                                2,
                                MissReason.STARVED,
                                List.of("report.build", "anonymous")))));
    }

    @ParameterizedTest
    @ValueSource(strings = {"fixed-rate 60000000000", "fixed-delay 5", "once", "none"})
    void itIsWrittenAsItWasRead(String schedule) {
        String text = FORMAT_1.replace("fixed-rate 60000000000", schedule);

        assertThat(StoredFormat.write(StoredFormat.read(text))).isEqualTo(text);
    }

    @Test
    void aDeclarationKeepsItsDigest() {
        assertThat(StoredFormat.digest("report", StoredFormat.read(FORMAT_1).declaration()))
                .isEqualTo(-4725334819549188278L);
    }

    @Test
    void theConstantsThatAreStoredKeepTheirSpelling() {
        Lines.Writer text = new Lines.Writer().line("all");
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
    void aRowThatIsCutShortOrHasMoreIsRefused() {
        for (String text : List.of("", FORMAT_1.substring(0, 200), FORMAT_1 + "\nmore 1")) {
            assertThatThrownBy(() -> StoredFormat.read(text)).hasMessageStartingWith("its row is damaged");
        }
    }

    private static long at(long seconds) {
        return Nanos.sinceEpoch(NEW_YEAR.plusSeconds(seconds));
    }
}
