package dev.punctual.spring.wiring;

import static dev.punctual.spring.wiring.Waits.result;

import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.springframework.scheduling.TaskScheduler;

/** A task that holds its thread until it is released or interrupted. */
final class Blocker implements Runnable {

    private final CompletableFuture<Thread> started = new CompletableFuture<>();
    private final CountDownLatch release = new CountDownLatch(1);
    private final CompletableFuture<Boolean> interrupted = new CompletableFuture<>();

    @Override
    public void run() {
        started.complete(Thread.currentThread());
        try {
            release.await();
            interrupted.complete(false);
        } catch (InterruptedException interrupt) {
            interrupted.complete(true);
        }
    }

    static Blocker runningOn(TaskScheduler scheduler) throws Exception {
        Blocker blocker = new Blocker();
        scheduler.schedule(blocker, Instant.EPOCH);
        blocker.awaitStart();
        return blocker;
    }

    Thread awaitStart() throws Exception {
        return result(started);
    }

    void release() {
        release.countDown();
    }

    boolean endedByInterrupt() throws Exception {
        return result(interrupted);
    }
}
