package dev.punctual.internal.state;

import dev.punctual.internal.engine.StateStore.Saveable;
import dev.punctual.internal.engine.StoreProblem;
import dev.punctual.internal.log.Log;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What has gone wrong in a state directory, for the log and for the views. Any thread may call it. */
final class StateHealth {

    private static final int MOST_NAMED = 100;
    private static final int MOST_OUTAGES = 20;

    private final Path directory;

    // Guarded by this.
    private final Set<Saveable> unwritten = new HashSet<>();
    private final Map<String, StoreProblem> damaged = new LinkedHashMap<>();
    private final Deque<StoreProblem> endedOutages = new ArrayDeque<>();

    /** Written under the lock. */
    private volatile @Nullable StoreProblem outage;

    StateHealth(Path directory) {
        this.directory = directory;
    }

    /** Logs the first failure, and no other until the source and all others that have failed are written again. */
    void failed(Saveable source, String task, Exception cause, Instant now) {
        synchronized (this) {
            StoreProblem earlier = outage;
            unwritten.add(source);
            outage = new StoreProblem(null, cause.toString(), earlier == null ? now : earlier.from(), null);
            if (earlier != null) {
                return;
            }
        }
        Log.error(
                "The state of task '" + task + "' cannot be written to " + directory + ": " + cause
                        + ". Until it can, puts and actions are refused and one-time keys wait. Other tasks go on.",
                cause);
    }

    void written(Saveable source, Clock clock) {
        if (outage != null && endsOutage(source, clock.instant())) {
            Log.info("The state directory " + directory + " can be written again, and is up to date.");
        }
    }

    private synchronized boolean endsOutage(Saveable source, Instant now) {
        StoreProblem ended = outage;
        if (ended == null || !unwritten.remove(source) || !unwritten.isEmpty()) {
            return false;
        }
        outage = null;
        if (endedOutages.size() == MOST_OUTAGES) {
            endedOutages.removeFirst();
        }
        endedOutages.add(new StoreProblem(null, ended.reason(), ended.from(), now));
        return true;
    }

    /**
     * Logs and keeps that a task's stored state is not what the task had.
     *
     * @param until null if the task cannot go on
     */
    void damaged(String task, String sentence, Instant now, @Nullable Instant until) {
        synchronized (this) {
            if (damaged.size() < MOST_NAMED || damaged.containsKey(task)) {
                damaged.put(task, new StoreProblem(task, sentence, now, until));
            }
        }
        Log.error(sentence, null);
    }

    synchronized void removed(String task, Instant now) {
        damaged.computeIfPresent(
                task,
                (name, damage) ->
                        damage.until() == null ? new StoreProblem(name, damage.reason(), damage.from(), now) : damage);
    }

    synchronized List<StoreProblem> problems() {
        return Stream.of(Stream.ofNullable(outage), damaged.values().stream(), endedOutages.stream())
                .flatMap(Function.identity())
                .toList();
    }

    synchronized Map<String, Object> details() {
        StoreProblem present = outage;
        Map<String, Object> details = new LinkedHashMap<>();
        details.put("directory", directory.toString());
        details.put("writable", present == null);
        if (present != null) {
            details.put("failingSince", present.from().toString());
            details.put("error", present.reason());
            details.put("unwrittenTasks", (int) unwritten.stream()
                    .filter(source -> !source.name().isEmpty())
                    .count());
        }
        if (!damaged.isEmpty()) {
            details.put("damaged", List.copyOf(damaged.keySet()));
        }
        return details;
    }
}
