package dev.punctual.internal.rules;

import static org.assertj.core.api.Assertions.assertThat;

import dev.punctual.internal.rules.TaskSnapshot.Cause;
import dev.punctual.internal.rules.TaskSnapshot.Failure;
import java.time.Instant;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class FailuresTest {

    @Test
    void theRootCauseAndTheApplicationsFramesSurviveTheBounds() {
        Throwable root = new IllegalStateException("Connection refused");
        root.setStackTrace(IntStream.range(0, 300)
                .mapToObj(index -> new StackTraceElement(
                        index % 100 == 99 ? "com.shop.Sync" : "org.apache.Client", "call", "F.java", index + 1))
                .toArray(StackTraceElement[]::new));
        Throwable thrown = root;
        for (int depth = 0; depth < 20; depth++) {
            thrown = new RuntimeException("x".repeat(10_000), thrown);
        }

        Failure failure = Failures.describe(thrown, Instant.EPOCH);

        assertThat(failure.message()).hasSize(2_001);
        assertThat(failure.causes())
                .hasSize(5)
                .last()
                .isEqualTo(new Cause("java.lang.IllegalStateException", "Connection refused"));
        assertThat(failure.stack())
                .filteredOn(line -> !line.startsWith("…"))
                .hasSize(40)
                .contains(
                        "com.shop.Sync.call(F.java:100)",
                        "com.shop.Sync.call(F.java:200)",
                        "com.shop.Sync.call(F.java:300)");
    }

    @Test
    void causesThatGoInACircleEnd() {
        Throwable first = new RuntimeException("first");
        first.initCause(new RuntimeException("second", first));

        assertThat(Failures.describe(first, Instant.EPOCH).causes())
                .extracting(Cause::message)
                .containsExactly("second");
    }

    @Test
    void anExceptionWithNoStackIsStillDescribed() {
        Throwable mocked = new IllegalStateException("mocked") {
            @Override
            public StackTraceElement[] getStackTrace() {
                return null;
            }
        };

        assertThat(Failures.describe(new RuntimeException(mocked), Instant.EPOCH)
                        .causes())
                .hasSize(1);
        assertThat(Failures.describe(mocked, Instant.EPOCH).stack()).isEmpty();
    }
}
