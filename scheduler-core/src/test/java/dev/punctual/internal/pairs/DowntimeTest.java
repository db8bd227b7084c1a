package dev.punctual.internal.pairs;

import static dev.punctual.internal.engine.Rig.START;
import static dev.punctual.internal.engine.Rig.cron;
import static dev.punctual.internal.rules.MissReason.DOWNTIME;
import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.CurrentFire;
import dev.punctual.internal.engine.ManagedTask;
import dev.punctual.internal.engine.OnRig;
import dev.punctual.internal.engine.Rig;
import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.engine.Tuning;
import dev.punctual.internal.engine.Work;
import dev.punctual.internal.rules.AttemptResult;
import dev.punctual.internal.rules.AttemptStart;
import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.FireCounts;
import dev.punctual.internal.rules.LogEntry;
import dev.punctual.internal.rules.MissReason;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.StoredTask;
import dev.punctual.internal.rules.TaskEvent;
import dev.punctual.internal.rules.TaskEvent.Signal;
import dev.punctual.internal.rules.TaskSettings.Dst;
import dev.punctual.internal.rules.TaskSettings.Misfire;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.state.StateDirectory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Downtime together with a calendar, a deploy or a profile. Times are seconds since a midnight that begins a Friday. */
class DowntimeTest extends OnRig {

    private static final long MINUTE = 60;
    private static final long HOUR = 60 * MINUTE;
    private static final long DAY = 24 * HOUR;
    private static final long MONDAY = 3 * DAY;
    private static final long TWO = 2 * HOUR;
    private static final Schedule NIGHTLY = cron(DAY, TWO);
    private static final String NAME = "tenant.a";

    /** Where a task's state is kept. */
    enum Store {
        DIRECTORY,
        KEY_IN_DIRECTORY,
        TEXT
    }

    @TempDir
    Path path;

    private final List<Long> dues = new ArrayList<>();
    private Store store = Store.DIRECTORY;
    private StateDirectory directory;
    private StoredTask row;
    private long now;

    static Stream<Arguments> storesAndMisfires() {
        return Stream.of(Store.values())
                .flatMap(store -> Stream.of(Arguments.of(store, null), Arguments.of(store, Misfire.CATCH_UP)));
    }

    @ParameterizedTest
    @MethodSource("storesAndMisfires")
    void aWeekendThatTheCalendarSkipsUsesUpNeitherTheLateRunNorTheLimit(Store kept, Misfire misfire)
            throws IOException {
        store = kept;
        Tuning tuning = weekdays().misfire(misfire).catchUpLimit(1).maxSilence(25 * HOUR);
        start(0, NIGHTLY, tuning);
        runUntil(12 * HOUR);

        start(MONDAY + 9 * HOUR, NIGHTLY, tuning);

        assertThat(dues).containsExactly(TWO, MONDAY + TWO);
        assertLedger(4, 2, 2, 0);
    }

    @ParameterizedTest
    @EnumSource
    void aWeekendThatTheCalendarSkipsIsNoSilenceThoughItWasDowntime(Store kept) throws IOException {
        store = kept;
        start(0, NIGHTLY, weekdays().maxSilence(25 * HOUR));
        runUntil(12 * HOUR);

        start(MONDAY - HOUR, NIGHTLY, weekdays().maxSilence(25 * HOUR));

        assertThat(snapshot().silence()).hasHours(24);
        assertThat(snapshot().silenceExceeded()).isFalse();
    }

    @ParameterizedTest
    @MethodSource("storesAndMisfires")
    void aFireThatBothSchedulesNameRunsLate(Store kept, Misfire misfire) throws IOException {
        deployAroundTwo(kept, misfire, cron(12 * HOUR, TWO));
        runUntil(15 * HOUR);

        assertThat(dues).containsExactly(TWO, 14 * HOUR);
        assertLedger(2, 2, 0, 0);
        assertThat(warnings()).isEmpty();
    }

    @ParameterizedTest
    @MethodSource("storesAndMisfires")
    void soDoesOneWhoseExpressionIsOnlySpeltAnew(Store kept, Misfire misfire) throws IOException {
        deployAroundTwo(
                kept,
                misfire,
                Schedule.cron("every 86400s from 7200s ?", ZoneOffset.UTC, Dst.ONCE, Rig.fires(DAY, TWO)));

        assertThat(dues).containsExactly(TWO);
        assertLedger(1, 1, 0, 0);
    }

