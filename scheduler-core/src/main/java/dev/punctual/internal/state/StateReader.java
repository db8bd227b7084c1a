package dev.punctual.internal.state;

import dev.punctual.internal.engine.StateStore.Saved;
import dev.punctual.internal.log.Log;
import dev.punctual.internal.rules.StateCodec;
import dev.punctual.internal.rules.TaskHistory;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the files of a state directory, and deals with the damage that it finds. Any thread may call it. */
final class StateReader {

    private final StateFiles files;
    private final StateHealth health;
    private final InstantSource clock;

    /** The damaged files of keys that no longer show their names, by the names that they are listed under. */
    private final Map<String, StateFile> nameless = new ConcurrentHashMap<>();

    StateReader(StateFiles files, StateHealth health, InstantSource clock) {
        this.files = files;
        this.health = health;
        this.clock = clock;
    }

    StateFile fileOf(String task) {
        return Objects.requireNonNullElseGet(nameless.get(task), () -> files.of(task));
    }

    @Nullable
    Saved load(String task) {
        StateFile file = fileOf(task);
        byte[] bytes = bytesOf(file);
        try {
            if (bytes != null) {
                return savedIn(open(file, bytes));
            }
        } catch (RuntimeException damage) {
            setAside(task, damage);
        }
        // A task that starts afresh has no fire to repeat.
        file.unrecordedMark().toFile().delete();
        return null;
    }

    /** Does what {@link StateStore#loadKeys} says, and adds the files of other tasks to the set. */
    Map<String, RuntimeException> loadKeys(String method, BiConsumer<String, Saved> reader, Set<StateFile> lookalikes)
            throws IOException {
        Map<String, RuntimeException> damaged = new TreeMap<>();
        for (StateFile file : files.list(method + ".")) {
            byte[] bytes = Objects.requireNonNullElse(bytesOf(file), new byte[0]);
            try {
                StateRecord record = open(file, bytes);
                if (method.equals(record.method())) {
                    reader.accept(record.name(), savedIn(record));
                } else {
                    lookalikes.add(file);
                }
            } catch (RuntimeException damage) {
                refuseNewerFormat(file, damage);
                String name = nameOfKey(method, file, bytes);
                if (name.startsWith(method + ".")) {
                    damaged.put(name, damage);
                    health.damaged(
                            name,
                            isDamaged(name, damage) + " The key does not run until it is put again.",
                            clock.instant(),
                            null);
                }
            }
        }
        return damaged;
    }

    void setAside(String task, RuntimeException cause) {
        StateFile file = fileOf(task);
        refuseNewerFormat(file, cause);
        String fate;
        try {
            fate = "It is set aside as " + files.with(file, StateFile::setAside);
            nameless.remove(task);
        } catch (IOException failure) {
            fate = file.path() + " cannot be set aside (" + failure + ")";
        }
        report(task, isDamaged(task, cause) + " " + fate + ", and the task starts afresh.");
    }

    void removed(String task) {
        nameless.remove(task);
        health.removed(task, clock.instant());
    }

    private byte @Nullable [] bytesOf(StateFile file) {
        try {
            byte[] bytes = files.with(file, StateFile::read);
            if (bytes != null) {
                StateRecord.refuseNewerFormat(bytes, file.path());
            }
            return bytes;
        } catch (IOException cause) {
            throw new UncheckedIOException("The stored state in " + file.path() + " cannot be read: " + cause, cause);
        }
    }

    /** Returns the record that counts, and leaves the file with no flaw to find again. It throws if there is none. */
    private StateRecord open(StateFile file, byte[] bytes) {
        StateRecord.Found found = StateRecord.read(bytes);
        String task = found.record().name();
        if (!files.of(task).equals(file)) {
            throw new IllegalArgumentException("It belongs to task '" + task + "'");
        }
        if (found.damaged()) {
            report(
                    task,
                    "A record in " + file.path() + " is damaged. Task '" + task + "' goes on from the last whole one.");
        } else if (found.cutShort()) {
            Log.warn("The last write to " + file.path() + " was cut short. The task goes on from the one before.");
        }
        boolean hasRunSince = file.unrecordedMark().toFile().exists();
        if (hasRunSince) {
            report(
                    task,
                    "Task '" + task + "' has run while its state could not be written. Its fires since "
                            + Instant.ofEpochSecond(found.record().written())
                            + " count as skipped, so that none runs twice."
                            + " Replay any that did not run.");
        }
        StateRecord record =
                hasRunSince ? found.record().leftOut(clock.instant().getEpochSecond()) : found.record();
        if (found.damaged() || found.cutShort() || hasRunSince) {
            mend(file, record);
        }
        return record;
    }

    private void mend(StateFile file, StateRecord record) {
        try {
            files.with(file, flawed -> {
                files.replace(flawed, record);
                return Files.deleteIfExists(flawed.unrecordedMark());
            });
        } catch (IOException failure) {
            Log.warn(file.path() + " cannot be mended: " + failure);
        }
    }

    /** A file with a hash in its name shows the key only in its content. Failing that, the hash stands for the key. */
    private String nameOfKey(String method, StateFile file, byte[] bytes) {
        Optional<String> known = Stream.concat(Stream.ofNullable(file.plainName()), StateRecord.namesIn(bytes))
                .filter(name -> files.of(name).equals(file))
                .findFirst();
        return known.orElseGet(() -> {
            String fileName = file.path().getFileName().toString();
            String name =
                    method + ".damaged-" + fileName.substring(fileName.indexOf('~') + 1, fileName.lastIndexOf('.'));
            nameless.put(name, file);
            return name;
        });
    }

    private void report(String task, String sentence) {
        Instant now = clock.instant();
        health.damaged(task, sentence, now, now);
    }

    private static String isDamaged(String task, RuntimeException cause) {
        return "The stored state of task '" + task + "' is damaged (" + cause.getMessage() + ").";
    }

    private static void refuseNewerFormat(StateFile file, RuntimeException cause) {
        if (cause instanceof StateCodec.NewerFormatException) {
            throw new IllegalStateException(file.path() + " cannot be opened. " + cause.getMessage() + ".", cause);
        }
    }

    private static Saved savedIn(StateRecord record) {
        return new Saved(
                record.state(),
                record.log(),
                TaskHistory.parseIntact(record.history()),
                false,
                record.method(),
                record.wasLeftOut());
    }
}
