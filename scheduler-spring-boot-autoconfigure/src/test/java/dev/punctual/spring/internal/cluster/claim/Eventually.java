package dev.punctual.spring.internal.cluster.claim;

import java.time.Duration;
import java.util.concurrent.Callable;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.awaitility.core.ThrowingRunnable;

/** Waits for what a database's real clock brings about. */
final class Eventually {

    private Eventually() {}

    static void until(Callable<Boolean> condition) {
        within(Duration.ofSeconds(30)).until(condition);
    }

    static void eventually(ThrowingRunnable assertion) {
        within(Duration.ofSeconds(30)).untilAsserted(assertion);
    }

    static ConditionFactory within(Duration limit) {
        return Awaitility.await()
                .dontCatchUncaughtExceptions()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(25))
                .atMost(limit);
    }
}
