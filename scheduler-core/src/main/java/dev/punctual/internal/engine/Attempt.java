package dev.punctual.internal.engine;

import dev.punctual.internal.log.Log;
import dev.punctual.internal.log.Stacks;
import dev.punctual.internal.rules.AttemptStart;
import dev.punctual.internal.rules.Blame;
import dev.punctual.internal.rules.Failures;
import dev.punctual.internal.rules.OpenRun;
import dev.punctual.internal.rules.Retries;
import dev.punctual.internal.rules.TaskSnapshot.Outcome;
import dev.punctual.internal.time.Nanos;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One call of a task's work, with its timeout. It ends when the work does, which may be after the call has returned. */
public final class Attempt implements Work.Attempt, Work.Deferred {

    /** How long a run may take to answer an interrupt before its pool gets another thread. */
    private static final Duration PATIENCE = Duration.ofSeconds(2);

    // For the driver, under its own lock.
    @Nullable
    LiveTask task;

    @Nullable
    OpenRun detachedRun;

    /** Whether the task fires seldom enough for the start and the end to be written at once. */
    boolean isSparse;

    private final EngineContext context;
    private final TaskPool pool;
    private final TaskSpec spec;
    private final RunningFire fire;
    private final long startNanos;
    private final long waitedAtStart;

    // Written under this object's lock.
    private volatile @Nullable AttemptThread caller;
    private volatile @Nullable AttemptThread deferredThread;
    private volatile long waitedAtEnd = Nanos.NEVER;

    // Guarded by this.
    private Blame.@Nullable Hold<Attempt> hold;
    private @Nullable Future<?> alarm;
    private @Nullable Runnable cancel;
    private @Nullable Throwable reported;
    private @Nullable WorkResult result;
    private @Nullable Consumer<WorkResult> whenEnded;
    private int unfinishedParts = 1;
    private boolean deferred;
    private boolean interrupted;
    private boolean timedOut;
    private boolean lockedOut;

    Attempt(EngineContext context, TaskPool pool, TaskSpec spec, AttemptStart start, long now) {
        this.context = context;
        this.pool = pool;
        this.spec = spec;
        this.fire = new RunningFire(spec.name(), start);
        this.startNanos = now;
        this.waitedAtStart = pool.waitedAsCounted();
    }

    /** Calls the work on this thread. Returns null if it goes on elsewhere: then use {@link #whenEnded}. */
    public @Nullable WorkResult make() {
        Blame.Hold<Attempt> held = pool.take(this, startNanos);
        AttemptThread self = null;
        Throwable thrown = null;
        try {
            self = new AttemptThread(fire);
            context.timebase.attemptStarts(spec.name());
            arrive(self, held);
            spec.work().run(this);
        } catch (Throwable failure) {
            thrown = failure;
        } finally {
            caller = null;
            if (self != null) {
                self.leave();
            }
            pool.release(held, context.timebase.nanoTime());
        }
        WorkResult ended = finishPart(thrown);
        if (ended == null) {
            stopCountingAsBlocker();
        }
        context.timebase.attemptEnded(spec.name(), ended == null ? null : ended.failure());
        return ended;
    }

    /** Calls back once, on whichever thread ends the work, or at once if it has ended. */
    public void whenEnded(Consumer<WorkResult> callback) {
        WorkResult ended;
        synchronized (this) {
            ended = result;
            whenEnded = callback;
        }
        if (ended != null) {
            callback.accept(ended);
        }
    }

    /** Interrupts the work if it is running, or as it starts if it has yet to. It does not block. Hold no lock. */
    public void interrupt() {
        Runnable hook;
        synchronized (this) {
            if (result != null) {
                return;
            }
            interrupted = true;
            hook = cancel;
            cancel = null;
        }
        AttemptThread target = workingThread();
        setAlarm(PATIENCE, this::giveUpOnThread);
        if (target != null && target.thread.equals(Thread.currentThread())) {
            target.interrupt(context.timebase);
        } else if (target != null) {
            context.timebase.runAside(() -> target.interrupt(context.timebase));
        }
        if (hook != null) {
            context.timebase.runAside(hook);
        }
    }

    /** Returns how long other tasks have waited for a thread while this attempt has held one, up to a monotonic time. */
    public long blockingNanos(long now) {
        long end = waitedAtEnd;
        return Math.max(0, (end == Nanos.NEVER ? pool.waitedBy(now) : end) - waitedAtStart);
    }

    public Optional<RunLocation> locate() {
        return Optional.ofNullable(workingThread())
                .map(working ->
                        new RunLocation(working.thread.getName(), Failures.frames(working.thread.getStackTrace())));
    }

    public String taskName() {
        return spec.name();
    }

    public AttemptStart start() {
        return fire.start();
    }

    @Override
    public boolean isLast() {
        return Retries.isLast(spec.settings(), start().number());
    }

