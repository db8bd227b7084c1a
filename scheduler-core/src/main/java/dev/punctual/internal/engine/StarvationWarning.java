package dev.punctual.internal.engine;

import dev.punctual.internal.log.Log;
import dev.punctual.internal.pool.PoolStats;
import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.time.Timebase;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Names the blocker while it still blocks. One line stands for all who wait, a blocker is named once in ten minutes,
 * and at most ten blockers are. A brief run is named only while no other is: after a long block, the runs that clear
 * the backlog are not to blame for it.
 */
final class StarvationWarning implements Runnable {

    private static final long QUIET_PERIOD = Nanos.of(Duration.ofMinutes(10));
    private static final int MOST_IN_QUIET_PERIOD = 10;

    private final TaskPool lane;
    private final Timebase timebase;
    private final Duration threshold;

    /** When each blocker was last named. Guarded by itself. */
    private final Map<String, Long> named = new HashMap<>();

    StarvationWarning(TaskPool lane, Timebase timebase, Duration threshold) {
        this.lane = lane;
        this.timebase = timebase;
        this.threshold = threshold;
    }

    @Override
    public void run() {
        Attempt blocker = lane.longestHolder();
        List<Runnable> waiting = lane.pool().overdue(1);
        if (blocker == null || waiting.isEmpty()) {
            return;
        }
        long now = timebase.nanoTime();
        Duration held = Duration.ofNanos(now - blocker.start());
        String whereabouts = blocker.whereabouts();
        if (whereabouts == null || !mayName(blocker.taskName(), held, now)) {
            return;
        }
        PoolStats stats = lane.pool().stats();
        Log.warn("Task '%s'%s has waited %s for a thread: '%s' has been running for %s, and %s. %s"
                .formatted(
                        waiting.get(0) instanceof NamedRunnable work ? work.taskName() : TaskSpec.ANONYMOUS,
                        stats.overdue() > 1 ? " (and " + (stats.overdue() - 1) + " more)" : "",
                        Log.brief(stats.lag()),
                        blocker.taskName(),
                        Log.brief(held),
                        whereabouts,
                        cure(blocker.taskName(), stats)));
    }

    void forget() {
        synchronized (named) {
            named.clear();
        }
    }

    private boolean mayName(String blocker, Duration held, long now) {
        synchronized (named) {
            named.values().removeIf(time -> now - time >= QUIET_PERIOD);
            int most = held.compareTo(threshold) < 0 ? 1 : MOST_IN_QUIET_PERIOD;
            return named.size() < most && named.putIfAbsent(blocker, now) == null;
        }
    }

    private static String cure(String blocker, PoolStats stats) {
        String morePool = "scheduling.pool.size=" + (stats.size() + 1);
        return blocker.equals(TaskSpec.ANONYMOUS)
                ? "To cure it, set " + morePool + "."
                : "To cure it, set " + morePool + ", or scheduling.tasks." + blocker + ".dedicated-thread=true.";
    }
}
