package dev.punctual.internal.state;

import dev.punctual.internal.engine.StateStore.Saveable;
import dev.punctual.internal.log.Log;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/** Finds the files whose tasks the application runs without. It marks them so, and deletes them 30 days later. */
final class UnusedFiles {

    private static final Duration DROPPED_AFTER = Duration.ofDays(30);

    private final StateFiles files;

    /** The tasks that have been written, but for keys. Weak, since the engine drops idle names unannounced. */
    private final Set<Saveable> tasks = Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

    /** For each keyed method, the files that are named as its keys are, but belong to other tasks. */
    private final Map<String, Set<StateFile>> lookalikesByMethod = new ConcurrentHashMap<>();

    UnusedFiles(StateFiles files) {
        this.files = files;
    }

    void keep(Saveable task) {
        tasks.add(task);
    }

    /** Keeps all the keys of a method, and returns the set in which to note the files that only look like them. */
    Set<StateFile> keepKeysOf(String method) {
        return lookalikesByMethod.computeIfAbsent(method, first -> ConcurrentHashMap.newKeySet());
    }

    List<Saveable> keptTasks() {
        synchronized (tasks) {
            return tasks.stream().filter(Objects::nonNull).toList();
        }
    }

    /** Lists the files of tasks, and of keys whose method is not there. */
    List<StateFile> allButKnownKeys() throws IOException {
        return files.list("").stream().filter(file -> !isKnownKey(file)).toList();
    }

    void markOrDrop(Instant now) throws IOException {
        Set<StateFile> used =
                keptTasks().stream().map(task -> files.of(task.name())).collect(Collectors.toSet());
        Set<String> missingMethods = new TreeSet<>();
        long dropped = 0;
        for (StateFile file : allButKnownKeys()) {
            if (!used.contains(file)
                    && Boolean.TRUE.equals(files.with(file, unused -> markOrDrop(unused, now, missingMethods)))) {
                dropped++;
            }
        }
        missingMethods.forEach(
                method -> Log.warn("Keys of '" + method + "' are stored, but no @KeyedTask method in node"
                        + " scope has that name, so they do not run. They are dropped after 30 days without one."));
        if (dropped > 0) {
            Log.info("Dropped the stored state of " + dropped + " task(s) that have not existed for 30 days.");
        }
    }

    private boolean isKnownKey(StateFile file) {
        String name = file.path().getFileName().toString();
        return lookalikesByMethod.entrySet().stream()
                .anyMatch(method -> name.startsWith(StateFile.readablePart(method.getKey() + "."))
                        && !method.getValue().contains(file));
    }

    /** Says whether it has deleted the file. */
    private boolean markOrDrop(StateFile file, Instant now, Set<String> missingMethods) throws IOException {
        StateRecord record = file.lastRecord();
        if (record == null) {
            return false;
        }
        if (record.wasLeftOut() && record.written() < now.minus(DROPPED_AFTER).getEpochSecond()) {
            file.delete();
            return true;
        }
        if (record.method() != null) {
            missingMethods.add(record.method());
        }
        if (!record.wasLeftOut()) {
            files.write(file, false, whole -> record.leftOut(now.getEpochSecond()));
        }
        return false;
    }
}
