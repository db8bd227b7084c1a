package dev.punctual.internal.state;

import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.channels.OverlappingFileLockException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Keeps a state directory to one user. It is the operating system's lock on a file, so it ends with the process, however
 * that ends. The file also names the directory's format, and the process that holds it.
 */
final class DirectoryLock implements Closeable {

    static final String FILE = "punctual.lock";

    /** On POSIX, to close any handle of a file ends the process's lock on it. So a second user here must open none. */
    private static final Set<Path> HELD_HERE = ConcurrentHashMap.newKeySet();

    /** A byte past the content is locked, since Windows lets no other process read a locked one. */
    private static final long LOCKED_BYTE = 1 << 20;

    private static final int MOST_BYTES_READ = 100;

    private final Path path;
    private final RandomAccessFile file;

    private DirectoryLock(Path path, RandomAccessFile file) {
        this.path = path;
        this.file = file;
    }

    /** Takes the lock, or throws an {@link IllegalStateException} if it is held or the directory's format is newer. */
    static DirectoryLock acquire(Path directory) throws IOException {
        Path path = directory.toRealPath().resolve(FILE);
        if (!HELD_HERE.add(path)) {
            throw inUse(directory, "another application in this process");
        }
        RandomAccessFile file = null;
        try {
            file = new RandomAccessFile(path.toFile(), "rw");
            lock(file, path, directory);
            return new DirectoryLock(path, file);
        } catch (IOException | RuntimeException failure) {
            if (file != null) {
                file.close();
            }
            HELD_HERE.remove(path);
            throw failure;
        }
    }

    private static void lock(RandomAccessFile file, Path path, Path directory) throws IOException {
        boolean locked;
        try {
            locked = file.getChannel().tryLock(LOCKED_BYTE, 1, false) != null;
        } catch (OverlappingFileLockException heldThroughAnotherClassLoader) {
            locked = false;
        }
        byte[] content = new byte[MOST_BYTES_READ];
        int length = Math.max(0, file.read(content));
        if (!locked) {
            throw inUse(
                    directory,
                    new String(content, 0, length, StandardCharsets.UTF_8)
                            .lines()
                            .filter(line -> line.startsWith("process "))
                            .findFirst()
                            .orElse("another process"));
        }
        StateRecord.refuseNewerFormat(content, path);
        file.seek(0);
        file.writeBytes(
                StateRecord.HEADER + "process " + ProcessHandle.current().pid() + "\n");
        file.setLength(file.getFilePointer());
    }

    private static IllegalStateException inUse(Path directory, String holder) {
        return new IllegalStateException("The state directory " + directory + " is in use by " + holder + ".");
    }

    @Override
    public void close() throws IOException {
        try {
            file.close();
        } finally {
            HELD_HERE.remove(path);
        }
    }
}
