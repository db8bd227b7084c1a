package dev.punctual.internal.state;

import dev.punctual.internal.engine.StateStore;
import dev.punctual.internal.engine.StoreProblem;
import dev.punctual.internal.engine.StoreUnavailableException;
import dev.punctual.internal.log.Log;
import dev.punctual.internal.rules.SharedPauses;
import dev.punctual.internal.rules.StateCodec;
import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.time.Timebase;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps node tasks in a directory, a file for each. Any thread may call it.
 *
 * <p>A task's state is read under its file's lock, so the later write always holds the later state. That lock therefore
 * comes before the task's, and no method that is called under a task's lock takes it.
 */
public final class StateDirectory implements StateStore, AutoCloseable {

    /** Stands for the writes that were refused, and is tried again in their place. */
    private static final Saveable PROBE = new Saveable() {
        @Override
        public String name() {
            return "";
        }

        @Override
        public @Nullable Saved save(boolean withWholePast) {
            return null;
        }
    };

    private static final long LONGEST_START_UP_WAIT = Nanos.SECOND / 4;

    private static final String PAUSES = "pauses";

    private final Path directory;
    private final StateCodec codec;
    private final StateFiles files;
    private final StateHealth health;

    private final StateReader reader;
    private final UnusedFiles unused;

    /** The tasks whose files have the mark of a run that was not recorded. */
    private final Set<String> marked = ConcurrentHashMap.newKeySet();

    // Set once, before any task is heard of.
    private volatile Clock clock = Clock.systemUTC();
    private volatile @Nullable StateWriter writer;

    private volatile boolean startUpIsOver;
    private final AtomicBoolean closed = new AtomicBoolean();

    /**
     * Opens a directory, which is created if need be.
     *
     * @throws IllegalStateException if it cannot be written, is in use, or is in a newer format
     */
    public StateDirectory(Path directory, StateCodec codec) {
        this(directory, codec, System::nanoTime, FileOutputStream::new);
    }

    StateDirectory(Path directory, StateCodec codec, LongSupplier realNanos, StateFile.Disk disk) {
        this.directory = directory.toAbsolutePath();
        this.codec = codec;
        this.health = new StateHealth(this.directory);
        try {
            this.files = new StateFiles(this.directory, realNanos, disk);
        } catch (IOException cause) {
            throw new IllegalStateException(
                    "The state directory " + this.directory + " cannot be written: " + cause, cause);
        }
        this.reader = new StateReader(files, health, () -> clock.instant());
        this.unused = new UnusedFiles(files);
    }

    @Override
    public synchronized void startOn(Timebase timebase) {
        if (writer == null) {
            clock = timebase.clock();
            StateWriter started = new StateWriter(timebase, task -> writeOrRetry(task, false), this::upkeep);
            started.start();
            writer = started;
        }
    }

    /**
     * Hears that the application has declared its tasks. Their files are written before this returns, unless they are so
     * many that it would hold up start-up. Only from now on is the state of other tasks dropped.
     */
    public void endStartUp() {
        StateWriter present = writer;
        if (present != null) {
            long start = System.nanoTime();
            present.writeUrgentWhile(() -> System.nanoTime() - start < LONGEST_START_UP_WAIT);
            present.startUpkeep();
            startUpIsOver = true;
        }
    }

    @Override
    public StateCodec codec() {
        return codec;
    }

    @Override
    public @Nullable Saved load(String name) {
        Saved saved = reader.load(name);
        if (saved != null && saved.method() != null) {
            unused.keepKeysOf(saved.method());
        }
        return saved;
    }

    @Override
    public Map<String, RuntimeException> loadKeys(String method, BiConsumer<String, Saved> keys) {
        try {
            return reader.loadKeys(method, keys, unused.keepKeysOf(method));
        } catch (IOException cause) {
            throw unreadable(cause);
        }
    }

    /** Returns the declared schedule of each stored task that is no key, as {@link StateCodec#write(Schedule)} has it. */
    public Map<String, String> storedSchedules() {
        try {
            return unused.allButKnownKeys().stream()
                    .flatMap(file -> Stream.ofNullable(file.lastRecord()))
                    .filter(record -> record.method() == null)
                    .collect(Collectors.toMap(
                            StateRecord::name, record -> StateCodec.scheduleIn(record.state()), (one, copy) -> one));
        } catch (IOException cause) {
            throw unreadable(cause);
        }
    }

    private UncheckedIOException unreadable(IOException cause) {
        return new UncheckedIOException("The state directory " + directory + " cannot be read: " + cause, cause);
    }

    @Override
    public void damaged(String name, RuntimeException cause) {
        reader.setAside(name, cause);
    }

    @Override
    public void changed(Saveable task) {
        writer().writeLater(task);
    }

    @Override
    public void writeSoon(Saveable task) {
        writer().writeSoon(task);
    }

    @Override
    public boolean writeNow(Saveable task) {
        writer().leaveToCaller(task);
        return writeOrRetry(task, true);
    }

