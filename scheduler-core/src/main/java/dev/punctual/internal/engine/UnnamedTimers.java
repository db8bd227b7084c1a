package dev.punctual.internal.engine;

import dev.punctual.internal.pool.JobRunner;
import dev.punctual.internal.rules.AttemptResult;
import dev.punctual.internal.rules.AttemptStart;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.OpenRun;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskEvent;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.time.Nanos;
import java.lang.reflect.UndeclaredThrowableException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledFuture;
import org.jspecify.annotations.Nullable;

/**
 * Runs work that has no name and runs once. Libraries schedule a timeout for each request this way and cancel nearly all,
 * so a pending one is the pool's own timer and nothing more. It is counted under {@code anonymous} when it runs.
 */
final class UnnamedTimers implements JobRunner<Work> {

    private static final Schedule ONCE = new Schedule.Once();

    private final EngineContext context;
    private final TaskRegistry registry;
    private final TaskPool pool;

    /** Set by any thread that schedules, always to the same object. */
    private volatile @Nullable NodeTask anonymous;

    UnnamedTimers(EngineContext context, TaskRegistry registry, TaskPool pool) {
        this.context = context;
        this.registry = registry;
        this.pool = pool;
    }

    ScheduledFuture<?> schedule(Work work, Duration delay) {
        if (anonymous == null) {
            anonymous = registry.anonymous(() -> pool.pool().queuedFor(this) > 0);
        }
        registry.requireOpen(TaskSpec.ANONYMOUS);
        long deadline = Nanos.plus(context.timebase.nanoTime(), Math.max(0, Nanos.of(delay)));
        ScheduledFuture<?> future = pool.pool().run(Math.min(deadline, Nanos.NEVER - 1), work, this);
        // A shutdown that began meanwhile may have missed this timer.
        if (registry.isClosed() && future.cancel(false)) {
            registry.requireOpen(TaskSpec.ANONYMOUS);
        }
        return future;
    }

    /** Cancels the timers that are due after the monotonic time. */
    void cancelAfter(long time) {
        pool.pool().cancelAll(this, time);
    }

    /** While the engine is stopped a timer waits on its worker, as on Spring's scheduler. Nothing else needs that then. */
    @Override
    public void run(Work work, long deadline, Future<?> self) throws Exception {
        if (!context.permits.enterWhenOpen(context.timebase)) {
            self.cancel(false);
            return;
        }
        try {
            Throwable thrown = self.isCancelled() ? null : make(work, deadline);
            if (thrown instanceof Error error) {
                throw error;
            }
            if (thrown != null) {
                throw thrown instanceof Exception exception ? exception : new UndeclaredThrowableException(thrown);
            }
        } finally {
            context.permits.exit();
        }
    }

    private @Nullable Throwable make(Work work, long deadline) {
        NodeTask owner = Objects.requireNonNull(anonymous);
        TaskSpec spec = new TaskSpec(TaskSpec.ANONYMOUS, ONCE, Duration.ZERO, TaskSettings.DEFAULTS, false, work);
        Attempt attempt;
        OpenRun run;
        synchronized (owner) {
            Moment now = context.clocks.now();
            AttemptStart start = new AttemptStart(
                    Nanos.toInstant(now.wallAt(deadline)), 1, false, Math.max(0, now.nanos() - deadline), null);
            attempt = new Attempt(context, pool, spec, start, now.nanos());
            run = owner.record.startDetached(start.due(), start.lateness(), now);
            owner.attemptStarts(attempt);
        }
        owner.announce(attempt);
        WorkResult result = attempt.make();
        if (result == null) {
            attempt.whenEnded(later -> conclude(owner, attempt, run, later));
            return null;
        }
        conclude(owner, attempt, run, result);
        return result.unhandled();
    }

    private void conclude(NodeTask owner, Attempt attempt, OpenRun run, WorkResult result) {
        AttemptResult described = result.describe(context.timebase.clock());
        List<TaskEvent.Ended> ends;
        synchronized (owner) {
            Moment now = context.clocks.now();
            owner.attemptEnded(attempt, now);
            owner.record.endDetached(run, described, now);
            ends = owner.takeEnds();
        }
        owner.report(ends);
    }
}
