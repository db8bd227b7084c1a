package dev.punctual.internal.state;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.punctual.CurrentFire;
import dev.punctual.internal.engine.KeyTasks;
import dev.punctual.internal.engine.OnRig;
import dev.punctual.internal.engine.Rig;
import dev.punctual.internal.engine.StoreProblem;
import dev.punctual.internal.engine.StoreUnavailableException;
import dev.punctual.internal.engine.StubCluster;
import dev.punctual.internal.engine.TaskSpec;
import dev.punctual.internal.engine.Tuning;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskAction;
import dev.punctual.internal.rules.TaskLog;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.rules.TaskSnapshot;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each kind of write meets a disk that is full, or is damaged afterwards. Each new start is that after a kill. */
class FailingDiskTest extends OnRig {

    private static final long HOUR = 3600;
    private static final Schedule HOURLY = Rig.cron(HOUR);

    @TempDir
    Path root;

    private final List<String> runs = new ArrayList<>();
    private final AtomicLong freeBytes = new AtomicLong(Long.MAX_VALUE);
    private int starts;
    private StateDirectory store;
    private KeyTasks keys;

    @BeforeEach
    void start() {
        store = new StateDirectory(
                directory(), Rig.CODEC, () -> 0, (file, append) -> new FileOutputStream(file, append) {
                    @Override
                    public void write(byte[] bytes) throws IOException {
                        int fitting = (int) Math.min(bytes.length, freeBytes.get());
                        super.write(bytes, 0, fitting);
                        freeBytes.addAndGet(-fitting);
                        if (fitting < bytes.length) {
                            throw new IOException("No space left on device");
                        }
                    }
                });
        rig.engine.keepStateIn(store);
        keys = rig.engine.keysOf("order");
    }

    @AfterEach
    void close() throws IOException {
        store.close();
    }

    /** After a hundred writes, a write appends in place of replacing the file. */
    @ParameterizedTest
    @CsvSource({"0, 0", "0, 100", "100, 0", "100, 100"})
    void anActionThatCannotBeStoredIsRefusedAndChangesNothing(int earlierWrites, long room) throws IOException {
        schedule("job", HOURLY);
        rig.advance(HOUR + 10);
        IntStream.range(0, earlierWrites).forEach(write -> rig.steer("job", TaskAction.Kind.RESUME));
        TaskSnapshot before = rig.snapshot("job");

        for (TaskAction action : List.of(
                TaskAction.pause("ann", null, null),
                TaskAction.of(TaskAction.Kind.RUN, "ann"),
                TaskAction.replay("ann", Rig.START.plusSeconds(HOUR), null),
                TaskAction.reschedule("ann", Rig.rate(1)))) {
            freeBytes.set(room);
            assertRefused(() -> rig.task("job").steer(action));
        }

        assertThat(rig.snapshot("job")).isEqualTo(before);
        killAndStartAt(HOUR + 10);
        schedule("job", HOURLY);
        rig.advance(0);
        assertThat(rig.snapshot("job")).isEqualTo(before);
        assertThat(runs).containsExactly("job 01:00");
    }

    @Test
    void aPauseOfEverythingOutlivesAKillAndSkipsTheFiresOfTheDowntime() throws IOException {
        schedule("job", HOURLY);
        rig.advance(10);
        rig.engine.fleet().steerAll(TaskAction.pause("ann", "upgrade", Rig.START.plusSeconds(3 * HOUR + 10)));

        killAndStartAt(2 * HOUR + 10);
        schedule("job", HOURLY);
        assertThat(rig.snapshot("job").paused().reason()).isEqualTo("upgrade");
        rig.advance(2 * HOUR);

        assertThat(runs).containsExactly("job 04:00");
        assertThat(rig.snapshot("job").fires().skipped()).isEqualTo(3);
        assertThat(rig.snapshot("job").fires().missed()).isZero();
    }

    @ParameterizedTest
    @ValueSource(longs = {0, 10})
    void aPauseOrResumeOfEverythingThatCannotBeStoredIsRefused(long room) throws IOException {
        schedule("job", HOURLY);
        rig.advance(10);
        TaskAction pause = TaskAction.pause("ann", null, null);
        freeBytes.set(room);
        assertRefused(() -> rig.engine.fleet().steerAll(pause));
        assertThat(rig.snapshot("job").paused()).isNull();
        killAndStartAt(10);
        assertThat(rig.engine.fleet().pauses()).isEmpty();

        rig.engine.fleet().steerAll(pause);
        freeBytes.set(room);
        assertRefused(() -> rig.engine.fleet().steerAll(TaskAction.of(TaskAction.Kind.RESUME, "ann")));
        assertThat(rig.engine.fleet().pauses()).hasSize(1);
        killAndStartAt(10);
        assertThat(rig.engine.fleet().pauses()).hasSize(1);
    }

