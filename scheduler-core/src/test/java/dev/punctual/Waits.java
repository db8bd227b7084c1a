package dev.punctual;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.ref.Reference;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Waits on real threads, each of which fails the test rather than hang it. */
public final class Waits {

    public static final int PATIENCE_SECONDS = 30;

    private Waits() {}

    public static <T> T result(Future<T> future) {
        try {
            return future.get(PATIENCE_SECONDS, SECONDS);
        } catch (InterruptedException | ExecutionException | TimeoutException failure) {
            throw new AssertionError("The future gave no result", failure);
        }
    }

    public static void await(CountDownLatch latch) {
        try {
            assertThat(latch.await(PATIENCE_SECONDS, SECONDS))
                    .as("the latch opened")
                    .isTrue();
        } catch (InterruptedException interrupt) {
            throw new AssertionError(interrupt);
        }
    }

    public static void until(String description, BooleanSupplier condition) {
        long began = System.nanoTime();
        while (!condition.getAsBoolean()) {
            assertThat(System.nanoTime() - began).as(description).isLessThan(SECONDS.toNanos(PATIENCE_SECONDS));
            LockSupport.parkNanos(200_000);
        }
    }

    public static void awaitCollected(Reference<?> reference) {
        until("the object is collected", () -> {
            System.gc();
            return reference.refersTo(null);
        });
    }

    public static void startAndAwaitBlocked(Runnable body) {
        Thread thread = new Thread(body);
        thread.start();
        until("the thread waits", () -> thread.getState() == Thread.State.WAITING);
    }
}