    @Override
    public synchronized void failed(Throwable failure) {
        reported = failure;
    }

    @Override
    public synchronized void lockedOut() {
        lockedOut = true;
    }

    @Override
    public void onInterrupt(Runnable hook) {
        synchronized (this) {
            if (!interrupted) {
                cancel = hook;
                return;
            }
        }
        hook.run();
    }

    @Override
    public synchronized Work.Deferred defer() {
        unfinishedParts += deferred ? 0 : 1;
        deferred = true;
        return this;
    }

    @Override
    public Runnable enter() {
        AttemptThread self = new AttemptThread(fire);
        boolean interruptsSelf;
        synchronized (this) {
            deferredThread = self;
            interruptsSelf = interrupted;
        }
        if (interruptsSelf) {
            self.interrupt(context.timebase);
        }
        return () -> {
            deferredThread = null;
            self.leave();
        };
    }

    @Override
    public void end() {
        WorkResult ended;
        Consumer<WorkResult> callback;
        synchronized (this) {
            ended = deferred && result == null ? finishPart(null) : null;
            deferred = false;
            callback = whenEnded;
        }
        if (ended != null) {
            context.timebase.attemptEnded(spec.name(), ended.failure());
            if (callback != null) {
                callback.accept(ended);
            }
        }
    }

    long startNanos() {
        return startNanos;
    }

    /** Says where the work is, for a log line, or returns null if it is on no thread. */
    @Nullable
    String whereabouts() {
        AttemptThread working = workingThread();
        return working == null ? null : "thread " + working.thread.getName() + " is at " + Stacks.where(working.thread);
    }

    private @Nullable AttemptThread workingThread() {
        AttemptThread other = deferredThread;
        return other != null ? other : caller;
    }

    private void arrive(AttemptThread self, Blame.Hold<Attempt> held) {
        boolean interruptsSelf;
        synchronized (this) {
            caller = self;
            hold = held;
            interruptsSelf = interrupted;
        }
        Duration timeout = spec.settings().timeout();
        if (interruptsSelf) {
            self.interrupt(context.timebase);
        } else if (timeout != null) {
            setAlarm(timeout, () -> expire(timeout));
        }
    }

    private void setAlarm(Duration delay, Runnable action) {
        try {
            synchronized (this) {
                cancelAlarm();
                if (result == null) {
                    alarm = context.watchdog.enqueue(Nanos.plus(context.timebase.nanoTime(), Nanos.of(delay)), action);
                }
            }
            context.watchdog.ensureWorkers();
        } catch (RejectedExecutionException shutDown) {
            // The watchdog ends only when every run has been interrupted.
        }
    }

    private void cancelAlarm() {
        if (alarm != null) {
            alarm.cancel(false);
        }
    }

    private void expire(Duration timeout) {
        synchronized (this) {
            if (result != null || interrupted) {
                return;
            }
            timedOut = true;
        }
        warn("passed its timeout of " + Log.brief(timeout) + " and is being interrupted");
        interrupt();
    }

    private void giveUpOnThread() {
        AttemptThread stuck = caller;
        boolean replaced = stuck != null && pool.replace(stuck.thread, () -> caller != null);
        if (replaced) {
            stopCountingAsBlocker();
        }
        if (workingThread() != null) {
            warn("has ignored its interrupt for " + Log.brief(PATIENCE)
                    + (stuck == null ? "" : ", and will not run again until it returns")
                    + (replaced ? ". Its pool has a thread in its place" : ""));
        }
    }

    private synchronized void stopCountingAsBlocker() {
        long now = context.timebase.nanoTime();
        waitedAtEnd = Math.min(waitedAtEnd, pool.waitedBy(now));
        if (hold != null) {
            pool.release(hold, now);
        }
    }

    private void warn(String fact) {
        String whereabouts = whereabouts();
        Log.about(
                spec.name(),
                start().due(),
                () -> Log.warn(
                        "Task '" + spec.name() + "' " + fact + (whereabouts == null ? "" : "; " + whereabouts) + "."));
    }

    /** The call is one part, and deferred work another. Returns the result once the last has ended. */
    private synchronized @Nullable WorkResult finishPart(@Nullable Throwable thrown) {
        if (--unfinishedParts > 0 && thrown == null) {
            return null;
        }
        cancelAlarm();
        Throwable failure = thrown != null ? thrown : reported;
        if (timedOut) {
            Throwable cause = failure != null
                    ? failure
                    : new TimeoutException("Ran past " + spec.settings().timeout());
            result = new WorkResult(Outcome.TIMEOUT, cause, thrown != null, false);
        } else if (failure != null) {
            result = new WorkResult(Outcome.FAILURE, failure, thrown != null, false);
        } else {
            result = lockedOut ? WorkResult.LOCKED_OUT : WorkResult.SUCCESS;
        }
        return result;
    }
}