    @ParameterizedTest
    @MethodSource("storesAndMisfires")
    void aFireThatOnlyTheOldScheduleNamesIsCountedAndLogged(Store kept, Misfire misfire) throws IOException {
        deployAroundTwo(kept, misfire, cron(DAY, 14 * HOUR));

        assertThat(dues).isEmpty();
        assertLedger(1, 0, 0, 1);
        assertThat(warnings())
                .singleElement()
                .asString()
                .contains("has missed 1 fire(s) of its old schedule", "02:00:00Z");
    }

    @ParameterizedTest
    @MethodSource("storesAndMisfires")
    void aTimeThatOnlyMovedWithinTheDowntimeRunsOnce(Store kept, Misfire misfire) throws IOException {
        deployAroundTwo(kept, misfire, cron(DAY, TWO + 5 * MINUTE));
        runUntil(DAY + 3 * HOUR);

        assertThat(dues).containsExactly(TWO, DAY + TWO + 5 * MINUTE);
        assertLedger(2, 2, 0, 0);
    }

    @ParameterizedTest
    @EnumSource
    void catchingUpAfterADeployRunsEveryFireThatBothName(Store kept) throws IOException {
        store = kept;
        Tuning tuning = new Tuning().misfire(Misfire.CATCH_UP);
        start(110 * MINUTE, cron(5 * MINUTE), tuning);

        start(130 * MINUTE, cron(2 * MINUTE), tuning);

        assertThat(dues).containsExactly(120 * MINUTE, 130 * MINUTE);
        assertLedger(4, 2, 0, 2);
    }

    @ParameterizedTest
    @EnumSource
    void aFireThatItsJitterStillDelaysOutlastsADeploy(Store kept) throws IOException {
        store = kept;
        start(TWO - 10 * MINUTE, NIGHTLY, new Tuning().jitter(10 * HOUR));

        start(TWO + 1, cron(12 * HOUR, TWO), new Tuning().jitter(10 * HOUR));
        assertThat(dues).isEmpty();
        runUntil(13 * HOUR);

        assertThat(dues).containsExactly(TWO);
    }

    @ParameterizedTest
    @CsvSource({
        "DIRECTORY, DROP, CATCH_UP, 3",
        "DIRECTORY, CATCH_UP, DROP, 0",
        "KEY_IN_DIRECTORY, FIRE_ONCE, CATCH_UP, 3",
        "TEXT, DROP, CATCH_UP, 3",
        "TEXT, CATCH_UP, FIRE_ONCE, 1"
    })
    void theMisfireOfTheNewReleaseDecidesWhatIsMadeUp(Store kept, Misfire before, Misfire after, long runs)
            throws IOException {
        store = kept;
        start(0, NIGHTLY, new Tuning().misfire(before));

        start(3 * DAY, NIGHTLY, new Tuning().misfire(after));

        assertLedger(3, runs, 0, 3 - runs);
    }

    @Test
    void aTaskThatIsScheduledSomeMinutesAfterStartUpWasNotLeftOut() throws IOException {
        start(0, NIGHTLY, new Tuning());
        startWithoutTask(3 * HOUR);
        rig.advance(10 * MINUTE);

        rig.add(NAME, NIGHTLY, attempt -> {});
        rig.advance(0);

        assertThat(rig.dues(NAME)).containsExactly(TWO);
    }

    @ParameterizedTest
    @CsvSource({"FIRE_ONCE, true", "CATCH_UP, true", "CATCH_UP, false"})
    void aTaskThatWasLeftOutForThreeWeeksSkipsThem(Misfire misfire, boolean shutsDownCleanly) throws IOException {
        start(0, NIGHTLY, new Tuning().misfire(misfire));
        runUntil(12 * HOUR);
        startWithoutTask(12 * HOUR);
        runUntil(21 * DAY + 12 * HOUR);
        if (!shutsDownCleanly) {
            // What a kill leaves is what the files hold now.
            Path copy = Files.createDirectory(path.resolve("copy"));
            Files.copy(path.resolve(NAME + ".state"), copy.resolve(NAME + ".state"));
            path = copy;
        }

        start(now, NIGHTLY, new Tuning().misfire(misfire));
        assertLedger(22, 1, 21, 0);
        assertThat(snapshot().silence()).hasHours(10);

        start(now + DAY, NIGHTLY, new Tuning().misfire(misfire));
        assertThat(dues).containsExactly(TWO, 22 * DAY + TWO);
    }

