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

/** Time that moves only when a test moves it. Its threads are daemons, and take turns by a {@link ThreadSequencer}. */
public final class VirtualTimebase implements Timebase {

    private static final int FAILURES_KEPT = 1_000;
    private static final ThreadLocal<@Nullable SequencedThread> SELF = new ThreadLocal<>();

    /** What an attempt of a named task threw. */
    public record Failure(String taskName, Throwable thrown) {}

    private final ThreadSequencer baton = new ThreadSequencer();
    private final long start;
    private final Clock clock;
    private final AtomicLong wallOffset;
    private final List<Runnable> stepListeners = new CopyOnWriteArrayList<>();
    private final List<Failure> failures = new CopyOnWriteArrayList<>();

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
            self.baton.await(self, Wait.SLEEP, Nanos.plus(self.baton.now(), nanos), null);
        }
        throwIfInterrupted();
    }

    /** Runs all that is due in the coming nanoseconds. */
    public void advance(long nanos) {
        if (self() != null) {
            throw new IllegalStateException("A task cannot advance virtual time. To spend it, call VirtualTime.sleep.");
        }
        baton.drive(Nanos.plus(nanoTime(), nanos), null);
    }

    public void stepWallClock(long nanos) {
        wallOffset.addAndGet(nanos);
        stepListeners.forEach(Runnable::run);
        if (self() == null) {
            advance(0);
        }
    }

    /** Sets the wall clock back to its start, telling nobody, and forgets what a test has set or caused. */
    public void rewind() {
        wallOffset.set(start - nanoTime());
        failures.clear();
        baton.patience = ThreadSequencer.DEFAULT_PATIENCE;
    }

    public List<Failure> failures() {
        return List.copyOf(failures);
    }

    public void setPatience(Duration patience) {
        baton.patience = patience;
    }

    @Override
    public long nanoTime() {
        return baton.now();
    }

    @Override
    public long wallTime() {
        return Nanos.plus(baton.peek(), wallOffset.get());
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
    public Thread start(ThreadFactory factory, Runnable body, Role role) {
        SequencedThread actor = new SequencedThread(baton, role);
        Thread thread = factory.newThread(() -> act(actor, body));
        if (thread == null) {
            throw new IllegalStateException("The thread factory gave no thread");
        }
        thread.setDaemon(true);
        thread.start();
        baton.add(actor, thread);
        return thread;
    }

    @Override
    public void parkUntil(long deadline) {
        SequencedThread self = self();
        if (self == null) {
            throw new IllegalStateException("Only a thread of this timebase can park on it");
        }
        baton.await(self, Wait.PARK, deadline, null);
    }

    @Override
    public void unpark(Thread thread) {
        baton.unpark(thread);
    }

    @Override
    public void interrupt(Thread thread) {
        baton.interrupt(thread);
    }

    /** A test's thread that waits moves time on, since nothing else would. */
    @Override
    public boolean await(CountDownLatch latch, long nanos) throws InterruptedException {
        throwIfInterrupted();
        long deadline = Nanos.plus(nanoTime(), Math.max(0, nanos));
        SequencedThread self = self();
        if (self != null) {
            baton.await(self, Wait.SLEEP, deadline, latch);
            throwIfInterrupted();
            return latch.getCount() == 0;
        }
        baton.drive(deadline, latch);
        if (deadline == Nanos.NEVER && !latch.await(Nanos.of(baton.patience), TimeUnit.NANOSECONDS)) {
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
            failures.add(new Failure(taskName, failure));
        }
    }

    private void act(SequencedThread actor, Runnable body) {
        SELF.set(actor);
        try {
            baton.receive(actor);
            body.run();
        } finally {
            baton.remove(actor);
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
        return self != null && self.baton.equals(baton) ? self : null;
    }

    private static void throwIfInterrupted() throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException("Interrupted in virtual time");
        }
    }
}
