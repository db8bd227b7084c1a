package dev.punctual.internal.state;

import dev.punctual.internal.engine.StateStore;
import dev.punctual.internal.log.Log;
import dev.punctual.internal.rules.StateCodec;
import dev.punctual.internal.rules.TaskHistory;
import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.time.Timebase;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Keeps node tasks in a directory, a file for each. Any thread may call it.
 *
 * <p>A task's state is read under its file's lock, so the later write always holds the later state. That lock therefore
 * comes before the task's, and no method that is called under a task's lock takes it.
 */
public final class StateDirectory implements StateStore, AutoCloseable {

    /** A task that exists is written at each upkeep, so its file is never much older than one interval. */
    private static final Duration DROPPED_AFTER = Duration.ofDays(30).plus(StateWriter.UPKEEP_INTERVAL);

    private static final long LONGEST_START_UP_WAIT = Nanos.SECOND / 4;

    private final Path directory;
    private final StateCodec codec;
    private final StateFiles files;
    private final StateHealth health;

    /** What is to become of a task's file. */
    private enum Fate {
        KEEP,
        DELETE,
        DELETED
    }

    /** The tasks seen. Weak, since the engine drops idle names unannounced. */
    private final Map<Source, Fate> tasks = Collections.synchronizedMap(new WeakHashMap<>());

