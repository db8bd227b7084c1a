package dev.punctual.internal.engine;

import dev.punctual.internal.rules.TaskState;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/** The threads of another scheduler, as far as its watched tasks show them: who holds one, and who has waited for one. */
final class WatchedPool {

    /** A shorter wait may be no more than the time it takes to wake a thread. */
    private static final long SHORTEST_WAIT_BLAMED = Nanos.SECOND / 100;

    final OtherScheduler scheduler;
    final TaskPool pool;
    final Set<WatchDriver> tasks = ConcurrentHashMap.newKeySet();

    private final EngineContext context;
    private final TaskRegistry registry;
    private final long threshold;
    private final StarvationWarning warning;
    private final AtomicBoolean checkIsPlanned = new AtomicBoolean();

    /** Waiting up to this time has been blamed, so that ten tasks behind one blocker count as one wait. */
    private final AtomicLong blamedUntil = new AtomicLong();

    WatchedPool(OtherScheduler scheduler, EngineContext context, TaskRegistry registry, Duration starvationWarning) {
        this.scheduler = scheduler;
        this.context = context;
        this.registry = registry;
        this.threshold = Nanos.of(starvationWarning);
        this.pool = new TaskPool(
                null,
                () -> new Placement(scheduler.name(), null, scheduler.threads().getAsInt(), true));
        this.warning = new StarvationWarning(pool, context, starvationWarning);
    }

    /** Hears that a run is starting. Call outside every lock. */
    void starts(Attempt attempt) {
        long now = attempt.startNanos();
        if (attempt.start().lateness() >= SHORTEST_WAIT_BLAMED) {
            long from = Math.max(now - attempt.start().lateness(), blamedUntil.getAndAccumulate(now, Math::max));
            List<String> culprits = pool.culprits(attempt.taskName(), from, now);
            if (!culprits.isEmpty() && registry.find(culprits.get(0)) instanceof NodeTask blocker) {
                blocker.addBlocking(now - from);
            }
        }
        planCheck(now);
    }

    private void planCheck(long from) {
        if (threshold > 0 && !checkIsPlanned.get() && checkIsPlanned.compareAndSet(false, true)) {
            try {
                context.watchdog.at(from + threshold, this::check);
            } catch (RejectedExecutionException shutDown) {
                // Nobody is left to warn.
            }
        }
    }

    private void check() {
        checkIsPlanned.set(false);
        Attempt holder = pool.longestHolder();
        long now = context.timebase.nanoTime();
        if (holder == null) {
            return;
        }
        planCheck(now);
        if (now - holder.startNanos() >= threshold) {
            List<Map.Entry<String, Long>> waiting = tasks.stream()
                    .map(task -> Map.entry(task.spec.name(), task.read(TaskState::fireDeadline)))
                    .filter(task -> task.getValue() <= now)
                    .sorted(Map.Entry.comparingByValue())
                    .toList();
            if (!waiting.isEmpty() && now - waiting.get(0).getValue() >= threshold) {
                warning.warn(
                        waiting.get(0).getKey(),
                        waiting.size() - 1,
                        Duration.ofNanos(now - waiting.get(0).getValue()),
                        holder.taskName(),
                        holder,
                        pool.placement().threads());
            }
        }
    }
}
