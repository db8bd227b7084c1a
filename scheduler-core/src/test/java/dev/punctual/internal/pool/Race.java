package dev.punctual.internal.pool;

import dev.punctual.internal.time.Timebase.ThreadRole;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;

/** Small plays on a real pool, one for each suspected race. No wait has a limit, so a lost wake-up is a deadlock. */
public enum Race {
    CANCEL_AGAINST_FIRE(1, 1) {
        @Override
        void play(Pool pool, SteppedTimebase time) throws Exception {
            AtomicInteger runs = new AtomicInteger();
            Future<?> target = pool.run(1, runs::incrementAndGet);
            Future<Boolean> seenToSucceed = pool.call(1, () -> target.isDone() && !target.isCancelled());
            time.jumpTo(1);
            boolean cancelled = target.cancel(false);
            finish(pool, time);

            check(target.isCancelled() == cancelled, "the future agrees with cancel");
            check(seenToSucceed.get() != cancelled, "a future has one outcome");
            check(cancelled ? runs.get() <= 1 : runs.get() == 1, "a task that is not cancelled runs once");
        }
    },

    INTERRUPT_AGAINST_NEXT_TASK(1, 1) {
        @Override
        void play(Pool pool, SteppedTimebase time) throws Exception {
            Meeting running = new Meeting(2);
            Meeting cancelled = new Meeting(2);
            Future<?> target = pool.call(0, running::attend);
            Future<Boolean> next = pool.call(0, cancelled::attend);
            running.attend();
            target.cancel(true);
            cancelled.attend();
            finish(pool, time);

            check(!next.get(), "an interrupt stays with its task");
        }

        /** A thousand are too few to find a worker that does not wait for its interrupt. */
        @Override
        int interleavings() {
            return 2_000;
        }
    },

    GET_AGAINST_COMPLETION(1, 1) {
        @Override
        void play(Pool pool, SteppedTimebase time) throws Exception {
            check(pool.call(0, () -> true).get(), "the result arrives");
            finish(pool, time);
        }
    },

    SHUTDOWN_AGAINST_SCHEDULE(1, 1) {
        @Override
        void play(Pool pool, SteppedTimebase time) throws Exception {
            time.start(Race::newThread, pool::shutdown, ThreadRole.WORKER);
            boolean[] ranInTime = {false};
            try {
                pool.run(0, () -> ranInTime[0] = !pool.isTerminated());
            } catch (RejectedExecutionException rejected) {
                ranInTime[0] = true;
            }
            time.awaitEnd();

            check(pool.isTerminated(), "the pool terminates");
            check(ranInTime[0], "an accepted task runs before termination");
        }
    },

    LEADER_HAND_OVER(2, 2) {
        @Override
        void play(Pool pool, SteppedTimebase time) throws Exception {
            Meeting meeting = new Meeting(3);
            pool.call(1, meeting::attend);
            pool.call(1, meeting::attend);
            time.jumpTo(1);
            meeting.attend();
            finish(pool, time);
        }
    },

    /** With no delay before either, a thread is added or retired at every chance. */
    GROWTH_AGAINST_RETIREMENT(1, 2) {
        @Override
        void play(Pool pool, SteppedTimebase time) throws Exception {
            Meeting first = new Meeting(2);
            Meeting last = new Meeting(3);
            pool.call(0, last::attend);
            pool.call(0, first::attend);
            first.attend();
            pool.call(0, last::attend);
            last.attend();

            check(pool.stats().size() <= 2, "the pool stays within its maximum");
            finish(pool, time);
        }
    };

    private final int size;
    private final int maxSize;

    Race(int size, int maxSize) {
        this.size = size;
        this.maxSize = maxSize;
    }

    abstract void play(Pool pool, SteppedTimebase time) throws Exception;

    /** Returns how many to try: enough for {@code .ci/planted-races} to find the race when it is there. */
    int interleavings() {
        return 200;
    }

    void play() throws Exception {
        SteppedTimebase time = new SteppedTimebase();
        Duration none = Duration.ZERO;
        PoolSettings settings = new PoolSettings(size, maxSize, none, none, none, false, Race::newThread);
        play(Pool.withOwnWatchdog(settings, time, Race::newThread), time);
    }

    /** Lincheck takes control of threads only after it has seen one made, and it does not see {@code Thread::new}. */
    private static Thread newThread(Runnable body) {
        return new Thread(body);
    }

    private static void finish(Pool pool, SteppedTimebase time) throws InterruptedException {
        pool.shutdown();
        time.awaitEnd();
        check(pool.isTerminated(), "the pool terminates");
    }

    private static void check(boolean holds, String promise) {
        if (!holds) {
            throw new IllegalStateException("Broken: " + promise);
        }
    }

    /** Holds each thread until all have come. */
    private static final class Meeting {

        private int missing;

        Meeting(int threads) {
            missing = threads;
        }

        /** Says whether the thread has been interrupted. */
        synchronized boolean attend() throws InterruptedException {
            missing--;
            notifyAll();
            while (missing > 0) {
                wait();
            }
            return Thread.currentThread().isInterrupted();
        }
    }
}
