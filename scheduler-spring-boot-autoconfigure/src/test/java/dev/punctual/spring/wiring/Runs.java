package dev.punctual.spring.wiring;

import static dev.punctual.spring.wiring.Waits.next;

import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.util.ReflectionUtils;

/** A task that tells a test of each of its runs. A bean extends it, and calls {@link #run} from a scheduled method. */
class Runs implements Runnable {

    private final BlockingQueue<Thread> threads = new LinkedBlockingQueue<>();
    private final AtomicInteger count = new AtomicInteger();

    @Override
    public void run() {
        count.incrementAndGet();
        threads.add(Thread.currentThread());
    }

    /** Waits for a run that no earlier call has returned. */
    public Thread await() throws InterruptedException {
        return next(threads);
    }

    public void await(int runs) throws InterruptedException {
        for (int run = 0; run < runs; run++) {
            await();
        }
    }

    public int count() {
        return count.get();
    }

    /** Returns a task that reports here, and then does something more. */
    Runnable then(Runnable more) {
        return () -> {
            run();
            more.run();
        };
    }

    static Runnable throwing(Throwable failure) {
        return () -> ReflectionUtils.rethrowRuntimeException(failure);
    }

    /** Runs once, as soon as it is scheduled. */
    static class AtOnce extends Runs {
        @Scheduled(fixedRate = 1, timeUnit = TimeUnit.HOURS)
        public void tick() {
            run();
        }
    }
}
