package dev.punctual.internal.state;

import dev.punctual.internal.log.Log;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What has gone wrong in a state directory, for the log and for health's details. Any thread may call it. */
final class StateHealth {

    private static final int MOST_NAMED = 100;

    private final Path directory;

    // Guarded by this.
    private final Set<String> unwritten = new HashSet<>();
    private final Set<String> damaged = new LinkedHashSet<>();
    private @Nullable Instant failingSince;
    private String error = "";

    StateHealth(Path directory) {
        this.directory = directory;
    }

    /** Logs the first failure, and no other until all has been written again. */
    void failed(String task, Exception cause, Instant now) {
        synchronized (this) {
            unwritten.add(task);
            error = cause.toString();
            if (failingSince != null) {
                return;
            }
            failingSince = now;
        }
        Log.error(
                "The state of task '" + task + "' cannot be written to " + directory + ": " + cause
                        + ". Tasks go on and writing is tried again, but a restart now would find an older state.",
                cause);
    }

    void written(String task) {
        synchronized (this) {
            if (!unwritten.remove(task) || !unwritten.isEmpty()) {
                return;
            }
            failingSince = null;
        }
        Log.info("The state directory " + directory + " can be written again, and is up to date.");
    }

    void setAside(String task, Path file, RuntimeException cause) {
        synchronized (this) {
            if (damaged.size() < MOST_NAMED) {
                damaged.add(task);
            }
        }
        Log.error(
                "The stored state of task '" + task + "' is damaged (" + cause.getMessage() + "). It is set aside as "
                        + file + ", and the task starts afresh.",
                cause);
    }

    synchronized Map<String, Object> details() {
        Map<String, Object> details = new LinkedHashMap<>();
        details.put("directory", directory.toString());
        details.put("writable", failingSince == null);
        if (failingSince != null) {
            details.put("failingSince", failingSince.toString());
            details.put("error", error);
            details.put("unwrittenTasks", unwritten.size());
        }
        if (!damaged.isEmpty()) {
            details.put("damaged", List.copyOf(damaged));
        }
        return details;
    }
}
