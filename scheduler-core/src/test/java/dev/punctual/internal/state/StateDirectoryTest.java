package dev.punctual.internal.state;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNoException;

import dev.punctual.internal.engine.OnRig;
import dev.punctual.internal.engine.Rig;
import dev.punctual.internal.engine.StateStore;
import dev.punctual.internal.engine.StoreUnavailableException;
import dev.punctual.internal.rules.LogCodec;
import dev.punctual.internal.rules.StateCodec;
import dev.punctual.internal.rules.TaskHistory;
import dev.punctual.internal.rules.TaskLog;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The files alone, with texts in place of tasks. */
class StateDirectoryTest extends OnRig {

    private static final class Task implements StateStore.Saveable {
        private final String name;
        private volatile String state = "first";
        private final AtomicInteger saves = new AtomicInteger();
        private volatile Thread savedBy;

        Task(String name) {
            this.name = name;
        }

        @Override
        public String name() {
            return name;
        }

        @Override
        public StateStore.Saved save(boolean withWholePast) {
            saves.incrementAndGet();
            savedBy = Thread.currentThread();
            return new StateStore.Saved(state, "", new TaskHistory(), !withWholePast, null, false);
        }
    }

    @TempDir
    Path directory;

    private final Task job = new Task("job");
    private Path file;
    private StateDirectory store;

    @BeforeEach
    void open() {
        file = directory.resolve("job.state");
        store = unstarted(directory);
        store.startOn(rig.engine.timebase());
    }

    @AfterEach
    void close() throws IOException {
        store.close();
    }

    @Test
    void changesAreWrittenOnceWithinFiveSecondsByAThreadOfItsOwn() {
        store.changed(job);
        rig.advance(3);
        job.state = "second";
        store.changed(job);
        rig.advance(1);

        assertThat(stateOf("job")).isEqualTo("second");
        rig.advance(3600);
        assertThat(job.saves).hasValue(1);
        assertThat(job.savedBy.getName()).isEqualTo("scheduling-state");
    }

    @Test
    void anUrgentWriteWaitsForNoTimeAndCloseWritesTheRest() throws IOException {
        store.writeSoon(job);
        store.changed(new Task("other"));
        rig.advance(0);
        assertThat(store.storedSchedules()).containsOnlyKeys("job");

        reopen();

        assertThat(store.storedSchedules()).containsOnlyKeys("job", "other");
    }

    @Test
    void nothingIsWrittenOnceTheDirectoryIsGivenUp() throws IOException {
        store.close();
        store.writeNow(job);
        assertThatExceptionOfType(StoreUnavailableException.class).isThrownBy(() -> store.commit(job));

        assertThat(file).doesNotExist();
    }

    @Test
    void namesStayApartAndInsideWhateverTheirCaseLengthAndCharacters() throws IOException {
        String key = "report." + "k".repeat(400);
        List<String> names =
                List.of("Job", "job", "JOB", "../job", "..", "a b\nü", "a_b__", key + "1", key + "2", "Report.x");
        for (String name : names) {
            Task task = new Task(name);
            task.state = "number " + names.indexOf(name);
            store.commit(task);
        }

        assertThat(names).allSatisfy(name -> assertThat(stateOf(name)).isEqualTo("number " + names.indexOf(name)));
        assertThat(directory.toFile().list())
                .hasSize(names.size() + 1)
                .allMatch(name -> name.matches("[a-z0-9_][a-z0-9._~-]{0,140}"));
        assertThat(store.storedSchedules()).containsOnlyKeys(names);
    }

    @Test
    void aFileCutOrChangedAtAnyByteIsSetAside() throws IOException {
        store.commit(job);
        byte[] whole = Files.readAllBytes(file);
        for (int place = 0; place < whole.length; place++) {
            byte[] changed = whole.clone();
            changed[place] ^= 0x40;
            for (byte[] damaged : List.of(Arrays.copyOf(whole, place), changed)) {
                log.clear();
                Files.write(file, damaged);

                assertThat(store.load("job")).isNull();
                assertThat(file).doesNotExist();
                assertThat(directory.resolve("job.state.damaged")).hasBinaryContent(damaged);
                assertThat(log).singleElement().asString().contains("task 'job' is damaged", "job.state.damaged");
            }
        }
        assertThat(store.health()).containsEntry("damaged", List.of("job"));
    }

    @Test
    void aLogMayEndWithAnEmptyText() throws IOException {
        String error = "error 0 Declined ~ 1 Refused ";
        Files.write(file, new StateRecord("job", 0, null, false, false, "first", error, "history 1\n").toBytes());

        assertThatNoException().isThrownBy(() -> LogCodec.read(store.load("job").log(), new TaskLog()));
    }

    @Test
    void anotherTasksFileIsNotTakenForOnesOwn() throws IOException {
        store.commit(job);
        Files.copy(file, directory.resolve("copy.state"));

        assertThat(store.load("copy")).isNull();
        assertThat(log).singleElement().asString().contains("belongs to task 'job'");
    }

