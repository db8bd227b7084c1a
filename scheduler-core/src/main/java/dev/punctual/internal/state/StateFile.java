package dev.punctual.internal.state;

import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The file of one task. It uses streams and no channels, since an interrupt meant for a run would close a channel.
 * Callers keep two threads from changing one file at once.
 */
record StateFile(Path path) {

    /** Opens a file for writing. A test puts a disk that fills up here. */
    @FunctionalInterface
    interface Disk {
        FileOutputStream open(File file, boolean append) throws IOException;
    }

    static final String SUFFIX = ".state";
    private static final String TEMPORARY = ".tmp";
    private static final String DAMAGED = ".damaged";
    private static final String UNRECORDED = ".unrecorded";

    private static final int LONGEST_READABLE_PART = 100;
    private static final int HASH_BYTES = 12;

    /** Far more than is ever written. A larger file is damaged, and must not fill the heap. */
    private static final int MOST_BYTES = 16 << 20;

    /**
     * Returns a task's file. A name that is long, or holds anything but lower case letters, digits, dots, dashes and
     * underscores, gets a hash. So names stay apart on file systems that ignore case, and none leaves the directory.
     */
    static StateFile of(Path directory, String task) {
        String readable = readablePart(task);
        return new StateFile(directory.resolve(readable + (readable.equals(task) ? "" : "~" + hash(task)) + SUFFIX));
    }

    /** Returns how the file's name begins, for this task and for all whose names begin with its name. */
    static String readablePart(String task) {
        char[] chars = task.substring(0, Math.min(task.length(), LONGEST_READABLE_PART))
                .toCharArray();
        for (int i = 0; i < chars.length; i++) {
            char lower = Character.toLowerCase(chars[i]);
            boolean plain =
                    (lower < 128 && Character.isLetterOrDigit(lower)) || lower == '-' || (lower == '.' && i > 0);
            chars[i] = plain ? lower : '_';
        }
        return new String(chars);
    }

    private static String hash(String task) {
        try {
            byte[] hash = MessageDigest.getInstance("SHA-256").digest(task.getBytes(StandardCharsets.UTF_8));
            return HexFormat.of().formatHex(hash, 0, HASH_BYTES);
        } catch (NoSuchAlgorithmException impossible) {
            throw new IllegalStateException("Every JDK has SHA-256", impossible);
        }
    }

    /** Returns the task's name, or null if only the content can tell. */
    @Nullable
    String plainName() {
        String name = path.getFileName().toString();
        return name.contains("~") ? null : name.substring(0, name.length() - SUFFIX.length());
    }

    /** Returns the size in bytes, and zero if there is no file. */
    long size() {
        return path.toFile().length();
    }

    /** Returns the content, or null if there is no file. A file that is there but cannot be read throws. */
    byte @Nullable [] read() throws IOException {
        if (!path.toFile().exists()) {
            return null;
        }
        try (InputStream in = new FileInputStream(path.toFile())) {
            return in.available() > MOST_BYTES ? new byte[0] : in.readAllBytes();
        }
    }

    /**
     * Replaces the content in one step.
     *
     * @param sync whether the bytes reach the disk first, without which a power cut can leave the file empty
     */
    void replace(byte[] bytes, boolean sync, Disk disk) throws IOException {
        Path temporary = sibling(TEMPORARY);
        try (FileOutputStream out = disk.open(temporary.toFile(), false)) {
            out.write(bytes);
            if (sync) {
                out.getFD().sync();
            }
        } catch (IOException failure) {
            if (Files.isRegularFile(temporary)) {
                Files.delete(temporary);
            }
            throw failure;
        }
        Files.move(temporary, path, StandardCopyOption.ATOMIC_MOVE);
    }

    /** Adds to a file of the given size. If that fails, the file is left as it was. */
    void append(byte[] bytes, long size, Disk disk) throws IOException {
        try (FileOutputStream out = disk.open(path.toFile(), true)) {
            out.write(bytes);
        } catch (IOException failure) {
            if (size() > size) {
                try (RandomAccessFile torn = new RandomAccessFile(path.toFile(), "rw")) {
                    torn.setLength(size);
                }
            }
            throw failure;
        }
    }

    /** Returns the empty file that says that the task has run since this one was written. A full disk has room for it. */
    Path unrecordedMark() {
        return sibling(UNRECORDED);
    }

    /** Renames the file, in place of any that was set aside before, and returns its new path. */
    Path setAside() throws IOException {
        return Files.move(path, sibling(DAMAGED), StandardCopyOption.REPLACE_EXISTING);
    }

    /** Returns null for a file that it cannot read as a record, which may be a later release's or not ours at all. */
    @Nullable
    StateRecord lastRecord() {
        try {
            byte[] bytes = read();
            return bytes == null ? null : StateRecord.read(bytes).record();
        } catch (IOException | RuntimeException unreadable) {
            return null;
        }
    }

    void delete() throws IOException {
        for (String suffix : List.of(TEMPORARY, DAMAGED, UNRECORDED, "")) {
            Files.deleteIfExists(sibling(suffix));
        }
    }

    private Path sibling(String suffix) {
        return path.resolveSibling(path.getFileName() + suffix);
    }
}