    @ParameterizedTest
    @ValueSource(longs = {40, 95})
    void aTaskThatTookTheNameOfACancelledOneDuringItsRunIsTheOneThatIsKept(long shutdown) throws IOException {
        startWithoutTask(0);
        Future<?> cancelled = rig.add(NAME, Rig.rate(10), Rig.taking(50));
        rig.advance(25);
        cancelled.cancel(false);
        rig.add(NAME, NIGHTLY, Rig.taking(0));
        rig.advance(shutdown - 25);
        assertThat(snapshot().fires().waiting()).isZero();

        start(3 * HOUR, NIGHTLY, new Tuning());

        assertThat(dues).containsExactly(TWO);
        assertLedger(4, 2, 2, 0);
    }

    @AfterEach
    void shutDown() throws IOException {
        rig.close();
        if (directory != null) {
            directory.close();
        }
    }

    static Tuning weekdays() {
        return new Tuning()
                .skipWhen(fire -> fire.atZone(ZoneOffset.UTC).getDayOfWeek().compareTo(DayOfWeek.FRIDAY) > 0);
    }

    private void deployAroundTwo(Store kept, Misfire misfire, Schedule anew) throws IOException {
        store = kept;
        start(TWO - 10 * MINUTE, NIGHTLY, new Tuning().misfire(misfire));
        start(TWO + 10 * MINUTE, anew, new Tuning().misfire(misfire));
    }

    /** Shuts the application down, and starts it again at the second. */
    private void start(long second, Schedule schedule, Tuning tuning) throws IOException {
        Declaration declared = new Declaration(schedule, Duration.ZERO, tuning.build());
        if (store != Store.TEXT) {
            startWithoutTask(second);
            Work work = attempt -> dues.add(secondOf(CurrentFire.get().due()));
            rig.engine.scheduleKey(
                    store == Store.DIRECTORY ? NAME : "tenant", new TaskSpec(NAME, declared, false, work));
        } else if (row == null) {
            row = new StoredTask(declared, 0, StoredTask.at(second));
        } else {
            row.deploy(second, declared);
        }
        now = second;
        runUntil(second);
    }

    private void startWithoutTask(long second) throws IOException {
        shutDown();
        rig = new Rig(1);
        rig.advance(second);
        directory = new StateDirectory(path, Rig.CODEC);
        rig.engine.keepStateIn(directory);
        directory.endStartUp();
    }

    private void runUntil(long second) {
        if (store != Store.TEXT) {
            rig.advance(second - now);
        }
        while (row != null && row.open().wakeAt() <= StoredTask.at(second).wall()) {
            Moment moment =
                    Moment.at(Math.max(row.open().wakeAt(), row.open().now().wall()));
            AttemptStart start =
                    row.sendFor(moment, state -> Signal.THREAD_FREE).start();
            if (start != null) {
                dues.add(secondOf(start.due()));
                row.sendFor(moment, state -> new TaskEvent.AttemptEnded(state.openRun(), AttemptResult.SUCCESS, false));
            }
        }
        now = second;
        snapshot();
    }

    private TaskSnapshot snapshot() {
        return store == Store.TEXT
                ? row.snapshot(now)
                : rig.engine.task(NAME).map(ManagedTask::snapshot).orElse(null);
    }

    private List<String> warnings() {
        return store != Store.TEXT
                ? log
                : row.events.stream()
                        .flatMap(entry ->
                                entry instanceof LogEntry.Warning warning ? Stream.of(warning.line()) : Stream.empty())
                        .toList();
    }

    private void assertLedger(long due, long started, long skipped, long downtime) {
        assertThat(snapshot().fires())
                .isEqualTo(new FireCounts(
                        due, started, MissReason.each(reason -> reason == DOWNTIME ? downtime : 0), skipped, 0, false));
    }

    private static long secondOf(Instant instant) {
        return Duration.between(START, instant).toSeconds();
    }
}