    @Test
    void aPauseOfEverythingThatTheDiskRefusesDoesNotReachTheCluster() {
        StubCluster cluster = StubCluster.running("job", 2);
        rig.engine.fleet().join(cluster);
        rig.engine.fleet().steerAll(TaskAction.pause("ann", null, null));

        freeBytes.set(0);
        assertRefused(() -> rig.engine.fleet().steerAll(TaskAction.of(TaskAction.Kind.RESUME, "ann")));

        assertThat(cluster.steered()).hasSize(1);
    }

    @Test
    void aKeyThatWaitsForTheDiskKeepsNoPlaceInItsGroup() {
        Tuning ledger = new Tuning().group("ledger", 1);
        TaskSpec order = once("order.a", 60);
        keys.put(order.with(order.declaration().with(ledger.build())));
        rig.add("job", HOURLY, ledger, attempt -> {});

        freeBytes.set(0);
        rig.advance(HOUR);

        assertThat(runs).isEmpty();
        assertThat(rig.starts("job")).containsExactly(HOUR);
    }

    @Test
    void theTimeThatAProcessWasDownIsNotTakenForTheLengthOfARun() throws IOException {
        rig.add("job", HOURLY, Rig.taking(10));
        rig.advance(HOUR + 5);

        killAndStartAt(HOUR + 600);
        rig.engine.schedule(new TaskSpec("job", spec("job", HOURLY).declaration(), true, attempt -> {}));

        assertThat(rig.snapshot("job").recentRuns()).singleElement().matches(run -> run.outcome() == Outcome.CRASHED);
        assertThat(TaskLog.usualDuration(rig.snapshot("job").recentRuns())).isNull();
    }

    @Test
    void anActionIsStoredThoughTheDiskFillsRightAfterIt() throws IOException {
        schedule("job", HOURLY);
        rig.advance(10);
        rig.engine.onEvent((name, entry) -> freeBytes.set(0));

        rig.task("job").steer(TaskAction.pause("ann", "audit", null));

        killAndStartAt(20);
        schedule("job", HOURLY);
        assertThat(rig.snapshot("job").paused().reason()).isEqualTo("audit");
    }

    @Test
    void anActionOnATaskThatWaitsForTheApplicationIsStored() throws IOException {
        rig.engine.schedule(new TaskSpec("job", spec("job", HOURLY).declaration(), true, attempt -> {}));
        rig.steer("job", TaskAction.Kind.PAUSE);

        killAndStartAt(10);
        schedule("job", HOURLY);
        rig.advance(HOUR);

        assertThat(rig.snapshot("job").fires().skipped()).isOne();
    }

