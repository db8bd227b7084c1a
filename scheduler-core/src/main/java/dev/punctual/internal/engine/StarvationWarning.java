package dev.punctual.internal.engine;

import dev.punctual.internal.log.Log;
import dev.punctual.internal.pool.PoolStats;
import dev.punctual.internal.pool.Wakeup;
import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.time.Timebase;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Names the task that keeps others of its pool waiting, while it still does. One line stands for all who wait. A blocker
 * is named once in ten minutes, and at most ten blockers are. A brief run is named only while no other is: after a long
 * block, the runs that clear the backlog are not to blame for it.
 */
final class StarvationWarning {

    private static final long QUIET_PERIOD = Nanos.of(Duration.ofMinutes(10));
    private static final int MOST_IN_QUIET_PERIOD = 10;
    private static final int WAITING_LOOKED_AT = 8;

    private final TaskPool pool;
    private final Timebase timebase;
    private final Set<String> keyedMethods;
    private final Duration threshold;

    /** When each blocker was last named. Guarded by itself. */
    private final Map<String, Long> named = new HashMap<>();

    StarvationWarning(TaskPool pool, EngineContext context, Duration threshold) {
        this.pool = pool;
        this.timebase = context.timebase;
        this.keyedMethods = context.keyedMethods;
        this.threshold = threshold;
    }

    /** Looks at a pool of ours whose oldest due task has waited for the threshold. */
    void checkQueue() {
        Attempt holder = pool.longestHolder();
        // A task that is always behind its schedule is mostly found between two runs, and at the head of the queue.
        String blocker = holder != null ? holder.group : pool.lastBriefHolder();
        boolean holdsLong = holder != null && timebase.nanoTime() - holder.startNanos() >= Nanos.of(threshold);
        for (Runnable waiting : pool.pool().overdue(WAITING_LOOKED_AT)) {
            String victim = waiting instanceof NamedRunnable work ? work.taskName() : TaskSpec.ANONYMOUS;
            if (blocker != null && (holdsLong || !victim.equals(blocker))) {
                PoolStats stats = pool.pool().stats();
                Wakeup.Position place = waiting instanceof PoolDriver task ? task.wakeup.place() : null;
                Duration waited =
                        place != null ? Duration.ofNanos(timebase.nanoTime() - place.deadline()) : stats.lag();
                if (waited.compareTo(threshold) >= 0) {
                    warn(victim, stats.overdue() - 1, waited, blocker, holder, stats.size() - stats.replaced());
                }
                return;
            }
        }
    }

    void warn(String victim, int others, Duration waited, String blocker, @Nullable Attempt holder, int threads) {
        long now = timebase.nanoTime();
        Duration held = Duration.ofNanos(holder == null ? 0 : now - holder.startNanos());
        if (!mayName(blocker, held, now)) {
            return;
        }
        Placement placement = pool.placement();
        Log.warn("Task '%s'%s has waited %s for a thread: %s. To cure it, %s%s."
                .formatted(
                        victim,
                        others > 0 ? " (and " + others + " more)" : "",
                        Log.brief(waited),
                        blame(blocker, holder, held),
                        placement.advice(threads + 1),
                        placement.watched() || blocker.equals(TaskSpec.ANONYMOUS)
                                ? ""
                                : ", or " + ownThreads(blocker)));
    }

    private String blame(String blocker, @Nullable Attempt holder, Duration held) {
        String whereabouts = holder == null || held.toMillis() == 0 ? null : holder.whereabouts();
        if (keyedMethods.contains(blocker) && (whereabouts == null || held.compareTo(threshold.dividedBy(2)) < 0)) {
            return "the keys of '" + blocker + "' run one after another with no pause";
        }
        return holder == null || whereabouts == null
                ? "'" + blocker + "' runs again and again with no pause"
                : "'" + holder.taskName() + "' has been running for " + Log.brief(held) + ", and " + whereabouts;
    }

    private String ownThreads(String blocker) {
        return keyedMethods.contains(blocker)
                ? "give its keys a pool of their own with scheduling.tasks." + blocker + ".pool"
                : "scheduling.tasks." + blocker + ".dedicated-thread=true";
    }

    private boolean mayName(String blocker, Duration held, long now) {
        synchronized (named) {
            named.values().removeIf(time -> now - time >= QUIET_PERIOD);
            int most = held.compareTo(threshold) < 0 ? 1 : MOST_IN_QUIET_PERIOD;
            return named.size() < most && named.putIfAbsent(blocker, now) == null;
        }
    }
}
