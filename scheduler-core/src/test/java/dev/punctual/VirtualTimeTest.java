package dev.punctual;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class VirtualTimeTest {

    private final VirtualTime time = VirtualTime.create();
    private final Instant start = time.now();
    private final PunctualExecutor executor =
            PunctualExecutor.builder().poolSize(2).virtualTime(time).build();

    @AfterEach
    void close() {
        executor.shutdownNow();
        time.advance(Duration.ZERO);
    }

    @Test
    void nothingRunsUntilTimeIsAdvancedAndThenEveryFireDoes() {
        AtomicInteger runs = new AtomicInteger();
        Future<?> future = executor.scheduleAtFixedRate(runs::incrementAndGet, 0, 1, HOURS);
        assertThat(runs).hasValue(0);

        time.advance(Duration.ofDays(1));
        assertThat(runs).hasValue(25);
        assertThat(future).isNotDone();
        assertThat(time.clock().instant()).isEqualTo(start.plus(Duration.ofDays(1)));
    }

    @Test
    void aSleepingTaskHoldsItsThreadWhileOthersGoOn() {
        List<String> ends = new ArrayList<>();
        for (int seconds : List.of(10, 3, 4)) {
            assertThat(executor.submit(() -> {
                        VirtualTime.sleep(Duration.ofSeconds(seconds));
                        return ends.add(seconds + "s at "
                                + Duration.between(start, time.now()).toSeconds());
                    }))
                    .isNotDone();
        }

        time.advanceTo(start.plusSeconds(9));
        assertThat(ends).containsExactly("3s at 3", "4s at 7");
        time.advance(Duration.ofSeconds(1));
        assertThat(ends).endsWith("10s at 10");
    }

    @Test
    void waitingOnAFutureMovesTimeNoFurtherThanItMust() throws Exception {
        Future<String> future = executor.schedule(() -> "done", 1, HOURS);

        assertThatThrownBy(() -> future.get(10, SECONDS)).isInstanceOf(TimeoutException.class);
        assertThat(time.now()).isEqualTo(start.plusSeconds(10));
        assertThat(future.get()).isEqualTo("done");
        assertThat(time.now()).isEqualTo(start.plusSeconds(3_600));
    }

    @Test
    void aTaskCanWaitOnAnothersFuture() throws Exception {
        Future<String> outer =
                executor.submit(() -> executor.schedule(() -> "inner", 1, HOURS).get());

        assertThat(outer.get()).isEqualTo("inner");
    }

    @Test
    void aStepMovesTheWallClockAlone() {
        Future<?> future = executor.schedule(() -> {}, 1, HOURS);
        time.stepWallClock(Duration.ofDays(1));

        assertThat(time.now()).isEqualTo(start.plus(Duration.ofDays(1)));
        assertThat(future).isNotDone();
    }

    @Test
    void aTaskThatBlocksForRealFailsTheTestWithItsStackAndTimeGoesOn() {
        Blocker blocker = new Blocker();
        executor.execute(() -> {
            // Set from here, so that a slow start of the thread cannot be taken for the block.
            time.setRealTimeLimit(Duration.ofMillis(300));
            blocker.run();
        });

        assertThatThrownBy(() -> time.advance(Duration.ofSeconds(1)))
                .isInstanceOf(AssertionError.class)
                .hasMessageContainingAll("has held virtual time up", "Blocker.run");
        assertThat(blocker.wasInterrupted()).isTrue();

        time.setRealTimeLimit(Duration.ofSeconds(Waits.PATIENCE_SECONDS));
        assertThat(Waits.result(executor.schedule(() -> "after", 1, SECONDS))).isEqualTo("after");
    }

    @Test
    void workThatIsForEverDueAgainAtOnceFailsTheTestRatherThanHangingIt() {
        executor.execute(new Runnable() {
            @Override
            public void run() {
                time.setRealTimeLimit(Duration.ofMillis(300));
                if (!executor.isShutdown()) {
                    executor.submit(this);
                }
            }
        });

        assertThatThrownBy(() -> time.advance(Duration.ofSeconds(1)))
                .isInstanceOf(AssertionError.class)
                .hasMessageContaining("has held virtual time up");
    }

    @Test
    void misuseIsRefusedWithTheRightCall() {
        Future<?> advancing = executor.submit(() -> time.advance(Duration.ZERO));

        assertThatThrownBy(advancing::get).hasMessageContaining("call VirtualTime.sleep");
        assertThatThrownBy(() -> VirtualTime.sleep(Duration.ZERO)).hasMessageContaining("advance");
        assertThatThrownBy(() -> time.advanceTo(start.minusSeconds(1))).hasMessageContaining("stepWallClock");
        assertThatThrownBy(() -> time.advance(Duration.ofDays(365_000))).hasMessageContaining("cannot reach");
    }
}