    @Test
    void aPutThatCannotBeStoredIsRefusedAndChangesNothing() throws IOException {
        keys.put(once("order.done", 1));
        keys.put(once("order.waiting", HOUR));
        rig.advance(10);

        freeBytes.set(0);
        for (String name : List.of("order.new", "order.done", "order.waiting")) {
            assertRefused(() -> keys.put(once(name, 60)));
        }
        assertThat(rig.engine.task("order.new")).isEmpty();
        assertThat(store.problems()).singleElement().matches(problem -> problem.until() == null);
        rig.advance(10);
        assertThat(store.health()).containsEntry("writable", false);
        freeBytes.set(Long.MAX_VALUE);
        rig.advance(2 * HOUR);

        assertThat(runs).containsExactly("order.done 00:00:01", "order.waiting 01:00");
        assertThat(store.problems())
                .containsExactly(new StoreProblem(
                        null,
                        "java.io.IOException: No space left on device",
                        Rig.START.plusSeconds(10),
                        Rig.START.plusSeconds(22)));
        assertThat(directory().toFile().list())
                .containsOnly("punctual.lock", "order.done.state", "order.waiting.state");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aOneTimeKeyWaitsUntilItsStartCanBeStored(boolean isKilled) throws IOException {
        keys.put(once("order.a", 60));
        freeBytes.set(0);
        rig.advance(HOUR);
        assertThat(runs).isEmpty();

        if (isKilled) {
            killAndStartAt(HOUR);
            keys.declare(once("order.a", 60));
        }
        freeBytes.set(Long.MAX_VALUE);
        rig.advance(5);

        assertThat(runs).containsExactly("order.a 00:01");
        assertThat(rig.snapshot("order.a").fires().started()).isOne();
    }

    @Test
    void aRepeatingTaskGoesOnAndNoFireThatItRanIsRepeated() throws IOException {
        schedule("job", HOURLY);
        rig.advance(10);
        freeBytes.set(0);
        rig.advance(HOUR);

        for (long second : List.of(HOUR + 20, HOUR + 30)) {
            killAndStartAt(second);
            schedule("job", HOURLY);
            rig.advance(0);
        }
        rig.advance(HOUR);

        assertThat(runs).containsExactly("job 01:00", "job 02:00");
        assertThat(log)
                .filteredOn(line -> line.contains("has run while its state could not be written"))
                .hasSize(1);
    }

    @Test
    void aDiskThatWorksAgainGetsAllThatItMissed() throws IOException {
        schedule("job", HOURLY);
        rig.advance(10);
        freeBytes.set(50);
        rig.advance(2 * HOUR);
        freeBytes.set(Long.MAX_VALUE);
        rig.advance(5);

        killAndStartAt(3 * HOUR + 10);
        schedule("job", HOURLY);
        rig.advance(0);

        assertThat(runs).containsExactly("job 01:00", "job 02:00", "job 03:00");
        assertThat(rig.snapshot("job").recentRuns()).hasSize(3);
    }

    @Test
    void aRunWhoseEndCannotBeStoredIsRepeatedOnlyAsACrash() throws IOException {
        rig.add("job", HOURLY, attempt -> freeBytes.set(0));
        rig.advance(HOUR);

        killAndStartAt(HOUR + 10);
        schedule("job", HOURLY);
        rig.advance(0);

        assertThat(rig.snapshot("job").recentRuns())
                .extracting(TaskSnapshot.Run::outcome)
                .containsExactly(Outcome.CRASHED, Outcome.SUCCESS);
    }

    @Test
    void aChangeOfAnyByteCostsNoMoreThanItsOwnRecord() throws IOException {
        keys.put(spec("order.a", HOURLY));
        rig.advance(HOUR);
        rig.task("order.a").steer(TaskAction.reschedule("ann", Rig.rate(60)));
        rig.advance(60);
        Path file = directory().resolve("order.a.state");
        byte[] whole = Files.readAllBytes(file);
        int lastRecord = new String(whole, StandardCharsets.UTF_8).lastIndexOf(StateRecord.HEADER);
        String lastState = StateRecord.read(whole).record().state();
        String stateBefore =
                StateRecord.read(Arrays.copyOf(whole, lastRecord)).record().state();

        for (int place = 0; place < whole.length; place++) {
            byte[] changed = whole.clone();
            changed[place] ^= 0x40;
            StateRecord.Found found = StateRecord.read(changed);

            assertThat(found.record().state())
                    .as("byte %d", place)
                    .isEqualTo(place < lastRecord ? lastState : stateBefore);
            assertThat(found.damaged() || found.cutShort()).as("byte %d", place).isTrue();
        }
    }

    private void killAndStartAt(long second) throws IOException {
        Path killed = directory();
        starts++;
        Files.createDirectory(directory());
        for (String file : killed.toFile().list()) {
            Files.copy(killed.resolve(file), directory().resolve(file));
        }
        rig.close();
        store.close();
        freeBytes.set(Long.MAX_VALUE);
        rig = new Rig(1);
        rig.advance(second);
        start();
    }

    private Path directory() {
        return root.resolve("disk" + starts);
    }

    private void schedule(String name, Schedule schedule) {
        rig.engine.schedule(spec(name, schedule));
    }

    private TaskSpec once(String name, long second) {
        return spec(name, Schedule.onceAt(Rig.START.plusSeconds(second)));
    }

    private TaskSpec spec(String name, Schedule schedule) {
        return new TaskSpec(
                name,
                schedule,
                Duration.ZERO,
                TaskSettings.DEFAULTS,
                false,
                attempt -> runs.add(
                        name + " " + LocalTime.ofInstant(CurrentFire.get().due(), ZoneOffset.UTC)));
    }

    private static void assertRefused(ThrowingCallable change) {
        assertThatExceptionOfType(StoreUnavailableException.class)
                .isThrownBy(change)
                .withMessageContaining("No space left");
    }
}
