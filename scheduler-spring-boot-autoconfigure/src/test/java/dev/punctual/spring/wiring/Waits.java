package dev.punctual.spring.wiring;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;

/** Waiting on other threads, with a bound that only a fault reaches. */
final class Waits {

    static final Duration HOUR = Duration.ofHours(1);
    static final Duration SOON = Duration.ofMillis(5);
    static final Runnable NOTHING = () -> {};

    private static final Duration BOUND = Duration.ofSeconds(30);

    private Waits() {}

    static <T> T next(BlockingQueue<T> queue) throws InterruptedException {
        T next = queue.poll(BOUND.toSeconds(), TimeUnit.SECONDS);
        assertThat(next).as("the next event").isNotNull();
        return next;
    }

    static <T> T result(Future<T> future) throws Exception {
        return future.get(BOUND.toSeconds(), TimeUnit.SECONDS);
    }

    static void eventually(ThrowingRunnable assertion) {
        Awaitility.await().pollInSameThread().pollInterval(SOON).atMost(BOUND).untilAsserted(assertion);
    }
}
