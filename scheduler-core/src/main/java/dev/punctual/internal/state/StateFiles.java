package dev.punctual.internal.state;

import dev.punctual.internal.time.Nanos;
import java.io.Closeable;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The files of a state directory, held against other processes. Any thread may call it.
 *
 * <p>A write replaces the task's file with one that has reached the disk. That is too slow for a run, and for thousands
 * of tasks, so a run's write appends to the file instead, as does any other past ten replacements a second. The earlier
 * records stay as they are, so an append needs no sync to be safe. One file for all tasks would let one damage cost every
 * task.
 */
final class StateFiles implements Closeable {

    static final int REPLACEMENTS_AT_ONCE = 100;

    private static final long NANOS_A_REPLACEMENT = Nanos.SECOND / 10;

    /** A file is replaced at between once and twice this size, by its name, so that equal tasks take turns. */
    private static final int LARGE_FILE = 32 << 10;

    /** A file of this size is replaced even by a run's write, since the background is not keeping up. */
    private static final int HUGE_FILE = 1 << 20;

    private static final int LOCKS = 256;

    /** A step on one file. */
    @FunctionalInterface
    interface Step<T extends @Nullable Object> {
        T on(StateFile file) throws IOException;
    }

    /** Gives the record to write, or null for none. */
    @FunctionalInterface
    interface RecordSource {
        @Nullable
        StateRecord record(boolean withWholePast);
    }

    private final Path directory;
    private final DirectoryLock directoryLock;
    private final List<ReentrantLock> locks =
            Stream.generate(ReentrantLock::new).limit(LOCKS).toList();
    private final LongSupplier realNanos;
    private final StateFile.Disk disk;

    /** Written under all the locks, and read under any. */
    private boolean closed;

    /** The time up to which replacements have used their allowance. Guarded by this. */
    private long allowanceUsedUntil;

    /** Creates the directory if need be. The allowance is in real time even in a test, since the disk is real. */
    StateFiles(Path directory, LongSupplier realNanos, StateFile.Disk disk) throws IOException {
        this.disk = disk;
        this.directory = directory;
        this.realNanos = realNanos;
        this.allowanceUsedUntil = realNanos.getAsLong() - REPLACEMENTS_AT_ONCE * NANOS_A_REPLACEMENT;
        if (!Files.isDirectory(directory)) {
            Files.createDirectories(directory);
        }
        this.directoryLock = DirectoryLock.acquire(directory);
        try {
            probe();
        } catch (IOException unwritable) {
            directoryLock.close();
            throw unwritable;
        }
    }

    /** Throws unless a file can be written. */
    void probe() throws IOException {
        Path probe = directory.resolve(DirectoryLock.FILE + ".tmp");
        try (FileOutputStream out = disk.open(probe.toFile(), false)) {
            out.write(StateRecord.HEADER.getBytes(StandardCharsets.UTF_8));
        } finally {
            Files.deleteIfExists(probe);
        }
    }

    StateFile of(String task) {
        return StateFile.of(directory, task);
    }

    /** Returns the files of the tasks whose names begin with the prefix, and perhaps some more. */
    List<StateFile> list(String prefix) throws IOException {
        String start = StateFile.readablePart(prefix);
        List<StateFile> files = new ArrayList<>();
        try (DirectoryStream<Path> paths = Files.newDirectoryStream(directory)) {
            for (Path path : paths) {
                String name = path.getFileName().toString();
                if (name.startsWith(start) && name.endsWith(StateFile.SUFFIX)) {
                    files.add(new StateFile(path));
                }
            }
        }
        return files;
    }

    /** Takes a step that no other on this file overlaps. Once the directory is given up, it takes none and gives null. */
    <T extends @Nullable Object> @Nullable T with(StateFile file, Step<T> step) throws IOException {
        ReentrantLock lock = locks.get(Math.floorMod(file.path().hashCode(), LOCKS));
        lock.lock();
        try {
            return closed ? null : step.on(file);
        } finally {
            lock.unlock();
        }
    }

    /**
     * Writes a record, if the source has one, and says whether the file is now large. Call it as a step of {@link #with}.
     *
     * @param isInAHurry whether a run waits for it
     */
    boolean write(StateFile file, boolean isInAHurry, RecordSource source) throws IOException {
        long size = file.size();
        boolean isLarge = size
                > LARGE_FILE + new SplittableRandom(file.path().getFileName().hashCode()).nextInt(LARGE_FILE);
        boolean replaces = size == 0 || (isInAHurry ? size > HUGE_FILE : choosesToReplace(isLarge));
        StateRecord record = source.record(replaces);
        if (record != null && replaces) {
            // A new file has no earlier state for a power cut to lose.
            file.replace(record.toBytes(), size > 0, disk);
        } else if (record != null) {
            file.append(record.toBytes(), size, disk);
        }
        return record != null && isLarge && !replaces;
    }

    /** Writes a file that is no task's. */
    void replace(String name, String text) throws IOException {
        with(new StateFile(directory.resolve(name)), file -> {
            file.replace(text.getBytes(StandardCharsets.UTF_8), true, disk);
            return file;
        });
    }

    /** Leaves a file with this record alone. Call it as a step of {@link #with}. */
    void replace(StateFile file, StateRecord record) throws IOException {
        file.replace(record.toBytes(), true, disk);
    }

    /** A large file is replaced in any case, but uses up the allowance, so that small ones do not add to the cost. */
    private synchronized boolean choosesToReplace(boolean isLarge) {
        long now = realNanos.getAsLong();
        long unused = Math.min(now - allowanceUsedUntil, REPLACEMENTS_AT_ONCE * NANOS_A_REPLACEMENT);
        if (!isLarge && unused < NANOS_A_REPLACEMENT) {
            return false;
        }
        allowanceUsedUntil = now + Math.min(NANOS_A_REPLACEMENT - unused, REPLACEMENTS_AT_ONCE * NANOS_A_REPLACEMENT);
        return true;
    }

    /** Waits for the steps in progress, and then lets another process in. */
    @Override
    public void close() throws IOException {
        locks.forEach(ReentrantLock::lock);
        closed = true;
        locks.forEach(ReentrantLock::unlock);
        directoryLock.close();
    }
}