    /** The names that this process has opened or written, until a search for unused files has found them in use. */
    private final Set<String> opened = ConcurrentHashMap.newKeySet();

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
        this(directory, codec, System::nanoTime);
    }

    StateDirectory(Path directory, StateCodec codec, LongSupplier realNanos) {
        this.directory = directory.toAbsolutePath();
        this.codec = codec;
        this.health = new StateHealth(this.directory);
        try {
            this.files = new StateFiles(this.directory, realNanos);
        } catch (IOException cause) {
            throw new IllegalStateException(
                    "The state directory " + this.directory + " cannot be written: " + cause, cause);
        }
    }

    @Override
    public synchronized void startOn(Timebase timebase) {
        if (writer == null) {
            clock = timebase.clock();
            StateWriter started = new StateWriter(timebase, this::write, this::upkeep);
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
        StateRecord record = read(files.of(name), name);
        if (record != null) {
            opened.add(name);
        }
        try {
            return record == null
                    ? null
                    : new Saved(
                            record.state(),
                            record.log(),
                            TaskHistory.parseIntact(record.history()),
                            record.method(),
                            record.wasLeftOut());
        } catch (IllegalArgumentException damage) {
            damaged(name, damage);
            return null;
        }
    }

    @Override
    public List<String> names(String prefix) {
        List<String> names = new ArrayList<>();
        try {
            for (StateFile file : files.list(prefix)) {
                String name = file.plainName();
                if (name == null) {
                    StateRecord record = read(file, file.path().getFileName().toString());
                    name = record == null ? null : record.name();
                }
                if (name != null && name.startsWith(prefix)) {
                    names.add(name);
                }
            }
        } catch (IOException cause) {
            throw new UncheckedIOException("The state directory " + directory + " cannot be read: " + cause, cause);
        }
        return names.stream().sorted().toList();
    }

    private @Nullable StateRecord read(StateFile file, String task) {
        byte[] bytes;
        try {
            bytes = files.with(file, StateFile::read);
        } catch (IOException cause) {
            throw new UncheckedIOException("The stored state of task '" + task + "' cannot be read: " + cause, cause);
        }
        if (bytes == null) {
            return null;
        }
        StateRecord.refuseNewerFormat(bytes, file.path());
        try {
            StateRecord.Found found = StateRecord.findLast(bytes);
            if (!found.record().name().equals(task)
                    && !files.of(found.record().name()).equals(file)) {
                throw new IllegalArgumentException(
                        "It belongs to task '" + found.record().name() + "'");
            }
            if (found.cutShort()) {
                Log.warn("The last write to " + file.path() + " was cut short. The task goes on from the one before.");
            }
            return found.record();
        } catch (RuntimeException damage) {
            setAside(file, task, damage);
            return null;
        }
    }

    @Override
    public void damaged(String name, RuntimeException cause) {
        if (cause instanceof StateCodec.NewerFormatException) {
            throw new IllegalStateException(
                    files.of(name).path() + " cannot be opened. " + cause.getMessage() + ".", cause);
        }
        setAside(files.of(name), name, cause);
    }

    private void setAside(StateFile file, String task, RuntimeException cause) {
        try {
            Path aside = files.with(file, StateFile::setAside);
            if (aside != null) {
                health.setAside(task, aside, cause);
            }
        } catch (IOException failure) {
            failure.addSuppressed(cause);
            Log.error(
                    file.path() + " is damaged, and cannot be set aside. Task '" + task + "' starts afresh.", failure);
        }
    }

    @Override
    public void changed(Source task) {
        writer().writeLater(task);
    }

    @Override
    public void writeSoon(Source task) {
        writer().writeSoon(task);
    }

    @Override
    public void writeNow(Source task) {
        writer().writeNow(task);
    }

    @Override
    public void remove(Source task) {
        tasks.put(task, Fate.DELETE);
        writeNow(task);
    }

    private StateWriter writer() {
        return Objects.requireNonNull(writer, "No engine keeps its state here yet");
    }

    private void write(Source task) {
        try {
            files.with(files.of(task.name()), file -> update(file, task));
            health.written(task.name());
        } catch (IOException | RuntimeException failure) {
            health.failed(task.name(), failure, clock.instant());
            changed(task);
        }
    }

    private Fate update(StateFile file, Source task) throws IOException {
        Fate fate = tasks.computeIfAbsent(task, unseen -> Fate.KEEP);
        Saved saved = fate == Fate.KEEP ? task.save() : null;
        if (saved != null) {
            opened.add(task.name());
            files.write(
                    file,
                    new StateRecord(
                            task.name(),
                            clock.instant().getEpochSecond(),
                            saved.method(),
                            false,
                            saved.state(),
                            saved.log(),
                            saved.history().toText()));
        } else if (fate == Fate.DELETE) {
            file.delete();
            opened.remove(task.name());
            tasks.put(task, Fate.DELETED);
        }
        return fate;
    }

    private void upkeep() {
        keptTasks().forEach(this::changed);
        dropUnused();
    }

    private List<Source> keptTasks() {
        synchronized (tasks) {
            return tasks.entrySet().stream()
                    .filter(task -> task.getValue() == Fate.KEEP)
                    .map(Map.Entry::getKey)
                    .filter(Objects::nonNull)
                    .toList();
        }
    }

    /** One search at a time, since each relies on what {@link #opened} has held from its own start. */
    private synchronized void dropUnused() {
        List<String> names = keptTasks().stream().map(Source::name).toList();
        names.forEach(opened::remove);
        Set<StateFile> used = names.stream().map(files::of).collect(Collectors.toSet());
        long oldest = clock.instant().minus(DROPPED_AFTER).getEpochSecond();
        try {
            long dropped = 0;
            for (StateFile file : files.list("")) {
                if (!used.contains(file)
                        && Boolean.TRUE.equals(files.with(file, unused -> dropOrMark(unused, oldest)))) {
                    dropped++;
                }
            }
            if (dropped > 0) {
                Log.info("Dropped the stored state of " + dropped + " task(s) that have not existed for 30 days.");
            }
        } catch (IOException | RuntimeException failure) {
            Log.warn("Old state cannot be dropped from " + directory + ": " + failure);
        }
    }

    /** Deletes an unused file that is old, and says whether it did. A younger one learns that its task was left out. */
    private boolean dropOrMark(StateFile file, long oldest) throws IOException {
        StateRecord record = file.lastRecord();
        if (record != null && record.written() < oldest) {
            file.delete();
            return true;
        }
        if (record != null && !record.wasLeftOut() && !opened.contains(record.name())) {
            files.write(file, record.leftOut());
        }
        return false;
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
