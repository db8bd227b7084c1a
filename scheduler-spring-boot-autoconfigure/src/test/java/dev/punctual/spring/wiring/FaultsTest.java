package dev.punctual.spring.wiring;

import static dev.punctual.spring.wiring.Waits.NOTHING;
import static dev.punctual.spring.wiring.Waits.SOON;
import static dev.punctual.spring.wiring.Waits.eventually;
import static dev.punctual.spring.wiring.Waits.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.punctual.spring.PunctualTaskScheduler;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.scheduling.support.PeriodicTrigger;

/** Foreign code that throws. In each test the one worker must live on. */
@ExtendWith(OutputCaptureExtension.class)
class FaultsTest {

    private final PunctualTaskScheduler scheduler = new PunctualTaskScheduler();
    private final Runs runs = new Runs();

    @AfterEach
    void theSchedulerStillWorksAndNothingIsLeftRunning() throws Exception {
        scheduler.setTaskDecorator(null);
        result(scheduler.schedule(NOTHING, Instant.EPOCH));
        CompletableFuture<Void> stopped = new CompletableFuture<>();
        scheduler.stop(() -> stopped.complete(null));
        result(stopped);
        scheduler.destroy();
    }

    @Test
    void aDecoratorThatRefusesATaskThrowsAtTheCaller() {
        scheduler.setTaskDecorator(task -> {
            throw new IllegalStateException("no context");
        });
        assertThatIllegalStateException().isThrownBy(() -> scheduler.schedule(runs, Instant.EPOCH));
    }

    @Test
    void aDecorationThatThrowsFailsTheRunAndTheTaskGoesOn(CapturedOutput output) throws Exception {
        scheduler.setTaskDecorator(task -> runs.then(Runs.throwing(new OutOfMemoryError("for a moment"))));
        scheduler.scheduleWithFixedDelay(NOTHING, SOON);
        assertThat(runs.await()).isSameAs(runs.await());
        assertThat(output).contains("for a moment");
    }

    @Test
    void aDecoratorThatFailsForALaterRunLeavesTheEarlierDecoration(CapturedOutput output) throws Exception {
        AtomicBoolean first = new AtomicBoolean(true);
        scheduler.setTaskDecorator(task -> first.getAndSet(false) ? runs.then(task) : null);
        scheduler.schedule(NOTHING, new PeriodicTrigger(SOON));
        runs.await(3);
        assertThat(output).contains("The task decorator failed");
    }

    @Test
    void aTriggerThatThrowsAtOnceThrowsAtTheCaller() {
        assertThatIllegalStateException()
                .isThrownBy(() -> scheduler.schedule(runs, context -> {
                    throw new IllegalStateException();
                }));
    }

    @Test
    void aTriggerThatThrowsAfterARunEndsItsTaskAndIsLogged(CapturedOutput output) {
        Future<?> future = scheduler.schedule(runs, context -> {
            if (context.lastCompletion() != null) {
                throw new IllegalStateException("no calendar");
            }
            return Instant.now();
        });
        eventually(() -> {
            assertThat(future).isDone();
            assertThat(output).contains("no calendar");
        });
        assertThat(runs.count()).isOne();
    }

    @Test
    void anErrorHandlerThatThrowsIsLogged(CapturedOutput output) throws Exception {
        scheduler.setErrorHandler(failure -> {
            throw new AssertionError("no pager");
        });
        scheduler.schedule(runs.then(Runs.throwing(new IllegalStateException())), new PeriodicTrigger(SOON));
        assertThat(runs.await()).isSameAs(runs.await());
        assertThat(output).contains("no pager");
    }

    @Test
    void aThreadFactoryThatFailsOnceIsAskedAgain() throws Exception {
        AtomicBoolean first = new AtomicBoolean(true);
        scheduler.setThreadFactory(body -> {
            if (first.getAndSet(false)) {
                throw new OutOfMemoryError("unable to create native thread");
            }
            return new Thread(body, "second-try");
        });
        scheduler.schedule(runs, Instant.EPOCH);
        assertThat(runs.await().getName()).isEqualTo("second-try");
    }
}
