package dev.punctual.internal.virtual;

import dev.punctual.internal.time.Nanos;
import dev.punctual.internal.time.Timebase;
import dev.punctual.internal.virtual.SequencedThread.Wait;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Time that moves only when a test moves it. Its threads are daemons, which a {@link ThreadSequencer} runs one at a time. */
public final class VirtualTimebase implements Timebase {

    private static final int FAILURES_KEPT = 1_000;
    private static final ThreadLocal<@Nullable SequencedThread> SELF = new ThreadLocal<>();

    /** What an attempt of a named task threw. */
    public record FailedRun(String taskName, Throwable thrown) {}

    private final ThreadSequencer sequencer = new ThreadSequencer();
    private final long start;
    private final Clock clock;
    private final AtomicLong wallOffset;
    private final List<Runnable> stepListeners = new CopyOnWriteArrayList<>();
    private final List<FailedRun> failures = new CopyOnWriteArrayList<>();

    public VirtualTimebase(Instant start, ZoneId zone) {
        this.start = Nanos.sinceEpoch(start);
        this.wallOffset = new AtomicLong(this.start);
        this.clock = new VirtualClock(this, zone);
    }

    /** Returns the timebase whose clock this is. */
    public static VirtualTimebase behind(Clock virtualClock) {
        return ((VirtualClock) virtualClock).timebase;
    }

    /** Spends virtual time on the calling thread, which must be one that a virtual timebase started. */
    public static void sleep(long nanos) throws InterruptedException {
        SequencedThread self = SELF.get();
        if (self == null) {
            throw new IllegalStateException("VirtualTime.sleep is for a task that runs on virtual time, and thread "
                    + Thread.currentThread().getName() + " is running none. A test moves time with advance.");
        }
        if (nanos > 0) {
            self.sequencer.await(self, Wait.SLEEP, Nanos.plus(self.sequencer.now(), nanos), null);
        }
        throwIfInterrupted();
    }

    /** Runs all that is due in the coming nanoseconds. */
    public void advance(long nanos) {
        if (self() != null) {
            throw new IllegalStateException("A task cannot advance virtual time. To spend it, call VirtualTime.sleep.");
        }
        sequencer.advance(Nanos.plus(nanoTime(), nanos), null);
    }

    public void stepWallClock(long nanos) {
        wallOffset.addAndGet(nanos);
        stepListeners.forEach(Runnable::run);
        if (self() == null) {
            advance(0);
        }
    }

    /** Readies this for the next test and its new engine: the wall clock goes back, and failures and listeners go. */
    public void rewind() {
        wallOffset.set(start - nanoTime());
        failures.clear();
        stepListeners.clear();
        sequencer.patience = ThreadSequencer.DEFAULT_PATIENCE;
    }

    public List<FailedRun> failures() {
        return List.copyOf(failures);
    }

    public void setPatience(Duration patience) {
        sequencer.patience = patience;
    }

    @Override
    public long nanoTime() {
        return sequencer.now();
    }

    @Override
    public long wallTime() {
        return Nanos.plus(sequencer.peek(), wallOffset.get());
    }

    @Override
    public long wallOffset() {
        return wallOffset.get();
    }

    @Override
    public Clock clock() {
        return clock;
    }

    @Override
    public long seed() {
        return 0;
    }

    @Override
    public Thread start(ThreadFactory factory, Runnable body, ThreadRole role) {
        SequencedThread sequenced = new SequencedThread(sequencer, role);
        Thread thread = factory.newThread(() -> runInOrder(sequenced, body));
        if (thread == null) {
            throw new IllegalStateException("The thread factory gave no thread");
        }
        thread.setDaemon(true);
        thread.start();
        sequencer.add(sequenced, thread);
        return thread;
    }

    @Override
    public void parkUntil(long deadline) {
        SequencedThread self = self();
        if (self == null) {
            throw new IllegalStateException("Only a thread of this timebase can park on it");
        }
        sequencer.await(self, Wait.PARK, deadline, null);
    }

    @Override
    public void unpark(Thread thread) {
        sequencer.unpark(thread);
    }

    @Override
    public void interrupt(Thread thread) {
        sequencer.interrupt(thread);
    }

    /** A test's thread that waits moves time on, since nothing else would. */
    @Override
    public boolean await(CountDownLatch latch, long nanos) throws InterruptedException {
        throwIfInterrupted();
        long deadline = Nanos.plus(nanoTime(), Math.max(0, nanos));
        SequencedThread self = self();
        if (self != null) {
            sequencer.await(self, Wait.SLEEP, deadline, latch);
            throwIfInterrupted();
            return latch.getCount() == 0;
        }
        sequencer.advance(deadline, latch);
        if (deadline == Nanos.NEVER && !latch.await(Nanos.of(sequencer.patience), TimeUnit.NANOSECONDS)) {
            throw new AssertionError("This wait would never end: nothing is left to happen in virtual time");
        }
        return latch.getCount() == 0;
    }

    @Override
    public boolean reportClockSteps(Runnable listener) {
        return stepListeners.add(listener);
    }

    @Override
    public void attemptStarts(String taskName) {
        setTaskName(taskName);
    }

    @Override
    public void attemptEnded(String taskName, @Nullable Throwable failure) {
        setTaskName(null);
        if (failure != null && failures.size() < FAILURES_KEPT) {
            failures.add(new FailedRun(taskName, failure));
        }
    }

    private void runInOrder(SequencedThread sequenced, Runnable body) {
        SELF.set(sequenced);
        try {
            sequencer.awaitResume(sequenced);
            body.run();
        } finally {
            sequencer.remove(sequenced);
        }
    }

    private void setTaskName(@Nullable String taskName) {
        SequencedThread self = self();
        if (self != null) {
            self.taskName = taskName;
        }
    }

    private @Nullable SequencedThread self() {
        SequencedThread self = SELF.get();
        return self != null && self.sequencer.equals(sequencer) ? self : null;
    }

    private static void throwIfInterrupted() throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException("Interrupted in virtual time");
        }
    }
}