    @Override
    public void commit(Saveable task) {
        try {
            if (!write(task, false)) {
                throw new StoreUnavailableException(
                        "Cannot change task '" + task.name() + "': the application is closing", null);
            }
        } catch (IOException cause) {
            throw refusal(task.name(), cause);
        }
    }

    @Override
    public void requireWritable(String name) {
        try {
            files.probe();
        } catch (IOException cause) {
            throw refusal(name, cause);
        }
    }

    @Override
    public void runsUnrecorded(String name) {
        try {
            files.with(
                    files.of(name),
                    file -> !marked.contains(name)
                            && file.unrecordedMark().toFile().createNewFile()
                            && marked.add(name));
        } catch (IOException alsoFailing) {
            // The failed write has been logged, and there is nowhere else to note the run.
        }
    }

    @Override
    public void remove(String name) {
        try {
            files.with(reader.fileOf(name), file -> {
                file.delete();
                return marked.remove(name);
            });
            reader.removed(name);
        } catch (IOException cause) {
            throw refusal(name, cause);
        }
    }

    @Override
    public SharedPauses loadPauses() {
        Path file = directory.resolve(PAUSES);
        try {
            return Files.exists(file) ? SharedPauses.parse(Files.readString(file)) : SharedPauses.NONE;
        } catch (IOException | RuntimeException cause) {
            throw new IllegalStateException(
                    file + " cannot be read, so it is not known which tasks are paused. Delete it to start with none: "
                            + cause,
                    cause);
        }
    }

    @Override
    public void commitPauses(SharedPauses pauses) {
        try {
            files.replace(PAUSES, pauses.toText());
        } catch (IOException cause) {
            throw refusal(PAUSES, cause);
        }
    }

    private StoreUnavailableException refusal(String task, IOException cause) {
        health.failed(PROBE, task, cause, clock.instant());
        changed(PROBE);
        return new StoreUnavailableException(
                "Cannot change task '" + task + "': the state directory " + directory + " cannot be written: " + cause,
                cause);
    }

    private StateWriter writer() {
        return Objects.requireNonNull(writer, "No engine keeps its state here yet");
    }

    private boolean writeOrRetry(Saveable task, boolean isInAHurry) {
        try {
            if (task.equals(PROBE)) {
                files.probe();
            }
            write(task, isInAHurry);
            return true;
        } catch (IOException | RuntimeException failure) {
            health.failed(task, task.name(), failure, clock.instant());
            changed(task);
            return false;
        }
    }

    /** Returns false if the directory has been given up. */
    private boolean write(Saveable task, boolean isInAHurry) throws IOException {
        Boolean isLarge = files.with(files.of(task.name()), file -> update(file, task, isInAHurry));
        if (isLarge == null) {
            return false;
        }
        if (isLarge) {
            writeSoon(task);
        }
        health.written(task, clock);
        task.saveWasStored();
        return true;
    }

    private boolean update(StateFile file, Saveable task, boolean isInAHurry) throws IOException {
        boolean isLarge;
        try {
            // The last record has the whole past, so that the next start reads no other.
            isLarge = files.write(file, isInAHurry, replaces -> recordOf(task, replaces || closed.get()));
        } catch (IOException | RuntimeException failure) {
            task.saveWasLost();
            throw failure;
        }
        if (marked.contains(task.name())) {
            Files.deleteIfExists(file.unrecordedMark());
            marked.remove(task.name());
        }
        return isLarge;
    }

    private @Nullable StateRecord recordOf(Saveable task, boolean withWholePast) {
        Saved saved = task.save(withWholePast);
        if (saved == null) {
            return null;
        }
        if (saved.method() == null) {
            unused.keep(task);
        } else {
            unused.keepKeysOf(saved.method());
        }
        return new StateRecord(
                task.name(),
                clock.instant().getEpochSecond(),
                saved.method(),
                false,
                saved.isAddition(),
                saved.state(),
                saved.log(),
                saved.history().toText());
    }

    /** Tasks are written again, so that after a kill their files show that the process lived until about then. */
    private void upkeep() {
        unused.keptTasks().forEach(this::changed);
        dropUnused();
    }

    private synchronized void dropUnused() {
        try {
            unused.markOrDrop(clock.instant());
        } catch (IOException | RuntimeException failure) {
            Log.warn("Old state cannot be dropped from " + directory + ": " + failure);
        }
    }

    /** Returns the trouble that there is or has lately been. It does not touch the disk. */
    public List<StoreProblem> problems() {
        return health.problems();
    }

    /** Returns what health shows of the directory. It does not touch the disk. */
    public Map<String, Object> health() {
        return health.details();
    }

    /** Writes what has changed, and gives the directory up. Later changes are not kept. */
    @Override
    public void close() throws IOException {
        if (closed.getAndSet(true)) {
            return;
        }
        try (files) {
            StateWriter present = writer;
            if (present != null) {
                present.stop();
            }
            if (startUpIsOver) {
                dropUnused();
            }
        }
    }
}
