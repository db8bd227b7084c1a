package dev.punctual.internal.engine;

import dev.punctual.internal.pool.JobRunner;
import dev.punctual.internal.rules.AttemptResult;
import dev.punctual.internal.rules.Declaration;
import dev.punctual.internal.rules.Effects;
import dev.punctual.internal.rules.Moment;
import dev.punctual.internal.rules.Schedule;
import dev.punctual.internal.rules.TaskSettings;
import dev.punctual.internal.time.Nanos;
import java.lang.reflect.UndeclaredThrowableException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledFuture;
import org.jspecify.annotations.Nullable;

/**
 * Runs work that has no name and runs once. Libraries schedule a timeout for each request this way and cancel nearly all,
 * so a pending one is the pool's own timer and nothing more. It is counted under {@code anonymous} when it runs.
 */
final class UnnamedTimers implements JobRunner<Work> {

    private static final Declaration ONCE = new Declaration(Schedule.ONCE, Duration.ZERO, TaskSettings.DEFAULTS);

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

    ScheduledFuture<?> schedule(Work work, long deadline) {
        if (anonymous == null) {
            anonymous = registry.anonymous(() -> pool.pool().queuedFor(this) > 0);
        }
        registry.requireOpen(TaskSpec.ANONYMOUS);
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
        Attempt attempt;
        Effects effects;
        synchronized (owner) {
            Moment now = context.clocks.at(context.timebase.nanoTime());
            effects = owner.record.startLoneRun(now.wallAt(deadline), Math.max(0, now.nanos() - deadline), now);
            TaskSpec spec = new TaskSpec(TaskSpec.ANONYMOUS, ONCE, false, work);
            attempt =
                    new Attempt(context, pool, spec, spec.name(), Objects.requireNonNull(effects.start()), now.nanos());
            owner.keep(effects.entries());
            owner.attemptStarts(attempt, null);
        }
        owner.report(effects.entries());
        WorkResult result = attempt.make();
        if (result == null) {
            attempt.whenEnded(later -> conclude(owner, attempt, later));
            return null;
        }
        conclude(owner, attempt, result);
        return result.unhandled();
    }

    private void conclude(NodeTask owner, Attempt attempt, WorkResult result) {
        AttemptResult described = result.describe(context.timebase.clock());
        Effects effects;
        synchronized (owner) {
            Moment now = context.clocks.at(attempt.endNanos());
            owner.attemptEnded(attempt, now.nanos());
            effects = owner.record.endLoneRun(attempt.start().run(), described, now);
            owner.keep(effects.entries());
        }
        owner.report(effects.entries());
    }
}