    @Test
    void manyWritesAppendAndTheFileStaysBounded() throws IOException {
        for (int write = 1; write <= 300; write++) {
            job.state = write + "x".repeat(1000);
            store.commit(job);

            assertThat(stateOf("job")).isEqualTo(job.state);
            long mostBytes = write <= StateFiles.REPLACEMENTS_AT_ONCE ? 1100 : 66 << 10;
            assertThat(Files.size(file)).isLessThan(mostBytes);
        }
        assertThat(Files.size(file)).isGreaterThan(2000);
    }

    @Test
    void anAppendThatIsCutAtAnyByteLeavesTheRecordBeforeAndHarmsNoneAfter() throws IOException {
        byte[] second = new StateRecord("job", 0, null, false, false, "second", "", "history 1\n").toBytes();
        for (int length = 1; length < second.length; length++) {
            Files.write(file, new StateRecord("job", 0, null, false, false, "first", "", "history 1\n").toBytes());
            for (int kill = 0; kill < 2; kill++) {
                Files.write(file, Arrays.copyOf(second, length), StandardOpenOption.APPEND);
                assertThat(stateOf("job")).isEqualTo("first");
            }
            Files.write(file, second, StandardOpenOption.APPEND);
            assertThat(stateOf("job")).isEqualTo("second");
        }
        assertThat(log).isNotEmpty().allMatch(line -> line.contains("cut short"));
    }

    @Test
    void aNewerFormatIsRefusedAndLeftAsItIs() throws IOException {
        Files.writeString(file, "punctual-state 3\nwho knows");
        assertThatIllegalStateException()
                .isThrownBy(() -> store.load("job"))
                .withMessageContainingAll("job.state", "format 3");
        assertThat(file).exists();

        store.close();
        Path lock = Files.writeString(directory.resolve("punctual.lock"), "punctual-state 4\n");
        assertThatIllegalStateException().isThrownBy(() -> unstarted(directory)).withMessageContaining("format 4");
        assertThat(lock).hasContent("punctual-state 4\n");
    }

    @Test
    void aDirectoryInUseOrUnwritableIsRefused() throws IOException {
        assertThatIllegalStateException()
                .isThrownBy(() -> unstarted(directory.resolve(".")))
                .withMessageContaining("in use by another application in this process");

        Path below = Files.createFile(directory.resolve("file")).resolve("state");
        assertThatIllegalStateException()
                .isThrownBy(() -> unstarted(below))
                .withMessageContaining(below + " cannot be written")
                .withCauseInstanceOf(IOException.class);
    }

    @Test
    void aFailingDiskIsLoggedOnceShownInHealthAndCaughtUpWith() throws IOException {
        store.commit(job);
        Path obstacle = Files.createDirectory(directory.resolve("job.state.tmp"));
        job.state = "second";
        store.writeSoon(job);
        store.commit(new Task("other"));
        rig.advance(60);

        assertThat(stateOf("job")).isEqualTo("first");
        assertThat(log).singleElement().asString().contains("task 'job' cannot be written");
        assertThat(store.health())
                .containsEntry("writable", false)
                .containsEntry("unwrittenTasks", 1)
                .containsEntry("failingSince", Rig.START.toString());

        Files.delete(obstacle);
        rig.advance(5);

        assertThat(stateOf("job")).isEqualTo("second");
        assertThat(store.health()).containsEntry("writable", true).doesNotContainKey("error");
        assertThat(log).last().asString().contains("can be written again");
    }

    @Test
    void stateIsDroppedThirtyDaysAfterItsTaskLastExisted() throws IOException {
        Path foreign = Files.writeString(directory.resolve("terraform.state"), "not ours");
        Task yearly = new Task("yearly");
        store.commit(job);
        store.commit(yearly);
        reopen();
        store.commit(yearly);
        store.endStartUp();

        rig.time.advance(Duration.ofDays(30));
        assertThat(file).exists();
        rig.time.advance(Duration.ofDays(1));
        assertThat(file).doesNotExist();

        reopen();
        store.endStartUp();
        rig.time.advance(Duration.ofDays(30));
        assertThat(stateOf(yearly.name())).isEqualTo("first");
        assertThat(foreign).exists();
    }

    @Test
    void aStartUpThatFailsDropsNothing() throws IOException {
        store.commit(job);
        reopen();
        rig.time.advance(Duration.ofDays(40));
        reopen();

        assertThat(file).exists();
    }

    private String stateOf(String name) {
        return store.load(name).state();
    }

    private void reopen() throws IOException {
        close();
        open();
    }

    /** Real time stands still for it, so it replaces files a hundred times and then appends. */
    private static StateDirectory unstarted(Path directory) {
        return new StateDirectory(
                directory, new StateCodec((expression, zone, dst) -> null), () -> 0, FileOutputStream::new);
    }
}
