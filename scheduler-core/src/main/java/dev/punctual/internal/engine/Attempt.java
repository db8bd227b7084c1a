package dev.punctual.internal.engine;

import dev.punctual.internal.log.Log;
import dev.punctual.internal.log.Stacks;
import dev.punctual.internal.rules.AttemptStart;
import dev.punctual.internal.rules.Blame;
import dev.punctual.internal.rules.Failures;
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
public final class Attempt implements Work.AttemptHandle, Work.Deferred {

    /** How long a run may take to answer an interrupt before its pool gets another thread. */
    private static final Duration PATIENCE = Duration.ofSeconds(2);

    /** Work that clears its interrupt and returns sooner than this has stopped for it, as far as anyone can tell. */
    private static final long LONGEST_STOP = Nanos.SECOND;

    // For the driver, under its own lock.
    @Nullable
    TaskDriver driver;

    /** The attempt of the same name that started before it, among those in progress. */
    @Nullable
    Attempt older;

    /** The name that takes the blame for it, which for a key is its method's. */
    final String group;

    private final EngineContext context;
    private final TaskPool pool;
    private final TaskSpec spec;
    private final AttemptStart start;
    private final long startNanos;
    private final long waitedAtStart;

    // Written under this object's lock.
    private volatile @Nullable AttemptThread deferredThread;
    private volatile boolean interrupted;

    /** How long it kept others waiting, if it has stopped counting as a blocker before its end. */
    private volatile @Nullable Long blockedInAll;

    // Written by the calling thread. It sets the caller and then looks for an interrupt, and whoever interrupts does
    // the reverse, so one of them sees the other.
    private volatile @Nullable AttemptThread caller;
    private Blame.@Nullable Hold<Attempt> hold;

    // Guarded by this.
    private @Nullable Future<?> alarm;
    private @Nullable Runnable cancel;
    private @Nullable Throwable reported;
    private @Nullable WorkResult result;
    private @Nullable Consumer<WorkResult> whenEnded;
    private int unfinishedParts = 1;
    private boolean deferred;
    private long timedOutAt = Nanos.NEVER;
    private boolean leftFlagSet;
    private long endNanos;
    /** The result if the work returns in time, and reports no failure. */
    private WorkResult onReturn = WorkResult.SUCCESS;

    Attempt(EngineContext context, TaskPool pool, TaskSpec spec, String group, AttemptStart start, long now) {
        this.group = group;
        this.context = context;
        this.pool = pool;
        this.spec = spec;
        this.start = start;
        this.startNanos = now;
        this.waitedAtStart = pool.waitedAsCounted();
    }

    /** Calls the work on this thread. Returns null if it goes on elsewhere: then use {@link #whenEnded}. */
    public @Nullable WorkResult make() {
        Blame.Hold<Attempt> held = pool.take(this, startNanos);
        AttemptThread self = null;
        Throwable thrown = null;
        long end = startNanos;
        boolean flagIsSet;
        try {
            self = new AttemptThread(this);
            context.timebase.attemptStarts(spec.name());
            arrive(self, held);
            spec.work().run(this);
        } catch (Throwable failure) {
            thrown = failure;
        } finally {
            caller = null;
            flagIsSet = self != null && self.leave();
            try {
                end = context.timebase.nanoTime();
            } finally {
                pool.release(held, end);
            }
        }
        WorkResult ended = finishPart(thrown, flagIsSet, end);
        if (ended == null) {
            stopCountingAsBlocker();
        }
        context.timebase.attemptEnded(spec.name(), ended == null ? null : ended.failureUnlessSuccess());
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
        Long known = blockedInAll;
        return known != null ? known : Math.max(0, pool.waitedBy(now) - waitedAtStart);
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
        return start;
    }

    @Override
    public boolean isLast() {
        return start.isLast();
    }

    @Override
    public synchronized void failed(Throwable failure) {
        reported = failure;
    }

    @Override
    public synchronized void lockedOut() {
        onReturn = WorkResult.LOCKED_OUT;
    }

    @Override
    public synchronized void handedOver(boolean earlierWorkReturned) {
        onReturn = new WorkResult(Outcome.UNKNOWN, null, false, earlierWorkReturned, false);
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
        AttemptThread self = new AttemptThread(this);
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
            boolean flagIsSet = self.leave();
            synchronized (this) {
                leftFlagSet |= flagIsSet;
            }
        };
    }

    @Override
    public void end() {
        WorkResult ended;
        Consumer<WorkResult> callback;
        synchronized (this) {
            ended = deferred && result == null ? finishPart(null, false, context.timebase.nanoTime()) : null;
            deferred = false;
            callback = whenEnded;
        }
        if (ended != null) {
            context.timebase.attemptEnded(spec.name(), ended.failureUnlessSuccess());
            if (callback != null) {
                callback.accept(ended);
            }
        }
    }

    RunningFire fire() {
        long succeeded = start.lastSuccessfulDue();
        return new RunningFire(
                spec.name(),
                start.due(),
                start.nominalDue(),
                start.number(),
                start.manual(),
                succeeded == Long.MIN_VALUE ? null : Nanos.toInstant(succeeded),
                start.run().openReport());
    }

    /** Returns when the work ended, to a thread that has been given its result. */
    long endNanos() {
        return Math.max(startNanos, endNanos);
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
        hold = held;
        caller = self;
        Duration timeout = spec.settings().timeout();
        if (interrupted) {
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
            timedOutAt = context.timebase.nanoTime();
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
        blockedInAll = blockingNanos(now);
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
    private synchronized @Nullable WorkResult finishPart(@Nullable Throwable thrown, boolean flagIsSet, long now) {
        leftFlagSet |= flagIsSet;
        if (--unfinishedParts > 0 && thrown == null) {
            return null;
        }
        cancelAlarm();
        endNanos = now;
        Throwable failure = thrown != null ? thrown : reported;
        boolean goesOn = start.run().hasUnfinishedPart();
        Throwable declared = start.run().reportedFailure();
        if (failure != null || declared != null) {
            Outcome outcome = timedOutAt == Nanos.NEVER ? Outcome.FAILURE : Outcome.TIMEOUT;
            result = new WorkResult(
                    outcome, failure != null ? failure : declared, thrown != null, failure == null, false);
        } else if (timedOutAt != Nanos.NEVER) {
            result = returnedAfterTimeout(now - timedOutAt);
        } else {
            result = goesOn ? WorkResult.GOES_ON : onReturn;
        }
        return result;
    }

    /** Work that took the interrupt and went on, as under a retry of its own, has done its job. Of other work, nobody knows. */
    private WorkResult returnedAfterTimeout(long later) {
        boolean wentOn = !leftFlagSet && later >= LONGEST_STOP;
        String account = "Ran past %s, was interrupted, and returned normally %s later. %s"
                .formatted(
                        spec.settings().timeout(),
                        Log.brief(Duration.ofNanos(Math.max(0, later))),
                        wentOn
                                ? "It went on after the interrupt, so it counts as a success"
                                : "It may have stopped early, and is not retried");
        return new WorkResult(
                wentOn ? Outcome.SUCCESS : Outcome.TIMEOUT, new TimeoutException(account), false, true, false);
    }
}
