package dev.punctual.benchmark;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.punctual.PunctualExecutor;
import io.netty.util.HashedWheelTimer;
import io.netty.util.Timeout;
import java.time.Duration;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import org.apache.kafka.server.util.timer.SystemTimer;
import org.apache.kafka.server.util.timer.SystemTimerReaper;
import org.apache.kafka.server.util.timer.TimerTask;

/** The timers under measurement, each with one thread for tasks. */
enum Subject {
    PUNCTUAL("Punctual"),
    JDK("JDK"),
    FORKJOIN("ForkJoin"),
    NETTY("Netty"),
    KAFKA("Kafka"),
    SPIN("Punctual, spin"),
    FLOOR("No timer");

    final String title;

    Subject(String title) {
        this.title = title;
    }

    Timer create() {
        return switch (this) {
            case PUNCTUAL -> new Standard(PunctualExecutor.create(1));
            case JDK -> new Standard(removingOnCancel());
            case FORKJOIN -> new Standard((ScheduledExecutorService) new ForkJoinPool(1));
            case NETTY -> new Netty();
            case KAFKA -> new Kafka();
            case SPIN ->
                new Standard(PunctualExecutor.builder()
                        .spin(Duration.ofNanos(200_000))
                        .build());
            case FLOOR -> new Floor();
        };
    }

    private static ScheduledExecutorService removingOnCancel() {
        ScheduledThreadPoolExecutor executor = new ScheduledThreadPoolExecutor(1);
        executor.setRemoveOnCancelPolicy(true);
        return executor;
    }

    private record Standard(ScheduledExecutorService executor) implements Timer {

        @Override
        public Object schedule(Work work, long delayNanos) {
            return executor.schedule(work, delayNanos, NANOSECONDS);
        }

        @Override
        public void cancel(Object handle) {
            ((Future<?>) handle).cancel(false);
        }
    }

    private static final class Netty implements Timer {

        private final HashedWheelTimer wheel = new HashedWheelTimer(1, MILLISECONDS);

        @Override
        public Object schedule(Work work, long delayNanos) {
            return wheel.newTimeout(work, delayNanos, NANOSECONDS);
        }

        @Override
        public void cancel(Object handle) {
            ((Timeout) handle).cancel();
        }
    }

    private static final class Kafka implements Timer {

        private final SystemTimerReaper wheel = new SystemTimerReaper("reaper", new SystemTimer("timer"));

        @Override
        public Object schedule(Work work, long delayNanos) {
            TimerTask task = new KafkaTask(work, NANOSECONDS.toMillis(delayNanos));
            wheel.add(task);
            return task;
        }

        @Override
        public void cancel(Object handle) {
            ((TimerTask) handle).cancel();
        }
    }

    private static final class KafkaTask extends TimerTask {

        private final Runnable work;

        KafkaTask(Runnable work, long delayMillis) {
            super(delayMillis);
            this.work = work;
        }

        @Override
        public void run() {
            work.run();
        }
    }

    /** Reads the clock and allocates 48 bytes, and later writes to them: what memory and the collector alone cost. */
    private static final class Floor implements Timer {

        @Override
        public Object schedule(Work work, long delayNanos) {
            return new long[] {System.nanoTime() + delayNanos, 0, 0, 0};
        }

        @Override
        public void cancel(Object handle) {
            ((long[]) handle)[1]++;
        }

        @Override
        public void digest() {}
    }
}
